/*
 * Running the task of a real thread, for as long as one call of that thread takes.
 */
#ifndef KERNEL_SCHED_THREAD_H
#define KERNEL_SCHED_THREAD_H

#include "src/kernel/events/kernel.h"

/**
 * Call @function with @task current on a CPU, and then put back the task that it preempted. A
 * caller whose @function needs the events lock takes it first. May sleep.
 *
 * @return 0, or -ESRCH if @task has exited.
 */
int thread_visit(struct perfsim_task *task, perfsim_handler_fn *function, void *data);

#endif
