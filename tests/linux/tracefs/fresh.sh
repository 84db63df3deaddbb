# What the files say before anything has been written, and their modes.
. ./common

show tracing_on current_tracer trace_clock buffer_size_kb buffer_total_size_kb buffer_percent \
	per_cpu/cpu0/buffer_size_kb tracing_cpumask set_event set_event_pid set_event_notrace_pid \
	error_log saved_cmdlines saved_cmdlines_size saved_tgids timestamp_mode trace per_cpu/cpu1/trace \
	events/enable events/sched/enable events/sched/filter $enter/enable $enter/filter \
	events/header_page events/header_event
cat events/header_page events/header_event events/sched/filter
grep -v ^ID: events/ftrace/print/format
steady per_cpu/cpu0/stats
ls instances
stat -c '%A %s %n' README available_tracers buffer_percent buffer_size_kb buffer_total_size_kb current_tracer \
	dynamic_events error_log events/enable events/sched/{enable,filter} $enter/{enable,filter,trigger} free_buffer \
	options/overwrite per_cpu/cpu0/{buffer_size_kb,snapshot,stats,trace,trace_pipe,trace_pipe_raw} \
	saved_cmdlines_size set_event set_event_pid snapshot timestamp_mode trace trace_clock trace_marker \
	trace_options trace_pipe tracing_cpumask tracing_on
grep -c '^sched:sched_switch$' available_events
grep -c '^ftrace:' available_events
