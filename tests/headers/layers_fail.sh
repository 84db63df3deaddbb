#!/usr/bin/env bash
# layers.sh passes a small tree that is in order, and fails it for each kind of wrong include.
set -euo pipefail
layers=$(cd "$(dirname "$0")" && pwd)/layers.sh
tree=$(mktemp -d)
trap 'rm -rf "$tree"' EXIT

add() {
	mkdir -p "$tree/$(dirname "$1")"
	echo "$2" >"$tree/$1"
}

# refuses FILE LINE MESSAGE
refuses() {
	add "$1" "$2"
	if output=$("$layers" "$tree") || [[ $output != *"$3"* ]]; then
		echo "'$2' in $1 should fail with '$3', and gave: $output"
		exit 1
	fi
	rm "$tree/$1"
}

add src/kernel/events/event.c '#include "src/kernel/ring/ring.h"'
add src/kernel/boot.c '#include "src/kernel/sys/calls.h"'
add src/run/run.c '#include "src/kernel/sys/calls.h"'
"$layers" "$tree"

refuses src/kernel/ring/a.c '#include "src/kernel/events/event.h"' 'not in an earlier folder'
refuses src/kernel/ring/a.c '#include <src/kernel/events/event.h>' 'not in an earlier folder'
refuses src/kernel/ring/a.c '#include "src/kernel/fs/node.h"' 'not in an earlier folder'
refuses src/kernel/sched/a.c '#include "src/kernel/boot.h"' 'not in an earlier folder'
refuses src/kernel/ring/a.c '#include "src/kernel/ring/../events/event.h"' 'may not include'
refuses src/kernel/sys/a.c '#include "src/kernel/boot.h"' 'closes a cycle'
refuses src/kernel/new/a.c '#include "sim/cpu.h"' 'no place in the order'
refuses src/kernel/trace/a.h 'struct design_state *state;' 'may name that'
refuses src/intercept/a.c '#include "src/kernel/events/event.h"' 'may not include'
refuses src/run/a.c '#include "src/intercept/libc.h"' 'may not include'
refuses sim/a.c '#include "src/kernel/ring/ring.h"' 'may not include'
