/*
 * The tasks of a recording. Each is a task of the machine with its recorded ids, so that events can
 * watch it and be inherited. It is switched to when a record shows that it was running.
 */
#include "sim/alloc.h"
#include "src/kernel/playback/playback.h"
#include "src/kernel/sched/task.h"

#include <stdio.h>

static bool is_task(struct task_ids ids)
{
	return ids.pid > 0 && ids.pid < MAX_TID && ids.tid > 0 && ids.tid < MAX_TID;
}

static struct perfsim_task *find_task(const struct kernel *kernel, struct task_ids ids)
{
	struct perfsim_task *task = is_task(ids) ? task_find(&kernel->sim, ids.tid) : NULL;

	return task && task->pid == ids.pid ? task : NULL;
}

/* perf makes up a FORK record for each task that it finds at the start. */
static bool is_real_fork(const struct record *record)
{
	return record->sample.header.type == PERF_RECORD_FORK &&
	       !(record->sample.header.misc & PERF_RECORD_MISC_FORK_EXEC);
}

bool playback_uses_id(const struct kernel *kernel, pid_t tid)
{
	return kernel->playback && tid > 0 && tid < MAX_TID &&
	       kernel->playback->tids[tid / 8] >> tid % 8 & 1;
}

/* Returns whether this is the first that has been heard of the task. */
static bool note_task(struct kernel *kernel, struct task_ids ids)
{
	struct task_table *table = &kernel->sim.tasks;

	if (!is_task(ids))
		return false;
	/* The machine's own tasks take the ids above all of the recording's. */
	table->next_tid = (pid_t)max_u64(table->next_tid, max_u64(ids.pid, ids.tid) + 1);
	if (playback_uses_id(kernel, ids.tid))
		return false;
	kernel->playback->tids[ids.tid / 8] |= 1 << ids.tid % 8;
	return true;
}

/* Until a COMM record names it, it has the name that perf would show. */
static int add_task(struct kernel *kernel, struct task_ids ids)
{
	char comm[PERFSIM_COMM_SIZE];
	struct perfsim_task *task;

	snprintf(comm, sizeof(comm), ":%d", ids.tid);

	const struct perfsim_task *leader =
		find_task(kernel, (struct task_ids){ ids.pid, ids.pid });
	const int error = task_create(
		leader ?: machine_cpu(&kernel->sim, 0)->idle,
		PERFSIM_OPTIONS(task_options, .comm = comm, .tid = ids.tid, .thread = leader),
		&task);

	if (error)
		return error;
	task->pid = ids.pid;
	kernel_task_init(kernel_task_of(task), NULL);
	task_publish(task);
	return 0;
}

/* A task was there from the start unless it is first heard of at its fork. */
static int add_first_tasks(struct kernel *kernel)
{
	struct recording *recording = &kernel->playback->recording;
	int error = 0;

	for (size_t i = 0; i < recording->entry_count && !error; i++) {
		struct record record;

		error = recording_decode(recording, &recording->entries[i], &record);
		if (!error && note_task(kernel, record.task))
			error = add_task(kernel, record.task);
		if (!error && note_task(kernel, record.other) && !is_real_fork(&record))
			error = add_task(kernel, record.other);
	}
	/* A process's id is taken even if only its other threads were heard of. */
	index_for_each(task, &kernel->sim.tasks.live, struct perfsim_task, node)
		note_task(kernel, (struct task_ids){ task->pid, task->pid });
	return error;
}

int playback_add_tasks(struct kernel *kernel)
{
	struct kernel_task *strangers = sim_alloc_array(kernel->sim.cpu_count, sizeof(*strangers));

	kernel->playback->strangers = strangers;
	kernel->playback->tids = strangers ? sim_alloc(MAX_TID / 8) : NULL;
	if (!kernel->playback->tids)
		return -ENOMEM;
	for (int cpu = 0; cpu < kernel->sim.cpu_count; cpu++) {
		task_init(&strangers[cpu].sim, &kernel->sim);
		strangers[cpu].sim.process = machine_cpu(&kernel->sim, cpu)->idle;
		strangers[cpu].sim.parent = strangers[cpu].sim.process;
		kernel_task_init(&strangers[cpu], NULL);
	}
	return add_first_tasks(kernel);
}

