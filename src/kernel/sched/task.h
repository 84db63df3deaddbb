/*
 * The life of a task.
 */
#ifndef KERNEL_SCHED_TASK_H
#define KERNEL_SCHED_TASK_H

#include "src/kernel/events/kernel.h"

/* Set up the kernel's part of @task, as a child of @parent, which may be NULL. */
void kernel_task_init(struct kernel_task *task, const struct kernel_task *parent);

/* perfsim_task_fork(), as the public @call. The child starts on @cpu, or with -1 its parent's. */
int task_fork(const char *call, const struct perfsim_task_options *options, int cpu,
	      struct perfsim_task **child);

/* perfsim_task_exec() short of its tracepoint, and perfsim_task_exit() short of its switch. */
int task_begin_exec(const char *comm);
int task_end(void);

/* What perfsim_task_fork() would return now. It makes no task. */
int task_check_fork(bool thread);

/* perfsim_task_exit() for the @task of a real thread that is ending, wherever that task is. */
int task_exit_thread(struct perfsim_task *task);

#endif
