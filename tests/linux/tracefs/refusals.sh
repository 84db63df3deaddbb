# What cannot be written, made or removed.
. ./common

for text in nop ' nop ' 'nop\r' nothing '' NOP; do
	put current_tracer "$text"
	show current_tracer
done
for file in available_events available_tracers README events/header_page \
	per_cpu/cpu0/stats per_cpu/cpu0/trace_pipe_raw timestamp_mode printk_formats events new events/sched/new/enable; do
	put $file 1
done
put $enter/trigger nothing
put $enter/trigger '!nothing'
put $enter/trigger ''
grep -vc '^#' $enter/trigger
try rm rm -f trace
try mv mv trace other
try symlink ln -s trace other
try link ln trace other
try mkfifo mkfifo other
try 'past a file' open_to_read trace/more
try 'read free_buffer' cat free_buffer
