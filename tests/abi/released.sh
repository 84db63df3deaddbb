#!/usr/bin/env bash
# Programs that were built against the release keep working: its examples are compiled with its
# headers, linked as they were then, and run on today's libraries.
#
#   released.sh BUILD_DIR COMPILER [FLAG...]
set -euo pipefail
release=e34d00b node=PERFSIM_0
build=$1 cc=("${@:2}")
top=$(cd "$(dirname "$0")/../.." && pwd)
. "$top/tests/abi/names.sh"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

if ! git -C "$top" cat-file -e "$release:cmake/perfsim.map"; then
	echo "SKIPPED: it needs git, and a checkout whose history has the commit $release"
	exit 77
fi
git -C "$top" archive "$release" include examples cmake/perfsim.map | tar x

for library in "${libraries[@]}"; do
	# The release's node has neither lost a name nor gained one.
	diff -U0 --label "$release" <(declared include "$library") --label "$node of cmake/$library.map" \
		<(mapped "$top/cmake/$library.map" | sed -n "s/ $node\$//p")

	# Each function has the type that it had: a compiler refuses two that differ.
	{
		printf '#include <perfsim/%s.h>\n' perfsim jemalloc
		declarations include "$library"
	} | "${cc[@]}" -x c -fsyntax-only -I"$top/include" -
done

# A program takes only names and versions from the library that it is linked with. So empty
# functions under the release's own map stand for the release's libraries, and need no long build.
link_as_released() {
	declared include "$1" | sed 's/.*/void &(void) {}/' |
		"${cc[0]}" -x c -shared -fPIC - -o "lib$1.so" -Wl,-soname,"lib$1.so.0" "${@:2}"
}
link_as_released perfsim -Wl,--version-script=cmake/perfsim.map
link_as_released perfsim-intercept

for source in examples/*.c; do
	case $source in
	*/check.c) read -ra others < <(pkg-config --cflags --libs check) ;;
	*/intercept.c) others=("-Wl,--no-as-needed" -lperfsim-intercept) ;;
	*) others=() ;;
	esac
	echo "$source"
	"${cc[@]}" -D_GNU_SOURCE -I"$top/include" -fsyntax-only -Werror "$source"
	"${cc[@]}" -D_GNU_SOURCE -Iinclude "$source" -o program -L. "${others[@]}" -lperfsim
	nm -D --with-symbol-versions program | grep "perfsim_.*@$node\$" >/dev/null
	LD_BIND_NOW=1 LD_LIBRARY_PATH=$build ./program >output 2>&1 || { cat output; exit 1; }
done
