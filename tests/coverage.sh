#!/usr/bin/env bash
# Measure the line coverage of sim/ and of src/kernel/ in build-coverage/, and fail under 90%.
#
#   tests/coverage.sh [CMAKE_OPTION...]
set -euo pipefail
cd "$(dirname "$0")/.."
. tests/packages.sh

need_packages "${library_packages[@]}" check g++ ninja-build gcovr linux-perf libipt-dev
build=$PWD/build-coverage

# These test the packages, the docs and the supervisor, or step through unoptimised code, which
# takes minutes. What only they reach counts as not covered.
left_out='^(install|docs|run|bench)-|^(headers|explore-sweep)$'

cmake -S . -B "$build" -G Ninja -DCMAKE_C_COMPILER=gcc -DCMAKE_BUILD_TYPE=None -DPERFSIM_BENCH=OFF \
	-DCMAKE_C_FLAGS='-O0 --coverage -fprofile-update=atomic' -DCMAKE_CXX_FLAGS=--coverage "$@"
cmake --build "$build" --parallel "$(nproc)"
find "$build" -name '*.gcda' -delete
status=0
ctest --test-dir "$build" --parallel "$(nproc)" --output-on-failure --exclude-regex "$left_out" ||
	status=1

# A run that is abandoned leaves functions by longjmp, so gcov finds negative counts for their calls.
gcovr --root . --gcov-ignore-parse-errors --json "$build"/lines.json \
	"$build"/CMakeFiles/perfsim_{objects,jemalloc}.dir
for folder in sim src/kernel; do
	report=$build/${folder##*/}.txt
	gcovr --root . --add-tracefile "$build"/lines.json --filter "$folder/" --txt "$report" \
		--fail-under-line 90 || status=1
	awk -v folder="$folder" '$1 == "TOTAL" {
		printf "%s/: %d of %d lines, %.1f%% (by file: %s)\n", folder, $3, $2, 100 * $3 / $2, FILENAME
	}' "$report"
done
exit $status
