#!/usr/bin/env bash
# For each library, the headers, the version map and the exported symbols name the same functions.
#
#   exports.sh BUILD_DIR
set -euo pipefail
build=$1
cd "$(dirname "$0")/../.."
. tests/abi/names.sh
status=0

# exported FILE: "NAME NODE" for each public symbol that it defines, sorted.
exported() {
	nm -D --defined-only --with-symbol-versions "$1" | awk '$3 ~ /^perfsim_/ { print $3 }' |
		sed '/^perfsim_private_.*@@PERFSIM_PRIVATE$/d; s/@@/ /' | sort
}

for library in "${libraries[@]}"; do
	map=cmake/$library.map
	test -n "$(mapped "$map")"
	diff -U0 --label "the headers" <(declared include "$library") \
		--label "$map" <(mapped "$map" | cut -d' ' -f1) || status=1
	diff -U0 --label "$map" <(mapped "$map") \
		--label "lib$library.so" <(exported "$build/lib$library.so") || status=1
done
[ $status = 0 ] || echo "A new function goes in the last numbered node of its library's map."
exit $status
