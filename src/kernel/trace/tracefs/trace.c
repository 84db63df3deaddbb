/*
 * The file `trace`, which shows a buffer and leaves it as it is. Linux: tracing_open() and
 * s_show().
 */
#include "src/kernel/trace/tracefs/trace.h"
#include "sim/alloc.h"
#include "src/kernel/trace/tracefs/buffer.h"
#include "src/kernel/trace/tracefs/file.h"
#include "src/kernel/trace/tracefs/print.h"

#include <fcntl.h>
#include <inttypes.h>

/* Where the reading of one CPU's ring has got to. */
struct place {
	struct ftrace_iterator *iterator;
	struct ftrace_event next;
	bool has_next, has_started;
	/* Of the events that were there at the start, so that no writer keeps the reader going. */
	uint64_t left;
};

static void print_legend(struct text *text, uint32_t options)
{
	static const char *const letters[] = {
		"  _-----=> irqs-off/BH-disabled", " / _----=> need-resched",
		"| / _---=> hardirq/softirq",	   "|| / _--=> preempt-depth",
		"||| / _-=> migrate-disable",	   "|||| /     delay",
	};
	const bool has_tgid = options & OPTION_RECORD_TGID;

	if (!(options & OPTION_IRQ_INFO)) {
		text_printf(text, "#           TASK-PID    %s CPU#     TIMESTAMP  FUNCTION\n",
			    has_tgid ? "   TGID   " : "");
		text_printf(text, "#              | |      %s   |         |         |\n",
			    has_tgid ? "     |    " : "");
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(letters); i++)
		text_printf(text, "#%*s%s\n", has_tgid ? 40 : 30, "", letters[i]);
	text_printf(text, "#           TASK-PID    %s CPU#  |||||  TIMESTAMP  FUNCTION\n",
		    has_tgid ? "   TGID   " : "");
	text_printf(text, "#              | |      %s   |   |||||     |         |\n",
		    has_tgid ? "     |    " : "");
}

/* Its counts are of every CPU, even in per_cpu/. Returns whether any event has been overwritten. */
static bool print_head(const struct instance *instance, struct ftrace_buffer *buffer,
		       struct text *text)
{
	uint64_t entries = 0, overrun = 0;

	for_each_cpu_of(cpu, instance, FTRACE_ALL_CPUS) {
		const struct ftrace_stats stats = ftrace_stats(buffer, cpu);

		entries += stats.entries;
		overrun += stats.overrun;
	}
	text_printf(text, "# tracer: nop\n#\n");
	if ((instance->options & OPTION_CONTEXT_INFO) && !(instance->options & OPTION_VERBOSE)) {
		text_printf(text,
			    "# entries-in-buffer/entries-written: %" PRIu64 "/%" PRIu64
			    "   #P:%d\n#\n",
			    entries, entries + overrun, READ_ONCE(instance->kernel->online_cpus));
		print_legend(text, instance->options);
	}
	return overrun;
}

static void look_ahead(struct place *place)
{
	place->has_next = place->left && ftrace_iterator_peek(place->iterator, &place->next);
	place->left -= place->has_next;
}

/* The CPU whose next event is the earliest, or -1 if none has one. */
static int earliest(const struct instance *instance, const struct place *places)
{
	int best = -1;

	for_each_cpu_of(cpu, instance, FTRACE_ALL_CPUS)
		if (places[cpu].has_next &&
		    (best < 0 || places[cpu].next.time < places[best].next.time))
			best = cpu;
	return best;
}

/* Once events have been overwritten, the CPUs' histories start at different times. */
static int print_events(struct instance *instance, struct text *text, struct place *places,
			bool marks_starts)
{
	int cpu, error = 0;

	for (uint64_t count = 0; !error && (cpu = earliest(instance, places)) >= 0; count++) {
		struct place *place = &places[cpu];

		print_loss(text, cpu, &place->next);
		if (marks_starts && !place->has_started && count > 1)
			text_printf(text, "##### CPU %d buffer started ####\n", cpu);
		place->has_started = true;
		error = print_event(instance, text, cpu, &place->next);
		ftrace_iterator_advance(place->iterator);
		look_ahead(place);
	}
	return error;
}

int trace_print(struct instance *instance, struct ftrace_buffer *buffer, int cpus,
		struct text *text)
{
	struct place *places = sim_alloc_array(instance->kernel->sim.cpu_count, sizeof(*places));
	const bool has_overrun = print_head(instance, buffer, text);
	int error = 0;

	if (!places)
		return -ENOMEM;
	for_each_cpu_of(cpu, instance, cpus) {
		struct place *place = &places[cpu];

		place->left = error ? 0 : ftrace_stats(buffer, cpu).entries;
		if (place->left && !(place->iterator = ftrace_iterator_create(buffer, cpu)))
			error = -ENOMEM;
		else
			look_ahead(place);
	}
	error = error
			?: print_events(instance, text, places,
					has_overrun && (instance->options &
							(OPTION_ANNOTATE | OPTION_RAW)) ==
							       OPTION_ANNOTATE);
	for_each_cpu_of(cpu, instance, cpus)
		if (places[cpu].iterator)
			ftrace_iterator_free(places[cpu].iterator);
	sim_free(places);
	return error;
}

static int show_trace(struct instance *instance, const struct fs_node *node, struct text *text)
{
	return trace_print(instance, instance->buffer, cpu_of_node(node), text);
}

static bool is_reader(const struct fs_file *file)
{
	return (file->flags & O_ACCMODE) != O_WRONLY;
}

static int open_trace(struct instance *instance, struct fs_file *file)
{
	if (fs_is_opened_afresh(file))
		ftrace_buffer_reset(instance->buffer, cpu_of_node(&file->node));
	if (!is_reader(file))
		return 0;
	for_each_cpu_of(cpu, instance, cpu_of_node(&file->node))
		instance->cpus[cpu].trace_readers++;
	if (instance->options & OPTION_PAUSE_ON_TRACE)
		buffer_pause(instance, true);
	return 0;
}

static void release_trace(struct instance *instance, struct fs_file *file)
{
	uint32_t readers = 0;

	for_each_cpu_of(cpu, instance, cpu_of_node(&file->node))
		instance->cpus[cpu].trace_readers -= is_reader(file);
	for_each_cpu_of(cpu, instance, FTRACE_ALL_CPUS)
		readers += instance->cpus[cpu].trace_readers;
	if (!readers && instance->is_paused)
		buffer_pause(instance, false);
}

const struct instance_file trace_file = { show_trace, store_nothing, open_trace, release_trace };
