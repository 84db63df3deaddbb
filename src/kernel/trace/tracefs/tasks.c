/*
 * saved_cmdlines and saved_tgids. Linux: kernel/trace/trace_sched_switch.c.
 */
#include "src/kernel/trace/tracefs/tasks.h"
#include "src/kernel/trace/tracefs/file.h"

/* Linux's table has a map of every slot, and then as many names as fill a power of two bytes. */
#define TABLE_HEAD 131096
#define TABLE_ENTRY (PERFSIM_COMM_SIZE + sizeof(pid_t))

const struct perfsim_task *recorded_task(const struct tracing *tracing, pid_t tid)
{
	const struct perfsim_task *task =
		tracing->tasks ? load_acquire(tracing->tasks[(uint32_t)tid % TASK_SLOTS]) : NULL;

	return task && READ_ONCE(task->tid) == tid ? task : NULL;
}

const char *recorded_name(const struct perfsim_task *task, char name[PERFSIM_COMM_SIZE])
{
	for (size_t i = 0; i < PERFSIM_COMM_SIZE; i++)
		name[i] = READ_ONCE(task->comm[i]);
	return name;
}

static int show_saved(struct instance *instance, const struct fs_node *node, struct text *text)
{
	const struct tracing *tracing = instance->tracing;
	char name[PERFSIM_COMM_SIZE];

	for (size_t slot = 0; tracing->tasks && slot < TASK_SLOTS; slot++) {
		const struct perfsim_task *task = load_acquire(tracing->tasks[slot]);
		const pid_t tid = task ? READ_ONCE(task->tid) : 0;

		if (!tid || recorded_task(tracing, tid) != task)
			continue;
		if (node->kind->table == &saved_cmdlines_file)
			text_printf(text, "%d %s\n", tid, recorded_name(task, name));
		else if (instance->options & OPTION_RECORD_TGID)
			text_printf(text, "%d %d\n", tid, task->pid);
	}
	return 0;
}

const struct instance_file saved_cmdlines_file = { .show = show_saved };
const struct instance_file saved_tgids_file = { .show = show_saved };

static int show_size(struct instance *instance, const struct fs_node *node UNUSED,
		     struct text *text)
{
	size_t size = SIM_PAGE_SIZE;

	while (size < TABLE_HEAD + instance->tracing->names_wanted * TABLE_ENTRY)
		size *= 2;
	return fs_print_number(text, (long)((size - TABLE_HEAD) / TABLE_ENTRY));
}

/* Our table always has the largest size. As on Linux, a write loses the names so far. */
static int store_size(struct instance *instance, const struct fs_node *node UNUSED,
		      const char *text, size_t size UNUSED)
{
	struct tracing *tracing = instance->tracing;
	uint64_t wanted;
	const int error = parse_number(text, 10, &wanted);

	if (error || !wanted || wanted > TASK_SLOTS)
		return error ?: refuse(EINVAL, "saved_cmdlines_size is 1 to %d", TASK_SLOTS);
	tracing->names_wanted = wanted;
	for (size_t slot = 0; tracing->tasks && slot < TASK_SLOTS; slot++)
		WRITE_ONCE(tracing->tasks[slot], NULL);
	return 0;
}

const struct instance_file saved_cmdlines_size_file = { .show = show_size, .store = store_size };
