#!/usr/bin/env bash
# Build and run a user's project, outside the checkout, in one of the ways to get perfsim.
#
#   check.sh install|deb|fetch|source BUILD_DIR LIBDIR COMPILER
set -euxo pipefail
way=$1 build=$2 libdir=$3
export CC=$4
top=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp -r "$top/tests/install/project" "$top/examples/first.c" .
mv first.c project

skip() {
	echo "SKIPPED: $*"
	exit 77
}

with_cmake() {
	cmake -S project -B out -DCMAKE_C_FLAGS="-DNDEBUG -flto" "$@"
	cmake --build out --parallel 2
	out/first
	out/with_static
	out/with_intercept
}

with_pkg_config() {
	local flags

	read -ra flags < <(pkg-config --cflags --libs "${@:2}")
	"$CC" -Wl,--as-needed "project/$1" -o program "${flags[@]}"
}

# Run a command with empty folders over the checkout and the build, where a namespace can be had.
without_checkout() {
	if unshare -rm mount -t tmpfs none "$top"; then
		# shellcheck disable=SC2016
		unshare -rm sh -ec 'mount -t tmpfs none "$1"; mount -t tmpfs none "$2"; shift 2; "$@"' \
			sh "$build" "$top" "$@"
	else
		echo "NOTE: there are no user namespaces here, so the checkout stays in sight"
		"$@"
	fi
}

use_course() {
	without_checkout "$1/bin/perfsim" course site
	grep -q buffer_get site/lab-1.html
	without_checkout "$1/bin/perfsim" lab 1 start 'my lab'
	{ without_checkout "$1/bin/perfsim" lab 1 check 'my lab' || true; } | grep '^FAIL (rule 2)'
	cp "$top/tests/labs/answers/lab1-right-per-context.c" 'my lab/lab1.c'
	without_checkout "$1/bin/perfsim" lab 1 check 'my lab'
	# No answer is installed, as a file or inside the command.
	test -z "$(find "$1" -name 'lab*-right-*'; grep -rlF 'busy[this_cpu()]' "$1")"
}

use_prefix() {
	export PKG_CONFIG_PATH=$1/$libdir/pkgconfig

	"$1/bin/perfsim" record -e sched:sched_switch -o perf.data demo
	test -s perf.data
	"$1/bin/perfsim" lesson 1 --html lesson.html
	grep -q '</html>' lesson.html
	use_course "$1"
	test -s "$1/share/man/man1/perfsim.1"
	cmp "$top/include/perfsim/perfsim.hpp" "$1/include/perfsim/perfsim.hpp"
	cmp "$top/include/perfsim/gtest.hpp" "$1/include/perfsim/gtest.hpp"
	with_cmake -DCMAKE_PREFIX_PATH="$1"
	out/with_jemalloc
	with_pkg_config first.c perfsim
	LD_LIBRARY_PATH=$1/$libdir ./program
	"$CC" "$1/share/doc/perfsim/examples/lesson2_contexts.c" -fsyntax-only -I"$1/include"
	with_pkg_config intercept.c perfsim perfsim-intercept
	LD_LIBRARY_PATH=$1/$libdir ./program
}

# Both libraries give a program only the names of the public headers.
check_names() {
	{ nm -D --defined-only "$1/libperfsim.so"; nm -g --defined-only "$1/libperfsim.a"; } |
		awk 'NF == 3 { sub(/@.*/, "", $3); print $3 }' | sort -u >exported
	grep -qx perfsim_event_open exported
	test -z "$(grep -v '^perfsim_\|^PERFSIM_' exported)"
	readelf -d "$1/libperfsim.so" | grep 'SONAME.*libperfsim\.so\.[0-9]'
}

case $way in
install)
	cmake --install "$build" --prefix "$scratch/installed"
	mv installed moved
	use_prefix "$scratch/moved"
	check_names "moved/$libdir"
	with_pkg_config main.c perfsim-static
	rm -r moved
	./program
	;;
deb)
	command -v dpkg-shlibdeps || skip "making a .deb needs dpkg-dev"
	cpack --config "$build/CPackConfig.cmake" -B packages
	dpkg-deb --field packages/perfsim_*.deb Depends | grep 'liburcu'
	dpkg-deb -x packages/perfsim_*.deb root
	use_prefix "$scratch/root/usr"
	;;
fetch)
	[ -e "$top/.git" ] || skip "FetchContent needs a git checkout, and this is not one"
	with_cmake -DGIT_URL="file://$top" -DGIT_TAG="$(git -C "$top" rev-parse HEAD)"
	test -z "$(find out/_deps/perfsim-build -name '*_test*')"
	;;
source)
	cpack --config "$build/CPackSourceConfig.cmake" -B packages
	tar xf packages/perfsim-*.tar.gz
	test -z "$(find perfsim-* -maxdepth 1 -name .git -o -name 'build*')"
	cmake -S perfsim-*/ -B out
	;;
esac
