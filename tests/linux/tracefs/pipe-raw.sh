# The bytes of a page from trace_pipe_raw.
. ./common

page() { dd if=per_cpu/cpu0/trace_pipe_raw iflag=nonblock bs=4096 count=1 status=none >"$said.page"; }

# With this clock each event's delta is 1.
echo counter >trace_clock
for text in a 123456789 1234567890123 "$(printf %0100d 0)"; do
	echo "$text" >trace_marker
done
try read page
wc -c <"$said.page"
for offset in 8 16 48 80 116 120; do
	od -An -tx4 -j $offset -N 4 "$said.page"
done
try read page
grep -v ' ts:' per_cpu/cpu0/stats
echo 8 >buffer_size_kb
for ((i = 0; i < 500; i++)); do echo $i >trace_marker; done
for _ in 1 2 3 4; do
	try read page
	od -An -tx4 -j 8 -N 4 "$said.page"
done
rm "$said.page"
