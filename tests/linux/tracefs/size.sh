# buffer_size_kb, for all CPUs and for one.
. ./common

sizes() { echo "  $(<buffer_size_kb), $(<per_cpu/cpu0/buffer_size_kb), $(<per_cpu/cpu1/buffer_size_kb), $(<buffer_total_size_kb)"; }

sizes
echo 0 >$enter/enable
sizes
for text in 1 4 7 8 9 12 100 1000 1408 0 -1 x 4k 0x10 '' 99999999999999999999; do
	put buffer_size_kb "$text"
	sizes
done
put per_cpu/cpu1/buffer_size_kb 20
sizes
put per_cpu/cpu0/buffer_size_kb 20
sizes
echo kept >trace_marker
put buffer_size_kb 64
put buffer_size_kb 8
bodies
exec 3<trace
put buffer_size_kb 16
exec 3<&-
put buffer_total_size_kb 16
put free_buffer ''
sizes
for text in 0 100 101 x 25; do
	put buffer_percent $text
	show buffer_percent
done
