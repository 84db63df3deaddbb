# Every event at once.
. ./common

echo 0 >tracing_on
put events/enable 1
show events/enable events/sched/enable $enter/enable
[ "$(sort set_event)" = "$(sort available_events)" ] && echo 'set_event has them all'
add set_event '!sched:sched_switch'
show events/enable events/sched/enable events/syscalls/enable
put set_event '*:*'
show events/enable
add set_event '!:'
show events/enable
