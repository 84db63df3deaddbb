#!/usr/bin/env bash
# The long checks of exact counts, which CI does not run. They take about five minutes.
#
#   compare.sh BUILD [CHECK...]        the checks: generated real lackey repeats node java
#
# BUILD must have the target run_programs. It needs perf, valgrind, binutils, node and a JDK.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
build=$(cd "${1:?give the build folder}" && pwd)
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Instructions, branches, conditional branches, loads and stores.
classes=r00c0:u,r00c4:u,r01c4:u,r81d0:u,r82d0:u

run() {
	"$build/perfsim" run --counters 5 "$@"
}

# counts MODE EVENTS PROGRAM...: print the counts on one line, and leave the output in "output".
counts() {
	run --counts "$1" perf stat -x, -o counts -e "$2" "${@:3}" >output
	grep '^[0-9]' counts | cut -d, -f1 | paste -s -d' '
}

check_generated() {
	local program=$build/tests/programs/generated

	"$program" 1 1000 uncounted >native
	run "$program" 1 1000 >translated
	run --counts steps "$program" 1 1000 >stepped
	diff translated stepped
	cut -d' ' -f1,2 translated | diff native -
	echo "$(wc -l <translated) programs have the same samples and counts, and their native results"
}

# Other registers can hold the process's id, the time or random bytes.
samples() {
	run --counts "$1" perf record -q -o data -e "{$classes}:S" -c 10007 --user-regs=sp,flags -b \
		"${@:2}" >/dev/null
	perf script -i data -F period,ip,uregs,brstack
}

check_real() {
	seq 300 | rev >text
	while read -ra command; do
		samples exact "${command[@]}" >translated
		samples steps "${command[@]}" >stepped
		diff translated stepped
		[ -s translated ]
		counts exact $classes "${command[@]}" >translated
		counts steps $classes "${command[@]}" | diff translated -
		echo "${command[*]}: the same samples, and counts of $(cat translated)"
	done <<-END
		gzip -c text
		sed -n s/1/2/p text
		$build/tests/programs/calls 1000
	END
}

# Lackey says which instructions ran, and which read or wrote. objdump says which are branches.
lackeys_counts() {
	objdump -d --no-show-raw-insn "$1" >listing
	valgrind --tool=lackey --trace-mem=yes --vex-iropt-level=0 --vex-guest-chase=no \
		--log-file=trace "$1"
	awk '
		function retire() { loads += reads; stores += writes; reads = writes = 0 }
		FILENAME == "listing" { sub(/notrack |bnd /, ""); name[$1] = $2; next }
		$1 == "I" {
			sub(/^0*/, "", $2); sub(/,.*/, ":", $2)
			if ($2 == last) next # another round of a string instruction
			retire(); last = $2; instructions++
			branches += name[last] ~ /^(j|loop|call|ret)/
			conditionals += name[last] ~ /^(j|loop)/ && name[last] !~ /^jmp/
		}
		$1 == "L" || $1 == "M" { reads = 1 }
		$1 == "S" || $1 == "M" { writes = 1 }
		END { retire(); print instructions, branches, conditionals, loads, stores }' listing trace
}

check_lackey() {
	for flags in -O0 -Os -O2 "-O3 -mavx2"; do
		# shellcheck disable=SC2086
		gcc $flags -static -nostdlib -fno-stack-protector -e start -o mixed "$here/compare/mixed.c"
		lackeys_counts ./mixed >expected
		counts exact $classes ./mixed | diff expected -
		echo "$flags: the same counts of $(cat expected)"
	done
}

check_repeats() {
	seq 200000 >text
	for _ in {1..20}; do
		counts exact instructions:u gzip -c text
	done | uniq -c >seen
	cat seen
	[ "$(wc -l <seen)" = 1 ]
}

same_answer() {
	"$@" >expected
	counts exact instructions:u "$@" >count 2>warnings
	diff expected output
	diff /dev/null warnings
	echo "the right answer, in $(cat count) instructions"
}

check_node() {
	same_answer node "$here/compare/workload.js"
}

check_java() {
	javac -d . "$here/compare/Workload.java"
	same_answer java Workload
}

[ $# -gt 0 ] || set -- generated real lackey repeats node java
for check; do
	echo "== $check"
	"check_$check"
done
