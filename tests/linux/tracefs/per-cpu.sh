# per_cpu/, and tracing_cpumask.
. ./common

echo 1 >$enter/enable
umask 1
on_cpu 1
umask 2
on_cpu 0
umask 3
for file in trace per_cpu/cpu0/trace per_cpu/cpu1/trace; do
	echo "$file: $(grep entries-in $file)"
	events $file
done
head -n 1 per_cpu/cpu1/trace_pipe | steady
on_cpu 1
umask 4
on_cpu 0
put per_cpu/cpu0/trace ''
events
for text in 2 0 4 f 0x1 x '' 00000001 0,00000003 ' 1 ' 3; do
	put tracing_cpumask "$text"
	: >trace
	umask 022
	echo "  $(<tracing_cpumask) $(grep -c sys_umask trace)"
done
echo 2 >tracing_cpumask
put trace_marker masked
