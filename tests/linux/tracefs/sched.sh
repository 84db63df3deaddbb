# The life of a child, as the scheduler's tracepoints print it.
. ./common

echo $$ >set_event_pid
echo 1 >options/event-fork
echo sched_process_fork sched_process_exec sched_process_exit sched_wakeup_new >set_event
/bin/sleep 0.01
echo 0 >tracing_on
events | sed -E 's/pid=[0-9]+/pid=OTHER/g'
: >trace
echo 'prev_comm == "sleep" && prev_state != 0 && prev_state != 256' >events/sched/sched_switch/filter
echo sched_switch >set_event
echo 1 >tracing_on
/bin/sleep 0.05
/bin/sleep 0.01
echo 0 >tracing_on
events | sed -E 's/pid=[0-9]+/pid=OTHER/; s/ ==> .*//' | grep -m 1 'state=S'
