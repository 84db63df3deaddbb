#!/bin/bash
# Build perfsim-bench and run it beside an LTTng session daemon of its own.
# Usage: bench/run.sh [--tsv] [CASE...], or any other arguments of perfsim-bench.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
build=$root/build-bench

. "$root/tests/packages.sh"
need_packages "${library_packages[@]}" liblttng-ust-dev lttng-tools babeltrace2 valgrind python3

cmake -S "$root" -B "$build" -DPERFSIM_TESTS=OFF -DPERFSIM_BENCH=ON --log-level=WARNING >&2
cmake --build "$build" --target perfsim-bench --parallel "$(nproc)" >&2

# In /tmp, since a socket's path must be short and the daemon may not run as this user.
LTTNG_HOME=$(mktemp -d /tmp/perfsim-lttng.XXXXXX)
export LTTNG_HOME PERFSIM_LTTNG=$root/bench/lttng.sh

"$PERFSIM_LTTNG" daemon &
daemon=$!
trap 'kill $daemon 2>/dev/null && wait $daemon || true; rm -rf "$LTTNG_HOME"' EXIT

tries=0
until "$PERFSIM_LTTNG" ready; do
	if ! kill -0 $daemon 2>/dev/null || ((++tries > 200)); then
		echo "$0: the LTTng session daemon did not start" >&2
		exit 1
	fi
	sleep 0.05
done

"$build/perfsim-bench" "$@"
