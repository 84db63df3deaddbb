# shellcheck shell=bash
# Sourced by the tests of the ABI: which library has which headers, and what those declare.

export LC_ALL=C
# shellcheck disable=SC2034
libraries=(perfsim perfsim-intercept perfsim-jemalloc)

# declarations INCLUDE_DIR LIBRARY: the library's exported declarations, one a line.
declarations() {
	local header owner

	for header in "$1"/perfsim/*.h; do
		case ${header##*/} in
		intercept.h | jemalloc.h) owner=perfsim-$(basename "$header" .h) ;;
		*) owner=perfsim ;;
		esac
		[ "$owner" != "$2" ] || sed -n '/^PERFSIM_API /{:more; /;/!{N; b more}; s/\n/ /g; p}' "$header"
	done
}

# declared INCLUDE_DIR LIBRARY: their names, sorted.
declared() {
	declarations "$@" | sed 's/(.*//; s/.*[ *]//' | sort
}

# mapped MAP: "NAME NODE" for each name in a version map, sorted. Patterns are left out.
mapped() {
	awk '/^PERFSIM_.* \{/ { node = $1 } /^\t\t[a-z0-9_]+;$/ { sub(/;/, ""); print $1, node }' "$1" | sort
}
