# trace_pipe takes what it reads, waits for more, and has one reader.
. ./common

echo 1 >$enter/enable
umask 1 && umask 2 && umask 022
exec 3<trace_pipe
try 'a second reader' open_to_read trace_pipe
try 'a reader of one CPU' open_to_read per_cpu/cpu1/trace_pipe
try 'a reader of pages' open_to_read per_cpu/cpu0/trace_pipe_raw
IFS= read -r line <&3
echo "$line" | steady
echo 'left in trace:'
bodies
head -n 2 <&3 | steady
try 'empty' dd if=per_cpu/cpu0/trace_pipe_raw iflag=nonblock bs=4096 status=none
(sleep 0.05; echo late >trace_marker) &
IFS= read -r line <&3
echo "${line#*: }"
wait
echo last >trace_marker
echo 0 >tracing_on
echo 'with tracing off, it ends:'
bodies - <&3
put current_tracer nop
exec 3<&-
try 'empty' dd if=trace_pipe iflag=nonblock status=none
exec 3<per_cpu/cpu0/trace_pipe
try 'another CPU' open_to_read per_cpu/cpu1/trace_pipe
try 'the same CPU' open_to_read per_cpu/cpu0/trace_pipe
try 'all CPUs' open_to_read trace_pipe
exec 3<&-
put trace_pipe text
grep -v ' ts:' per_cpu/cpu0/stats
