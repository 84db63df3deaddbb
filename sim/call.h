/*
 * Running a function on another CPU, and waiting for it. Linux: smp_call_function_single().
 *
 * It takes no signal. An owner that is inside the library runs the call when it next polls with
 * interrupts unmasked. Otherwise the caller borrows the CPU and runs the call itself, and the
 * owner waits if it comes back meanwhile. So a call ends even if the owner is blocked elsewhere.
 */
#ifndef SIM_CALL_H
#define SIM_CALL_H

#include "sim/lock.h"

#include <perfsim/cpu.h>

struct cpu;

struct cpu_call {
	struct lock gate; /* held for a whole call, and to change the CPU's owner */
	uint32_t state;
	uint64_t time;
	perfsim_handler_fn *function;
	void *data;
};

/**
 * Run @function as @target, on top of whatever it is doing, once it has interrupts unmasked and
 * its clock has reached @time. The caller is inside the library, with interrupts unmasked.
 */
void cpu_visit(struct cpu *target, uint64_t time, perfsim_handler_fn *function, void *data);

/* As cpu_visit() at the caller's time, with interrupts masked: in a hardirq, if it is remote. */
void cpu_call(struct cpu *target, perfsim_handler_fn *function, void *data);

/* Have each thread of the process pass a fence. Returns false if the host refuses membarrier(). */
bool fence_threads(void);

/* The same for the threads on @machine's CPUs, by calls, which no host refuses. May sleep. */
void fence_cpus(struct perfsim_machine *machine);

/* For irq_deliver(): run or wait out the call that is pending. Returns whether it did either. */
bool cpu_call_settle(struct cpu *cpu);

/* Whether this thread's CPU is in the middle of somebody's call. */
bool cpu_is_serving(void);

#endif
