/*
 * Running on a simulated CPU: entering it, its four contexts, masking, and its time.
 *
 * A call that names no machine acts on the calling thread's CPU. On no CPU that is the misuse
 * "no-cpu", and returns -ENXIO.
 */
#ifndef PERFSIM_CPU_H
#define PERFSIM_CPU_H

#include <perfsim/machine.h>

PERFSIM_BEGIN_DECLS

/** Each context can be interrupted by those after it. */
enum perfsim_context {
	PERFSIM_TASK,
	PERFSIM_SOFTIRQ,
	PERFSIM_HARDIRQ,
	PERFSIM_NMI,
};

/** The most handlers that can wait on one CPU for their context to be allowed. */
#define PERFSIM_MAX_WAITING_HANDLERS 32

typedef void perfsim_handler_fn(void *data);

/**
 * Become the thread of @cpu, leaving the CPU that this thread is on. Tasks stay where they are:
 * the thread continues whichever task @cpu was running, at first its idle task. May sleep.
 *
 * @return 0, -EINVAL, -ENODEV if @cpu is offline, or -EBUSY if another thread is on it.
 */
PERFSIM_API int perfsim_cpu_enter(struct perfsim_machine *machine, int cpu);

/** Leave this thread's CPU, as the end of the thread also does. May sleep. @return 0 or -ENXIO. */
PERFSIM_API int perfsim_cpu_leave(void);

/**
 * Bind this thread to one host CPU of those that the process may use: simulated CPU n gets the
 * nth, going round. The first call loads hwloc.
 *
 * @return the host CPU's number, -ENXIO, -ELIBACC if hwloc cannot be loaded, or hwloc's errno.
 */
PERFSIM_API int perfsim_cpu_pin(void);

/** The number of this thread's CPU, or -1 if it is on none, which is no misuse here. */
PERFSIM_API int perfsim_current_cpu(void);

/** The machine of this thread's CPU, or NULL. */
PERFSIM_API struct perfsim_machine *perfsim_current_machine(void);

/** This CPU's context. @return an enum perfsim_context, or -ENXIO. */
PERFSIM_API int perfsim_current_context(void);

/**
 * Run @handler in @context on this CPU: now if the CPU allows it, otherwise as soon as it does.
 * An IRQ waits while interrupts are masked. A softirq also waits for bottom halves, and for any
 * other handler to end. An NMI waits only for the NMI in progress. Any context.
 *
 * @return 0 if it ran, 1 if it is waiting, -EBUSY if too many are (for NMIs, one), or -EINVAL for
 *         PERFSIM_TASK from an interrupt.
 */
PERFSIM_API int perfsim_interrupt(enum perfsim_context context, perfsim_handler_fn *handler,
				  void *data);

/**
 * As perfsim_interrupt(), on any CPU, whether or not a thread is on it. It waits until that CPU
 * has interrupts unmasked. The handler may run on either thread. Task context, unmasked.
 *
 * @return as perfsim_interrupt(), -ENODEV if @cpu is offline, or -EINVAL for PERFSIM_TASK.
 */
PERFSIM_API int perfsim_interrupt_cpu(struct perfsim_machine *machine, int cpu,
				      enum perfsim_context context, perfsim_handler_fn *handler,
				      void *data);

/**
 * Forbid and allow task switches. They nest, as do the two pairs below. Any context.
 *
 * @return 0, or -EINVAL (the misuse "unbalanced") for an enable that has no disable.
 */
PERFSIM_API int perfsim_preempt_disable(void);
PERFSIM_API int perfsim_preempt_enable(void);

/** Forbid and allow the current task's move to another CPU. */
PERFSIM_API int perfsim_migrate_disable(void);
PERFSIM_API int perfsim_migrate_enable(void);

/** Hold back softirqs, and run those that waited. */
PERFSIM_API int perfsim_bh_disable(void);
PERFSIM_API int perfsim_bh_enable(void);

/** Mask IRQs. It does not nest. Any context. @return 1 if they were masked already, or 0. */
PERFSIM_API int perfsim_irq_disable(void);

/** Unmask IRQs and run those that waited. @return 0, or -EINVAL ("unbalanced") in an IRQ or NMI. */
PERFSIM_API int perfsim_irq_enable(void);

/** Mark a reschedule as pending, or not. Records show it, and the next task switch clears it. */
PERFSIM_API int perfsim_set_need_resched(bool pending);

/** This CPU's clock in nanoseconds, or 0 on no CPU. Any context. */
PERFSIM_API uint64_t perfsim_now(void);

/**
 * Let @ns pass on this CPU alone. Its timers interrupt at their deadlines. Any context.
 *
 * @return 0, or the errors of perfsim_machine_advance().
 */
PERFSIM_API int perfsim_delay(uint64_t ns);

PERFSIM_END_DECLS

#endif
