/*
 * The little of a kernel that workloads run on: a context switch, interrupts, and their
 * tracepoints. Every call ends the process if the library refuses it.
 */
#ifndef CLI_WORKLOADS_KERNEL_H
#define CLI_WORKLOADS_KERNEL_H

#include "src/cli/cli.h"

/* What becomes of the task that leaves the CPU: sched_switch's prev_state. */
enum task_state {
	TASK_RUNNABLE = 0,
	TASK_SLEEPING = 1,
	TASK_WAITING_FOR_IO = 2,
	TASK_DEAD = 16,
};

enum softirq {
	SOFTIRQ_TIMER = 1,
	SOFTIRQ_NET_RX = 3,
	SOFTIRQ_BLOCK = 4,
};

struct device {
	int irq;
	const char *name;
	enum softirq softirq; /* which finishes the handler's work */
};

/* Create a machine that has the tracepoints below. */
struct perfsim_machine *kernel_boot(struct perfsim_machine_options *options);

/* Move this thread to the @nth of the CPUs that are online, from 0. */
void kernel_enter_cpu(int nth);

/* Run @next on this CPU, or the idle task if it is NULL. Fires sched:sched_switch. */
void kernel_switch_to(struct perfsim_task *next, enum task_state state);

/* Take @device's interrupt, then its softirq, and fire irq:*. An NMI can land in the handler. */
void kernel_interrupt(const struct device *device, bool with_nmi);

#endif
