/*
 * What fork, exec and exit do to a task's events. Each needs the events lock.
 * Linux: perf_event_init_context(), perf_event_exec() and perf_event_exit_task_context().
 */
#ifndef KERNEL_EVENTS_INHERIT_H
#define KERNEL_EVENTS_INHERIT_H

#include "src/kernel/events/kernel.h"

/* Give @child a copy of each group that asks for it. Returns 0, or an errno having given none. */
int events_inherit(struct kernel_task *parent, struct kernel_task *child);
void events_disinherit(struct kernel_task *child);

/* @task is current on this thread's @cpu. */
void events_exec(struct kernel_cpu *cpu, struct kernel_task *task);
void events_exit(struct kernel_cpu *cpu, struct kernel_task *task);

#endif
