/*
 * The file `snapshot`. Nothing is copied: the buffer changes places with a spare one.
 * Linux: tracing_snapshot_write() and update_max_tr().
 */
#include "src/kernel/trace/tracefs/snapshot.h"
#include "src/kernel/ftrace_ring/read.h"
#include "src/kernel/trace/tracefs/buffer.h"
#include "src/kernel/trace/tracefs/clock.h"
#include "src/kernel/trace/tracefs/file.h"
#include "src/kernel/trace/tracefs/pipe.h"
#include "src/kernel/trace/tracefs/trace.h"

static int show_snapshot(struct instance *instance, const struct fs_node *node, struct text *text)
{
	for_each_cpu_of(cpu, instance, cpu_of_node(node))
		if (instance->spare && ftrace_stats(instance->spare, cpu).entries)
			return trace_print(instance, instance->spare, cpu_of_node(node), text);
	text_printf(
		text,
		"# tracer: nop\n#\n#\n# * Snapshot is %s *\n#\n"
		"# Write 1 to take a snapshot of all CPUs, 2 to empty it, or 0 to free its memory.\n",
		instance->spare ? "allocated" : "freed");
	return 0;
}

/* Give @spare the size and the settings that the buffer has now. */
static int make_ready(const struct instance *instance, struct ftrace_buffer *spare)
{
	for_each_cpu_of(cpu, instance, FTRACE_ALL_CPUS) {
		const int error =
			ftrace_buffer_resize(spare, cpu, ftrace_buffer_size(instance->buffer, cpu));

		if (error)
			return error;
	}
	ftrace_buffer_set_on(spare, ftrace_buffer_is_on(instance->buffer));
	ftrace_buffer_set_overwrite(spare, instance->options & OPTION_OVERWRITE);
	ftrace_buffer_set_clock(spare, instance->clock->read);
	return ftrace_buffer_allocate(spare);
}

/* As on Linux, the recording goes on after whatever the last snapshot had. */
static void swap_buffers(struct instance *instance, struct ftrace_buffer *spare)
{
	struct kernel *kernel = instance->kernel;
	const uint8_t flags = spin_lock_irqsave(&kernel->wake_lock);

	instance->spare = instance->buffer;
	/* Pairs with record_hit(). A hit that has the old one is done after the grace period. */
	store_release(instance->buffer, spare);
	spin_unlock_irqrestore(&kernel->wake_lock, flags);
	rcu_synchronize(&kernel->sim);
	for_each_cpu_of(cpu, instance, FTRACE_ALL_CPUS)
		pipes_wake(cpu, instance);
}

static int take_snapshot(struct instance *instance)
{
	struct ftrace_buffer *spare =
		instance->spare
			?: ftrace_buffer_create(&instance->kernel->sim, pipes_wake, instance);
	const int error = spare ? make_ready(instance, spare) : -ENOMEM;

	if (!error)
		swap_buffers(instance, spare);
	else if (spare && !instance->spare)
		ftrace_buffer_destroy(spare);
	return error;
}

static int store_snapshot(struct instance *instance, const struct fs_node *node, const char *text,
			  size_t size UNUSED)
{
	uint64_t command;
	const int error = buffer_expand(instance) ?: parse_number(text, 10, &command);

	if (error)
		return error;
	if (command <= 1 && cpu_of_node(node) != FTRACE_ALL_CPUS)
		return refuse(EINVAL, "a snapshot is taken and freed for all CPUs at once");
	if (command == 1)
		return buffer_allocate(instance) ?: take_snapshot(instance);
	if (instance->spare && command) {
		ftrace_buffer_reset(instance->spare, cpu_of_node(node));
	} else if (instance->spare) {
		ftrace_buffer_destroy(instance->spare);
		instance->spare = NULL;
	}
	return 0;
}

const struct instance_file snapshot_file = { .show = show_snapshot, .store = store_snapshot };
