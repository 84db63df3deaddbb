# Making and removing instances.
. ./common

try mkdir mkdir instances/one
try 'mkdir again' mkdir instances/one
try 'odd name' mkdir 'instances/a b:c'
try nested mkdir instances/one/two
try 'in events' mkdir events/new
try 'at the top' mkdir new
try 'under nothing' mkdir instances/none/two
ls instances
for name in README available_events available_tracers buffer_percent buffer_size_kb current_tracer dynamic_events \
	error_log events/enable events/header_page events/ftrace/print/format free_buffer instances kprobe_events options/overwrite \
	options/record-cmd per_cpu/cpu1/stats printk_formats saved_cmdlines set_event set_event_pid trace trace_clock \
	trace_marker trace_options trace_pipe tracing_cpumask tracing_on; do
	[ -e instances/one/$name ] && echo "has $name" || echo "lacks $name"
done
show instances/one/{buffer_size_kb,tracing_on,current_tracer,trace_clock} buffer_size_kb
try rename mv instances/one instances/two
try 'rmdir inside' rmdir instances/one/events
try 'rmdir of a file' rmdir instances/one/trace
try 'rmdir of instances' rmdir instances
try 'rmdir of nothing' rmdir instances/none
for file in trace trace_pipe tracing_on set_event $enter/enable $enter/filter $enter/format events/enable; do
	exec 3<instances/one/$file
	try "rmdir with $file open" rmdir instances/one
	exec 3<&-
	mkdir -p instances/one
done
cd instances/one
echo 1 >$enter/enable
try 'rmdir from inside' rmdir $tracefs/instances/one
try 'a file of it' open_to_read tracing_on
cd $tracefs
try 'mkdir once more' mkdir instances/one
show instances/one/set_event
rmdir instances/*
ls instances