static struct perfsim_task *stranger_here(const struct kernel *kernel)
{
	return &kernel->playback->strangers[this_thread.cpu->number].sim;
}

struct perfsim_task *playback_task(struct kernel *kernel, struct task_ids ids)
{
	struct perfsim_task *task = ids.tid ? find_task(kernel, ids) : this_thread.cpu->idle;

	if (task)
		return task;
	task = stranger_here(kernel);
	task->pid = ids.pid;
	task->tid = ids.tid;
	return task;
}

int playback_visit(struct kernel *kernel, int cpu, uint64_t time)
{
	const int error = perfsim_current_machine() == &kernel->sim && perfsim_current_cpu() == cpu
				  ? 0
				  : perfsim_cpu_enter(&kernel->sim, cpu);

	return error ?: time > perfsim_now() ? perfsim_delay(time - perfsim_now()) : 0;
}

int playback_run(struct perfsim_task *task, bool preempts)
{
	struct kernel *kernel = kernel_of(task->machine);
	const int here = perfsim_current_cpu(), there = perfsim_task_cpu(task);
	int error = 0;

	if (there == here)
		return 0;
	if (there >= 0)
		error = playback_visit(kernel, there, perfsim_now()) ?: perfsim_task_switch(NULL) ?:
			playback_visit(kernel, here, 0);
	return error ?: preempts ? perfsim_task_switch(task) : perfsim_task_block(task);
}

/* The stranger takes its name, for the records that it still has to make on the way out. */
static int end_task(struct kernel *kernel, struct perfsim_task *task)
{
	task_rename(stranger_here(kernel), task->comm);
	return playback_run(task, true) ?: perfsim_task_exit();
}

int play_exit(struct kernel *kernel, const struct record *record)
{
	struct perfsim_task *task = find_task(kernel, record->task);

	return task ? end_task(kernel, task) : 0;
}

int play_fork(struct kernel *kernel, const struct record *record)
{
	const struct task_ids ids = record->other;
	struct perfsim_task *child = is_task(ids) ? task_find(&kernel->sim, ids.tid) : NULL;
	const struct perfsim_task *parent = find_task(kernel, record->task);

	if (!is_real_fork(record) && child && parent)
		child->parent = parent->pid == child->pid ? parent->parent : parent->process;
	if (!is_real_fork(record) || !is_task(ids))
		return 0;

	/* If the id is still in use, the EXIT record of its last owner was lost. */
	const int error = child ? end_task(kernel, child) : 0;
	const bool is_thread =
		ids.pid != ids.tid && ids.pid == record->task.pid && record->task.tid;

	return error ?: playback_run(playback_task(kernel, record->task), true) ?:
	       perfsim_task_fork(PERFSIM_OPTIONS(task_options, .tid = ids.tid, .thread = is_thread),
				 &child);
}

/* When a thread execs, the record already has the id that it took over from its leader. */
static struct perfsim_task *task_that_execs(struct kernel *kernel, struct task_ids ids)
{
	if (is_task(ids) && !task_find(&kernel->sim, ids.tid))
		index_for_each(task, &kernel->sim.tasks.live, struct perfsim_task, node)
			if (task->pid == ids.tid)
				return task;
	return find_task(kernel, ids);
}

int play_comm(struct kernel *kernel, const struct record *record)
{
	const bool is_exec = record->sample.header.misc & PERF_RECORD_MISC_COMM_EXEC;
	struct perfsim_task *task =
		is_exec ? task_that_execs(kernel, record->task) : find_task(kernel, record->task);

	if (!task)
		return play_verbatim(kernel, record);
	return playback_run(task, true)
		       ?: is_exec ? perfsim_task_exec(record->text)
				  : perfsim_task_set_comm(record->text);
}

int play_switch(struct kernel *kernel, const struct record *record)
{
	const uint16_t misc = record->sample.header.misc;
	const int error = playback_run(playback_task(kernel, record->task), true);

	if (error || !(misc & PERF_RECORD_MISC_SWITCH_OUT))
		return error;
	return playback_run(playback_task(kernel, record->other),
			    misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
}
