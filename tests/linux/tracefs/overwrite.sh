# A full buffer loses its oldest events, or with nooverwrite its newest.
. ./common

fill() {
	: >trace
	for ((i = 0; i < 500; i++)); do umask $((i / 64))$((i / 8 % 8))$((i % 8)); done
	echo 0 >$enter/enable
	umask 022
	grep entries-in trace
	bodies | sed -n '1p;$p'
	grep -v ' ts:' per_cpu/cpu0/stats
}

echo counter >trace_clock
echo 8 >buffer_size_kb
bodies() { sed -E '/^#/d; s/^.* [0-9]+: //' "${1:-trace}"; }
echo 1 >$enter/enable
fill
head -n 2 trace_pipe | bodies -
echo 0 >options/overwrite
echo 1 >$enter/enable
fill
put trace_marker 'no room'
head -n 1 trace_pipe | bodies -
