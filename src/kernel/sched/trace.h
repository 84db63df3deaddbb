/*
 * Where the scheduler fires its tracepoints.
 */
#ifndef KERNEL_SCHED_TRACE_H
#define KERNEL_SCHED_TRACE_H

#include "src/kernel/events/kernel.h"

/* A machine's state for them, or NULL for want of memory. It is started once they are there. */
struct sched_trace *sched_trace_create(struct kernel *kernel);
void sched_trace_start(struct sched_trace *trace);
void sched_trace_free(struct sched_trace *trace);

/* Whether the machine of @cpu has them. The rest of this file is only for one that does. */
static inline bool sched_is_traced(const struct kernel_cpu *cpu)
{
	return unlikely(load_acquire(kernel_of(cpu->sim.machine)->sched_trace));
}

/* Each runs on this thread's @cpu. Nobody else may be switching to the task that it is given. */

/* The current task is about to give way to @next. Interrupts are masked. */
void sched_trace_switch(struct kernel_cpu *cpu, struct perfsim_task *next, bool preempted);

/* @task is to run on the CPU @destination: wake it if it sleeps, and move it to that queue. */
void sched_trace_enqueue(struct kernel_cpu *cpu, struct perfsim_task *task, int destination);

void sched_trace_fork(struct kernel_cpu *cpu, struct perfsim_task *child);
void sched_trace_exec(struct kernel_cpu *cpu, const char *path, pid_t old_tid);
void sched_trace_exit(struct kernel_cpu *cpu);

#endif
