/*
 * For a front end whose tasks are real threads. It knows more of them than the public calls take,
 * and the scheduler's tracepoints show that. Like front.h, this is private and may change.
 */
#ifndef KERNEL_SYS_SCHEDULER_H
#define KERNEL_SYS_SCHEDULER_H

#include "sim/task.h"

/* Whether any tracepoint that shows when tasks run is on; and whether sched_stat_runtime is. */
PERFSIM_API bool perfsim_private_traces_schedule(void);
PERFSIM_API bool perfsim_private_traces_runtime(void);

/* Whether perfsim_private_end_exec() has anything to do. */
PERFSIM_API bool perfsim_private_traces_exec(void);

/* Call @prepare in the writer's task, when a write to cpuN/online is about to change that CPU. */
PERFSIM_API void perfsim_private_before_hotplug(void (*prepare)(int cpu, bool online));

/* The caller of the rest is on a CPU, and is the only thread that uses its machine. */

/* Whether a group of this CPU or of its task is waiting for a tick to give it its turn. */
PERFSIM_API bool perfsim_private_is_multiplexing(void);

/* perfsim_task_fork(), for a child that is to start on the CPU @cpu. */
PERFSIM_API int perfsim_private_fork(const struct perfsim_task_options *options, int cpu,
				     struct perfsim_task **child);

/* perfsim_task_exec() in two halves, between which the program is mapped. */
PERFSIM_API int perfsim_private_begin_exec(const char *comm);
PERFSIM_API void perfsim_private_end_exec(const char *path, pid_t old_tid);

/* perfsim_task_exit(), short of the switch. The task can still wake its parent, and must switch. */
PERFSIM_API int perfsim_private_exit(void);

/* perfsim_task_switch() if @state is TASK_RUNNABLE, or else perfsim_task_block(). */
PERFSIM_API int perfsim_private_switch(struct perfsim_task *next, enum task_state state);

/* The current task wakes @task, which is to run on the CPU @cpu. */
PERFSIM_API void perfsim_private_wake(struct perfsim_task *task, int cpu);

#endif
