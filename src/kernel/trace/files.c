/*
 * What is in tracefs, and where it is mounted. Each file's code is in tracefs/.
 * Linux: init_tracer_tracefs() and tracer_init_tracefs().
 */
#include "src/kernel/trace/files.h"
#include "src/kernel/trace/dynamic/files.h"
#include "src/kernel/trace/tracefs/buffer.h"
#include "src/kernel/trace/tracefs/clock.h"
#include "src/kernel/trace/tracefs/enable.h"
#include "src/kernel/trace/tracefs/events.h"
#include "src/kernel/trace/tracefs/file.h"
#include "src/kernel/trace/tracefs/pipe.h"
#include "src/kernel/trace/tracefs/print.h"
#include "src/kernel/trace/tracefs/record.h"
#include "src/kernel/trace/tracefs/snapshot.h"
#include "src/kernel/trace/tracefs/tasks.h"
#include "src/kernel/trace/tracefs/trace.h"

#include <linux/magic.h>

/* Tools search this for the names of features, so it names none that is missing. */
static const char readme[] =
	"This is the tracefs of a simulated machine. To watch it switch tasks:\n"
	"\n"
	"  echo 1 > events/sched/sched_switch/enable\n"
	"  cat trace_pipe\n"
	"\n"
	"Choosing what to record:\n"
	"  available_events       every event, as SYSTEM:EVENT\n"
	"  set_event              those that are on. Write SYSTEM:EVENT, with * for any,\n"
	"                         or with ! in front to turn it off. >> adds, and > replaces.\n"
	"  events/enable          write 1 or 0 for all events\n"
	"  events/SYSTEM/         enable and filter, for all of one system's\n"
	"  events/SYSTEM/EVENT/   enable and filter; format has the fields that a filter can test\n"
	"  set_event_pid          record only these tasks\n"
	"  set_event_notrace_pid  record all but these\n"
	"  tracing_cpumask        record only on these CPUs, in hexadecimal\n"
	"  tracing_on             write 0 to stop recording, and 1 to go on\n"
	"  trace_marker           what is written here becomes an event\n"
	"  error_log              why the latest filters and definitions were refused\n"
	"\n"
	"Reading it:\n"
	"  trace                  the buffer as it is now. `echo > trace` empties it.\n"
	"  trace_pipe             takes events out of the buffer, and waits for more\n"
	"  per_cpu/cpuN/          the same for one CPU, with stats and trace_pipe_raw\n"
	"  snapshot               write 1 to put the buffer aside, and read it here later\n"
	"  trace_options          how lines are printed, and more. Each is in options/ too.\n"
	"  saved_cmdlines         the names of the tasks that have written\n"
	"\n"
	"The buffer:\n"
	"  buffer_size_kb         its size for each CPU\n"
	"  buffer_percent         how full it must be to end a poll() or splice() of one CPU\n"
	"  trace_clock            where its times come from\n"
	"  current_tracer         nop, which is the only one\n"
	"  instances/             mkdir here makes another buffer, with these files of its own\n"
	"\n"
	"Making events of your own, with one line for each probe:\n"
	"  kprobe_events          Create/append/remove probes on the kernel's functions\n"
	"  uprobe_events          the same on a program's code\n"
	"  dynamic_events         both kinds. In each file >> adds, and > replaces.\n"
	"  kprobe_profile         the hits of each probe; and likewise uprobe_profile\n"
	"\n"
	"  at a place:            p[:[<group>/][<event>]] <place> [<args>]\n"
	"  at its return:         r[maxactive][:[<group>/][<event>]] <place> [<args>]\n"
	"  to remove:             -:[<group>/][<event>]\n"
	"  place: [<module>:]<symbol>[+<offset>], or an address\n"
	"  place (kretprobe): [<module>:]<symbol>[+<offset>]%return\n"
	"  place (uprobe): <path>:<offset>[%return][(ref_ctr_offset)]\n"
	"  each of <args> is [<name>=]<fetcharg>[:<type>]\n"
	"  fetcharg: %<register>, $arg<N>, $retval, $comm, $stack, $stack<N>, <argname>[->field],\n"
	"            \\imm-value, \\\"imm-string\", @<address>, @<symbol>, +|-[u]<offset>(<fetcharg>)\n"
	"  kernel return probes support: all of these, with $arg<N> as it was at entry\n"
	"  type: char, u8/16/32/64, s8/16/32/64, x8/16/32/64, string, ustring, symbol, symstr,\n"
	"        %pd/%pD, b<width>@<shift>/<bits>, <type>\\[<array-size>\\]\n";

static bool is_in_top(const struct fs_node *node)
{
	return !node->part;
}

#define TEXT(words) .text = (words), .is_private = true
#define PIPE(kind) INSTANCE_FILE(pipe_file), .stream = &(kind)

