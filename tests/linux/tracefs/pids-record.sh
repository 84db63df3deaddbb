# Which tasks are recorded, with and without event-fork.
. ./common

family() {
	: >trace
	umask 1
	(umask 2)
	umask 022
	events
}

echo 'mask < 8' >$enter/filter
echo 1 >$enter/enable
for file in set_event_pid set_event_notrace_pid; do
	for follows in 0 1; do
		echo "$file, event-fork $follows"
		echo $follows >options/event-fork
		echo $$ >$file
		family
		grep -cx $$ $file
		: >$file
	done
done
echo 'in both lists'
echo 0 >options/event-fork
echo $$ >set_event_pid
echo $$ >set_event_notrace_pid
family
echo 'a marker is not filtered' >trace_marker
bodies
