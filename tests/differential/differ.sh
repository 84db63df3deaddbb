#!/usr/bin/env bash
# Run sequences of perf calls on Linux and on perfsim, and compare them: see docs/differential.md.
#
#   differ.sh record FAMILY FIRST-LAST >ANSWERS   ask Linux
#   differ.sh compare FAMILY ANSWERS              ask perfsim, and list the seeds that differ
#   differ.sh shrink FAMILY CHOICE...             cut each to a few calls, and show both sides
#   differ.sh show FAMILY CHOICE...               show both sides
#
#   BUILD          the build directory (default: build)
#   ON_LINUX       a command that boots Linux: ON_LINUX -c CPUS -t SECONDS -f FILE... -- 'COMMAND'
#   LINUX_PROGRAM  the interpreter, if Linux needs another build of it
#   RUN_OPTIONS    for perfsim run (default: what the family needs)
set -euo pipefail

[ $# -ge 3 ] || { sed -n '2,12s/^# \?//p' "$0" >&2; exit 2; }
action=$1 family=$2
shift 2
build=${BUILD:-build}
program=$build/tests/differential
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Samples are slow in the Arm guest, so it allows 12 in a tick, and must not lower that by itself.
run_options='--counts fixed' guest_set_up=''
if [ "$family" = counters ]; then
	run_options='--machine arm --counts fixed'
	guest_set_up='echo 3000 >/proc/sys/kernel/perf_event_max_sample_rate
		echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent'
fi

# Both take hash or show, and read choices. In the guest, nothing may preempt a real-time task.
on_linux() {
	cat >"$scratch/choices"
	cp "${LINUX_PROGRAM:-$program}" "$scratch/differential"
	${ON_LINUX:?names the command that boots Linux} -c "$("$program" cpus "$family")" -t 86400 \
		-f "$scratch/differential" -f "$scratch/choices" -- "
		echo 1 >/sys/kernel/rcu_expedited
		echo -1 >/proc/sys/kernel/sched_rt_runtime_us
		for server in /sys/kernel/debug/sched/fair_server/*/runtime; do
			[ ! -e \$server ] || echo 0 >\$server
		done
		$guest_set_up
		./differential --realtime $1 $family <choices"
}

on_perfsim() {
	# shellcheck disable=SC2086 # the options are words
	"$build/perfsim" run ${RUN_OPTIONS:-$run_options} -- "$program" "$1" "$family"
}

# Of two files of hashes, the choices that differ in a way that is not listed.
differing() {
	paste -d '|' "$1" "$2" | awk -F '|' '{ split($1, a, " "); split($2, b, " ") }
		a[1] "" != b[1] "" || a[3] "" != b[3] "" { print a[1] }'
}

compare() {
	local status=0

	"$build/perfsim" run -- true || status=$?
	if [ $status = 125 ]; then
		echo "skipped: perfsim run cannot trace a program here"
		exit 77
	fi
	[ -s "$1" ] || { echo "differ.sh: $1 has no answers" >&2; exit 2; }
	cut -d ' ' -f 1 "$1" | on_perfsim hash >"$scratch/perfsim"
	differing "$1" "$scratch/perfsim" | tee "$scratch/differing"
	paste -d '|' "$1" "$scratch/perfsim" | awk -F '|' -v differ="$(wc -l <"$scratch/differing")" '
		{ words = split($1, a, " "); split($2, b, " "); calls += a[2] }
		a[3] "" == b[3] "" && $1 != $2 {
			listed++
			for (i = 5; i <= words; i += 2)
				if (a[i] "" != b[i] "")
					met[a[i - 1]]++
		}
		END {
			printf "%d sequences, %d calls: %d differ, and %d more in a listed way\n",
				NR, calls, differ, listed
			for (name in met)
				printf "  %s: %d\n", name, met[name]
		}' >&2
	[ ! -s "$scratch/differing" ]
}

show() {
	printf '%s\n' "$@" | on_linux show >"$scratch/linux"
	printf '%s\n' "$@" | on_perfsim show >"$scratch/perfsim"
	diff -U 100000 --label Linux --label perfsim "$scratch/linux" "$scratch/perfsim" ||
		[ $? = 1 ]
}

# Each round is one boot, and keeps for each seed the smallest choice that still differs.
shrink() {
	printf '%s\n' "$@" | tee "$scratch/best" >"$scratch/shrinking"
	while [ -s "$scratch/shrinking" ]; do
		"$program" smaller "$family" <"$scratch/shrinking" >"$scratch/smaller"
		on_linux hash <"$scratch/smaller" >"$scratch/linux"
		on_perfsim hash <"$scratch/smaller" >"$scratch/perfsim"
		differing "$scratch/linux" "$scratch/perfsim" >"$scratch/shrinking"
		awk -F : '!seen[$1]++' "$scratch/shrinking" >>"$scratch/best"
	done
	mapfile -t smallest < <(tac "$scratch/best" | awk -F : '!seen[$1]++')
	show "${smallest[@]}"
}

case $action in
record) printf '%s\n' "$@" | on_linux hash ;;
compare | shrink | show) "$action" "$@" ;;
*) exec "$0" ;;
esac
