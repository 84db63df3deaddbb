/*
 * The files that control an instance's buffer. Linux: kernel/trace/trace.c.
 */
#include "src/kernel/trace/tracefs/buffer.h"
#include "sim/alloc.h"
#include "src/kernel/ftrace_ring/read.h"
#include "src/kernel/trace/tracefs/clock.h"
#include "src/kernel/trace/tracefs/file.h"
#include "src/kernel/trace/tracefs/print.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#define KB 1024ULL
#define DEFAULT_KB 1408 /* for each CPU */
#define MASK_WORD 32	/* CPUs between two commas */

static void switch_recording(const struct instance *instance)
{
	ftrace_buffer_set_on(instance->buffer, instance->is_on && !instance->is_paused);
}

void buffer_pause(struct instance *instance, bool is_paused)
{
	instance->is_paused = is_paused;
	switch_recording(instance);
}

void buffer_reset_both(struct instance *instance)
{
	ftrace_buffer_reset(instance->buffer, FTRACE_ALL_CPUS);
	if (instance->spare)
		ftrace_buffer_reset(instance->spare, FTRACE_ALL_CPUS);
}

static int show_on(struct instance *instance, const struct fs_node *node UNUSED, struct text *text)
{
	return fs_print_number(text, instance->is_on);
}

static int store_on(struct instance *instance, const struct fs_node *node UNUSED, const char *text,
		    size_t size UNUSED)
{
	uint64_t value;
	const int error = parse_number(text, 10, &value);

	if (!error) {
		instance->is_on = value;
		switch_recording(instance);
	}
	return error;
}

const struct instance_file tracing_on_file = { .show = show_on, .store = store_on };

static int resize(struct instance *instance, int cpu, uint64_t size)
{
	for_each_cpu_of(each, instance, cpu)
		if (instance->cpus[each].trace_readers)
			return refuse(EBUSY, "the buffer keeps its size while `trace` is open");

	const int error = ftrace_buffer_resize(instance->buffer, cpu, size);

	instance->is_expanded |= !error;
	return error;
}

int buffer_expand(struct instance *instance)
{
	return instance->is_expanded ? 0 : resize(instance, FTRACE_ALL_CPUS, DEFAULT_KB * KB);
}

int buffer_allocate(struct instance *instance)
{
	struct tracing *tracing = instance->tracing;

	if (!tracing->tasks)
		tracing->tasks = sim_alloc_array(TASK_SLOTS, sizeof(void *));
	return tracing->tasks ? ftrace_buffer_allocate(instance->buffer) : -ENOMEM;
}

static uint64_t kb_of(const struct instance *instance, int cpu)
{
	return ftrace_buffer_size(instance->buffer, cpu) / KB;
}

static int print_kb(const struct instance *instance, struct text *text, uint64_t kb, int cpus)
{
	if (instance->is_expanded)
		return fs_print_number(text, (long)kb);
	text_printf(text, "%" PRIu64 " (expanded: %d)\n", kb, cpus * DEFAULT_KB);
	return 0;
}

static int show_size(struct instance *instance, const struct fs_node *node, struct text *text)
{
	if (cpu_of_node(node) != FTRACE_ALL_CPUS)
		return fs_print_number(text, (long)kb_of(instance, cpu_of_node(node)));
	for_each_cpu_of(cpu, instance, FTRACE_ALL_CPUS) {
		if (kb_of(instance, cpu) != kb_of(instance, 0)) {
			text_printf(text, "X\n");
			return 0;
		}
	}
	return print_kb(instance, text, kb_of(instance, 0), 1);
}

static int store_size(struct instance *instance, const struct fs_node *node, const char *text,
		      size_t size UNUSED)
{
	uint64_t kb;
	const int error = parse_number(text, 10, &kb);

	if (error || !kb)
		return error ?: refuse(EINVAL, "a buffer cannot have the size 0");
	return resize(instance, cpu_of_node(node), min_u64(kb, UINT64_MAX / 2 / KB) * KB);
}

const struct instance_file buffer_size_file = { .show = show_size, .store = store_size };

static int show_total(struct instance *instance, const struct fs_node *node UNUSED,
		      struct text *text)
{
	uint64_t kb = 0;

	for_each_cpu_of(cpu, instance, FTRACE_ALL_CPUS)
		kb += kb_of(instance, cpu);
	return print_kb(instance, text, kb, instance->kernel->sim.cpu_count);
}

const struct instance_file buffer_total_size_file = { .show = show_total };

static void shrink(struct instance *instance, struct fs_file *file UNUSED)
{
	if (instance->options & OPTION_DISABLE_ON_FREE) {
		instance->is_on = false;
		switch_recording(instance);
	}
	resize(instance, FTRACE_ALL_CPUS, 0);
}

const struct instance_file free_buffer_file = { .store = store_nothing, .release = shrink };

