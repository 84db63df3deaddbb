# What is written to trace_marker becomes an event.
. ./common

echo 'before any event is on' >trace_marker
events
echo 1 >$enter/enable
for text in 'plain\n' 'no newline' '\n' ' spaces \n' 'tab\there\n' '%s %d %%\n' 'cr\r\n' 'B|12|name'; do
	try "$text" replace trace_marker "$text"
done
printf 'two\nlines\n' >"$said"
cat "$said" >trace_marker
events
: >trace
printf 'nul\0hidden\n' >trace_marker
events | tr -d '\n'
echo
: >trace
for size in 1024 4053 4054 4055 4096 5000; do
	printf "%0${size}d" 0 >"$said"
	cat "$said" >trace_marker
	echo "$size bytes:" $(bodies | while read -r _ text; do echo ${#text}; done)
	: >trace
done
try 'open to read' open_to_read trace_marker
try read cat trace_marker
put options/markers 0
put trace_marker refused
put options/markers 1
put tracing_on 0
put trace_marker refused
put tracing_on 1
events
