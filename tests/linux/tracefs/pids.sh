# What set_event_pid and set_event_notrace_pid take.
. ./common

for file in set_event_pid set_event_notrace_pid; do
	for text in '30 10\t20 10' 0 0x10 010 +5 -1 x '5 x' 1,2 '7\r' 4194303 4194304 99999999 1073741823 1073741824 4294967297 ''; do
		put $file "$text"
		echo " " $(<$file)
	done
	add $file 9
	add $file 8
	add $file '7 x'
	add $file ''
	try 'no newline' append $file 6
	echo " " $(<$file)
	: >$file
	show $file
done