static const struct fs_kind cpu_folder = {
	.children =
		(const struct fs_kind[]){
			{ "buffer_size_kb", .argument = FOR_ONE_CPU, READ_WRITE(buffer_size_file) },
			{ "snapshot", .argument = FOR_ONE_CPU, READ_WRITE(snapshot_file) },
			{ "stats", .argument = FOR_ONE_CPU, READ_ONLY(stats_file) },
			{ "trace", .argument = FOR_ONE_CPU, READ_WRITE(trace_file) },
			{ "trace_pipe", .argument = FOR_ONE_CPU, PIPE(text_stream) },
			{ "trace_pipe_raw", .argument = FOR_ONE_CPU, PIPE(page_stream) },
			{ 0 },
		},
};

static int list_cpus(const struct fs_node *folder, fs_child_fn *visit, void *data)
{
	return fs_list_numbered(folder, &cpu_folder, "cpu", folder->machine->cpu_count, visit,
				data);
}

static const struct fs_kind tracefs;

static int list_instances(const struct fs_node *folder, fs_child_fn *visit, void *data)
{
	return instances_list(folder, &tracefs, visit, data);
}

/* The top folder, and that of each instance. What perf reads here needs no privilege. */
static const struct fs_kind tracefs = {
	.children =
		(const struct fs_kind[]){
			PROBE_FILES(is_in_top),
			{ "README", is_in_top, TEXT(readme) },
			{ "available_events", is_in_top, .read = events_print_names,
			  .refuses_late = true },
			{ "available_tracers", TEXT("nop\n") },
			{ "buffer_percent", READ_WRITE(buffer_percent_file) },
			{ "buffer_size_kb", READ_WRITE(buffer_size_file) },
			{ "buffer_total_size_kb", READ_ONLY(buffer_total_size_file) },
			{ "current_tracer", READ_WRITE(current_tracer_file) },
			{ "error_log", READ_WRITE(error_log_file) },
			{ "events", .children = in_events, .readdir = events_list,
			  .lookup = events_find },
			{ "free_buffer", USES_INSTANCE(free_buffer_file),
			  .put = instance_file_put },
			{ "instances", is_in_top, .readdir = list_instances,
			  .mkdir = instance_mkdir, .rmdir = instance_rmdir },
			{ "options", .readdir = options_list },
			{ "per_cpu", .readdir = list_cpus },
			{ "printk_formats", is_in_top, .text = "", .refuses_late = true },
			{ "saved_cmdlines", is_in_top, USES_INSTANCE(saved_cmdlines_file),
			  .read = instance_file_read, .refuses_late = true },
			{ "saved_cmdlines_size", is_in_top, READ_WRITE(saved_cmdlines_size_file) },
			{ "saved_tgids", is_in_top, READ_ONLY(saved_tgids_file) },
			{ "set_event", READ_WRITE(set_event_file) },
			{ "set_event_notrace_pid", READ_WRITE(event_notrace_pid_file) },
			{ "set_event_pid", READ_WRITE(event_pid_file) },
			{ "snapshot", READ_WRITE(snapshot_file) },
			{ "timestamp_mode", TEXT("[delta] absolute\n") },
			{ "trace", READ_WRITE(trace_file) },
			{ "trace_clock", READ_WRITE(trace_clock_file) },
			{ "trace_marker", WRITE_ONLY(trace_marker_file) },
			{ "trace_options", READ_WRITE(trace_options_file) },
			{ "trace_pipe", PIPE(text_stream) },
			{ "tracing_cpumask", READ_WRITE(cpumask_file) },
			{ "tracing_on", READ_WRITE(tracing_on_file) },
			{ 0 },
		},
};

static const struct fs_kind debugfs = {
	.children = (const struct fs_kind[]){ { .name = "tracing" }, { 0 } },
};

const struct fs_mount trace_mounts[] = {
	{ TRACEFS_PATH, TRACEFS_MAGIC, &tracefs, .share = FS_HIDES_HOST },
	{ DEBUGFS_PATH, DEBUGFS_MAGIC, &debugfs, .is_unlisted = true },
	{ DEBUGFS_PATH "/tracing", TRACEFS_MAGIC, &tracefs, .is_unlisted = true },
	/* A kernel with no function tracer lacks these. Tools must not write to the host's. */
	FS_MISSING("/proc/sys/kernel/ftrace_dump_on_oops"),
	FS_MISSING("/proc/sys/kernel/ftrace_enabled"),
	FS_MISSING("/proc/sys/kernel/stack_tracer_enabled"),
	FS_MISSING("/proc/sys/kernel/traceoff_on_warning"),
	FS_MISSING("/proc/sys/kernel/tracepoint_printk"),
	{ 0 },
};
