#!/usr/bin/env bash
# Build everything and run the tests, installing what they need.
#
#   tests/run.sh [CMAKE_OPTION...]
set -euo pipefail
cd "$(dirname "$0")/.."
. tests/packages.sh

need_packages "${library_packages[@]}" check chromium firefox-esr g++ git ninja-build dpkg-dev file linux-perf trace-cmd libipt-dev \
	libpapi-dev libbpf-dev libgmock-dev golang-go rustc python3
cmake -S . -B build -DPERFSIM_TESTS=ON "$@"
cmake --build build --parallel "$(nproc)"
ctest --test-dir build --parallel "$(nproc)" --output-on-failure --no-tests=error
