# The filter of a system, which is given to each of its events.
. ./common

filters() { cat events/sched/filter events/sched/sched_{switch,wakeup}/filter; }

for text in 'common_pid != 0' 'prev_pid == 1' 'nothing == 1' 'pid ==' 'pid == 5' 0; do
	put events/sched/filter "$text"
	filters
done
put events/sched/filter 'common_pid == 1'
put events/sched/sched_switch/filter 'next_pid == 2'
filters
try 'events/filter' open_to_read events/filter
show events/sched/filter
