/*
 * Switching tasks.
 */
#ifndef KERNEL_SCHED_SWITCH_H
#define KERNEL_SCHED_SWITCH_H

#include "src/kernel/events/kernel.h"

/* What a machine's switch_out hook is by default: the last task's events come off the CPU. */
void switch_events_out(struct kernel_cpu *cpu, const struct perfsim_task *next);

/**
 * Switch this thread's @cpu to @next, which it has claimed. Interrupts are masked. The caller
 * releases the task before once it has unmasked them, so that the deferred work of that task's
 * events has run here before they can be scheduled in anywhere else.
 */
void kernel_switch(struct kernel_cpu *cpu, struct perfsim_task *next, bool preempted);

/* Run the claimed @next, and release the task before it to CPU @destination, or to any if -1. */
void switch_to_claimed(struct kernel_cpu *cpu, struct perfsim_task *next, bool preempted,
		       int destination);

#endif
