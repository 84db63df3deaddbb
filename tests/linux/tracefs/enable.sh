# The enable files of an event, of a system and of all events.
. ./common

levels() { echo "  $(<$enter/enable) $(<$leave/enable) $(<events/syscalls/enable) $(<events/enable)"; }

echo 0 >tracing_on
for text in 1 1 0 2 -1 01 +0 ' 1' '1 ' 0x1 on '' '1\r' 18446744073709551616; do
	put $enter/enable "$text"
	levels
done
try 'no newline' replace $enter/enable 1
levels
show set_event
for text in 1 2 x 0; do
	put events/sched/enable $text
	show events/sched/enable events/sched/sched_switch/enable events/enable
done
put events/sched/enable 1
put events/sched/sched_switch/enable 0
show events/sched/enable
put events/enable 2
put events/enable 0
levels
show set_event
