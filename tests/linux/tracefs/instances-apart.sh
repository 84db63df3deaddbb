# Each instance has its own events, filters, switch, clock and buffer.
. ./common

echo 0 >options/irq-info
echo 1 >options/event-fork
echo mono >trace_clock
mkdir instances/{odd,even}
show instances/odd/options/{irq-info,event-fork} instances/odd/trace_clock
echo 1 >options/irq-info
echo 'mask & 1' >instances/odd/$enter/filter
echo '!(mask & 1)' >instances/even/$enter/filter
for folder in . instances/odd instances/even; do
	echo sys_enter_umask >$folder/set_event
	echo "for $folder" >$folder/trace_marker
done
umask 1 && umask 2
echo 0 >instances/odd/tracing_on
umask 3 && umask 4
echo 0 >$enter/enable
umask 6
for folder in . instances/odd instances/even; do
	show $folder/{set_event,tracing_on} $folder/$enter/filter
	events $folder/trace
done
: >instances/odd/trace
rmdir instances/odd
umask 022
bodies instances/even/trace
