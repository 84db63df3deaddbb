# The words that set_event takes.
. ./common

chosen() { sort set_event | tr '\n' ' '; echo; }

echo 0 >tracing_on
for text in sched:sched_switch sched_wakeup :sched_waking '*:sched_switch' 'sched_switch sys_enter_umask' \
	'  sched_switch\t\tsched_wakeup  ' 'sched_switch\r' 'sched_switch,sched_wakeup' 'sched:sched_sw*' '*' \
	sched/sched_switch irq:sched_switch nothing sched:nothing nothing: 'sched_switch nothing sched_wakeup' \
	SCHED_SWITCH sched:sched_switch:more '!sched_switch' '!nothing' '!' '!!sched_switch' ftrace:print \
	'sched_switch !sched_switch' "$(printf %0126d 0)" "$(printf %0127d 0)" "$(printf %0128d 0)" ''; do
	put set_event "$text"
	chosen
done
add set_event sched_switch
add set_event sched_wakeup
chosen
add set_event '!sched:sched_switch'
chosen
try 'no newline' replace set_event sched_switch
chosen
for text in sched sched: 'sched:*'; do
	put set_event "$text"
	show events/sched/enable
done
add set_event '!sched'
chosen
echo sched_switch >set_event
: >>set_event
: <>set_event
chosen
: >set_event
chosen
