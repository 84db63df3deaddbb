# A snapshot is the buffer as it was, while the recording goes on in another.
. ./common

both() { echo "  snapshot: $(bodies snapshot | xargs), trace: $(bodies | xargs)" "$(grep '\* Snap' snapshot)"; }

head -n 5 snapshot
put snapshot 2
echo 1 >$enter/enable
umask 1
put snapshot 1
umask 2
steady snapshot
for text in 1 1 x 7 1 0 0; do
	put snapshot $text
	both
done
umask 3
put snapshot 1
: >snapshot
both
for text in 0 2; do
	put per_cpu/cpu1/snapshot $text
	both
done
put per_cpu/cpu0/snapshot 2
both
echo 64 >buffer_size_kb
echo 0 >tracing_on
put snapshot 1
umask 4
show buffer_size_kb tracing_on
both
echo 1 >tracing_on
umask 5
put snapshot 1
put trace_clock global
both
