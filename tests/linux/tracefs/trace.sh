# The file trace: its head, its lines, and emptying it.
. ./common

echo 1 >$enter/enable
echo 1 >$leave/enable
umask 027
umask 022
sleep 0.01 # Linux saves a task's name when it next leaves the CPU
echo 0 >events/syscalls/enable
steady trace
echo 'again, since reading takes nothing:'
bodies
add trace anything
bodies
put trace anything
steady trace
echo $$ >set_event_pid
echo 'id == 95' >events/raw_syscalls/filter
echo 1 >events/raw_syscalls/sys_exit/enable
umask 077
echo 0 >events/enable
events
: >trace
events