static int show_percent(struct instance *instance, const struct fs_node *node UNUSED,
			struct text *text)
{
	return fs_print_number(text, instance->wake_percent);
}

static int store_percent(struct instance *instance, const struct fs_node *node UNUSED,
			 const char *text, size_t size UNUSED)
{
	uint64_t percent;
	const int error = parse_number(text, 10, &percent);

	if (error || percent > 100)
		return error ?: refuse(EINVAL, "buffer_percent is at most 100");
	instance->wake_percent = percent;
	return 0;
}

const struct instance_file buffer_percent_file = { .show = show_percent, .store = store_percent };

static int show_cpumask(struct instance *instance, const struct fs_node *node UNUSED,
			struct text *text)
{
	unsigned int digit = 0;

	for (int cpu = instance->kernel->sim.cpu_count; cpu--;) {
		digit = digit << 1 | !instance->cpus[cpu].is_masked;
		if (cpu % 4)
			continue;
		text_printf(text, "%x%s", digit, !cpu ? "\n" : cpu % MASK_WORD ? "" : ",");
		digit = 0;
	}
	return 0;
}

static bool parts_words(char byte)
{
	return byte == ',' || isspace((unsigned char)byte);
}

/* Words of up to eight hexadecimal digits, the last for the first CPUs. Linux: bitmap_parse(). */
static int parse_cpumask(const char *text, int cpus, bool *wanted)
{
	size_t end = strcspn(text, "\n");

	for (int first = 0;; first += MASK_WORD) {
		while (end && parts_words(text[end - 1]))
			end--;
		if (!end)
			return 0;
		if (first >= cpus)
			return refuse(EOVERFLOW, "the mask is longer than the machine's");
		for (int bit = 0; end && !parts_words(text[end - 1]); bit += 4) {
			const int byte = tolower((unsigned char)text[--end]);

			if (!isxdigit(byte))
				return refuse(EINVAL,
					      "a mask is written in hexadecimal, with no 0x");
			if (bit == MASK_WORD)
				return refuse(EOVERFLOW, "a word of a mask has at most 8 digits");
			for (int i = 0; i < 4; i++)
				wanted[first + bit + i] =
					(byte <= '9' ? byte - '0' : byte - 'a' + 10) >> i & 1;
		}
	}
}

static int store_cpumask(struct instance *instance, const struct fs_node *node UNUSED,
			 const char *text, size_t size)
{
	const int cpus = instance->kernel->sim.cpu_count;
	bool wanted[PERFSIM_MAX_CPUS + MASK_WORD] = { false };
	const int error = size ? parse_cpumask(text, cpus, wanted) : refuse(EINVAL, "it is empty");

	if (error)
		return error;
	if (memchr(wanted + cpus, true, MASK_WORD))
		return refuse(EOVERFLOW, "the machine has only %d CPUs", cpus);
	for (int cpu = 0; cpu < cpus; cpu++)
		WRITE_ONCE(instance->cpus[cpu].is_masked, !wanted[cpu]);
	instance_note_choices(instance);
	return 0;
}

const struct instance_file cpumask_file = { .show = show_cpumask, .store = store_cpumask };

static void print_stamp(const struct instance *instance, struct text *text, const char *name,
			uint64_t time)
{
	text_printf(text, "%s ts: ", name);
	if (instance->clock->counts_ns)
		print_seconds(text, time);
	else
		text_printf(text, "%" PRIu64, time);
	text_printf(text, "\n");
}

static int show_stats(struct instance *instance, const struct fs_node *node, struct text *text)
{
	const struct ftrace_stats stats = ftrace_stats(instance->buffer, cpu_of_node(node));

	text_printf(text,
		    "entries: %" PRIu64 "\noverrun: %" PRIu64 "\ncommit overrun: %" PRIu64
		    "\nbytes: %" PRIu64 "\n",
		    stats.entries, stats.overrun, stats.commit_overrun, stats.bytes);
	print_stamp(instance, text, "oldest event", stats.oldest_time);
	print_stamp(instance, text, "now",
		    ftrace_buffer_now(instance->buffer, instance_callers_cpu(instance)));
	text_printf(text, "dropped events: %" PRIu64 "\nread events: %" PRIu64 "\n", stats.dropped,
		    stats.read);
	return 0;
}

const struct instance_file stats_file = { .show = show_stats };

static int show_tracer(struct instance *instance UNUSED, const struct fs_node *node UNUSED,
		       struct text *text)
{
	text_printf(text, "nop\n");
	return 0;
}

static int store_tracer(struct instance *instance, const struct fs_node *node UNUSED,
			const char *text, size_t size UNUSED)
{
	return buffer_expand(instance)
		       ?: says(text, "nop") ? 0
					    : refuse(EINVAL, "the only tracer is nop");
}

const struct instance_file current_tracer_file = { .show = show_tracer, .store = store_tracer };
