#!/usr/bin/env bash
# Every public header compiles alone, as strict C11 and as C++11, and a tracepoint works in both.
# Every public struct keeps the size that "sizes" promises.
#
#   check.sh BUILD_DIR COMPILER
set -euo pipefail
build=$1 compiler=$2
top=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

for header in "$top"/include/perfsim/*.h; do
	printf '#include <perfsim/%s>\nextern int not_empty;\n' "${header##*/}" >"${header##*/}.c"
done

{
	echo '#include <perfsim/perfsim.h>'
	sed -n 's/^struct perfsim_\(.*\) {$/\1/p' "$top"/include/perfsim/*.h | while read -r name; do
		promise=$(sed -n "s/^$name  *//p" "$top/tests/headers/sizes")
		echo "_Static_assert(sizeof(struct perfsim_$name) ${promise:-== 0}, \"see sizes\");"
	done
} | "$compiler" -x c -fsyntax-only -I"$top/include" -

check() {
	local strict=("$@" -pedantic-errors -Wall -Wextra -Wshadow -Werror -I"$top/include")

	"$compiler" "${strict[@]}" -fsyntax-only ./*.h.c
	"$compiler" "${strict[@]}" "$top/tests/headers/tracepoint.c" -o tracepoint \
		-L"$build" -Wl,-rpath,"$build" -lperfsim
	./tracepoint
}

check -x c -std=c11
if ! "$compiler" -x c++ -fsyntax-only /dev/null; then
	echo "SKIPPED: there is no C++ compiler"
	exit 77
fi
check -x c++ -std=c++11 -fno-exceptions
