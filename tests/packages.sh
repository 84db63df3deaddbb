# shellcheck shell=bash
# Sourced by the run.sh scripts: which Debian packages each job needs, and how to get them.

# shellcheck disable=SC2034
library_packages=(gcc libc6-dev make cmake pkg-config liburcu-dev libtraceevent-dev libhwloc-dev
	libjemalloc-dev libzydis-dev libmd4c-dev libmd4c-html0-dev)

# need_packages NAME...: install those that are missing. It prints only to standard error.
# On a system without dpkg it names them, and leaves it to CMake to say which is not there.
need_packages() {
	local package missing=() as_root=()

	if ! command -v dpkg-query >/dev/null; then
		echo "This is not Debian. You need your system's equivalents of: $*" >&2
		return
	fi
	for package; do
		[ "$(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | sort -u |
			grep -cx installed)" = 1 ] || missing+=("$package")
	done
	[ ${#missing[@]} -gt 0 ] || return 0

	[ "$(id -u)" = 0 ] || as_root=(sudo)
	echo "Installing: ${missing[*]}" >&2
	"${as_root[@]}" apt-get update -qq >&2 &&
		"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
			apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 && return
	echo "Could not install them. As root, run: apt-get install ${missing[*]}" >&2
	return 1
}
