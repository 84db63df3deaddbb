/*
 * The names of the tasks that have written to a buffer.
 */
#ifndef KERNEL_TRACE_TRACEFS_TASKS_H
#define KERNEL_TRACE_TRACEFS_TASKS_H

#include "src/kernel/trace/tracefs/instance.h"

extern const struct instance_file saved_cmdlines_file, saved_cmdlines_size_file, saved_tgids_file;

/* A record has only its task's id. A handle outlasts its task, so the name can be read later. */
ALWAYS_INLINE void note_task(const struct instance *instance, const struct perfsim_task *task)
{
	const struct perfsim_task **slot =
		&instance->tracing->tasks[(uint32_t)task->tid % TASK_SLOTS];

	if (unlikely(READ_ONCE(*slot) != task) &&
	    (READ_ONCE(instance->options) & (OPTION_RECORD_CMD | OPTION_RECORD_TGID)))
		store_release(*slot, task);
}

/* The task with @tid, if it has written and no other has taken its slot; or NULL. */
const struct perfsim_task *recorded_task(const struct tracing *tracing, pid_t tid);

/* Copy the name of @task, which may be renaming itself on another CPU. Returns @name. */
const char *recorded_name(const struct perfsim_task *task, char name[PERFSIM_COMM_SIZE]);

#endif
