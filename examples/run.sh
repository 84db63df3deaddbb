#!/usr/bin/env bash
# The main job: fire tracepoints on simulated CPUs, and read the recording with stock perf.
set -euo pipefail
cd "$(dirname "$0")/.."
. tests/packages.sh

show() {
	printf '\n$ %s\n' "$*"
	eval "$*"
}

need_packages "${library_packages[@]}" check linux-perf
cmake -S . -B build >/dev/null
cmake --build build --parallel "$(nproc)" --target perfsim_command example-first >/dev/null

show build/examples/first
show "build/perfsim record -e sched:sched_switch --filter 'next_pid != 0' -o build/perf.data demo"
show "perf script -i build/perf.data | sed -n 1,10p"
