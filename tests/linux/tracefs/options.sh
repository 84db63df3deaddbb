# trace_options and options/, and what they do to a line.
. ./common

echo 1 >options/record-tgid
echo 1 >$enter/enable
umask 022
echo marked >trace_marker
echo 0 >tracing_on
steady() { sed -E "s/-$(printf %-7d $$) /-SELF    /; s/\($(printf %7d $$)\)/(   SELF)/; s/[ 0-9]{4}[0-9]\.[0-9]{6}:/SSSSS.UUUUUU:/" "$@"; }
steady trace
for text in noirq-info norecord-tgid irq-info nocontext-info context-info printk-msg-only noprintk-msg-only; do
	put trace_options $text
	steady trace
done
for text in nothing no '' ' nooverwrite ' 'overwrite markers' OVERWRITE overwrite; do
	put trace_options "$text"
	echo "  $(<options/overwrite) $(grep overwrite trace_options)"
done
for text in 0 2 x 1; do
	put options/overwrite $text
	echo "  $(<options/overwrite) $(grep overwrite trace_options)"
done
head -n 26 trace_options
put trace_options nostacktrace
mkdir instances/own
for step in .:0 instances/own:0 instances/own:1 .:0 instances/own:0 instances/own:1; do
	put ${step%:*}/options/trace_printk_dest ${step#*:}
	echo "  $(<options/trace_printk_dest) $(<instances/own/options/trace_printk_dest)"
done
rmdir instances/own
show options/trace_printk_dest
echo 1 >tracing_on
echo 1 >options/pause-on-trace
exec 3<trace
put trace_marker paused
show tracing_on
exec 3<&-
put trace_marker resumed
echo 1 >options/disable_on_free
: >free_buffer
show tracing_on
