/*
 * Interrupts: work that waits on a CPU until its context is allowed there.
 * Linux: kernel/irq_work.c, kernel/softirq.c and the NMI latch.
 */
#ifndef SIM_IRQ_H
#define SIM_IRQ_H

#include "sim/compiler.h"

#include <perfsim/cpu.h>

#define CONTEXT_COUNT 4

struct cpu;

/* The bits of cpu->pending. They record what is pending; a signal only makes the owner test them.
 */
enum pending {
	PENDING_CALL = 1 << 0,
	PENDING_SOFTIRQ = 1 << PERFSIM_SOFTIRQ,
	PENDING_HARDIRQ = 1 << PERFSIM_HARDIRQ,
	PENDING_NMI = 1 << PERFSIM_NMI,
	PENDING_RESUME = 1 << CONTEXT_COUNT,
	PENDING_FENCE = PENDING_RESUME << 1, /* never cleared: see fence_owner() in call.c */
};

struct irq_work {
	perfsim_handler_fn *handler;
	void *data;
	struct irq_work *next;
	uint32_t state;	   /* queued, and how many CPUs are running it */
	bool newest_first; /* as on Linux's list of irq_work; other handlers wait their turn */
};

struct irq_queues {
	struct irq_work *newest[CONTEXT_COUNT];
	struct irq_work spare[PERFSIM_MAX_WAITING_HANDLERS]; /* for handlers that bring none */
};

/* What the layer above does at interrupts, on a machine that traces them. */
struct irq_tracer {
	/* Call @handler, in the context that @cpu has entered for it. */
	void (*handle)(struct cpu *cpu, perfsim_handler_fn *handler, void *data);
	void (*softirq_raised)(struct cpu *cpu);
};

/**
 * Queue @work for @context on @cpu. Any thread and context. It runs when that CPU next polls with
 * the context allowed.
 *
 * @return false if it was queued already, in which case it will run only once.
 */
bool irq_work_queue(struct cpu *cpu, enum perfsim_context context, struct irq_work *work);

/* Wait until @work is neither queued nor running. */
void irq_work_sync(const struct irq_work *work);

/* perfsim_interrupt(), for a caller that is already using @cpu. */
int irq_raise(struct cpu *cpu, enum perfsim_context context, perfsim_handler_fn *handler,
	      void *data);

/* Enter @context, which the CPU must allow, run @handler, and return to the context before. */
void irq_run(struct cpu *cpu, enum perfsim_context context, perfsim_handler_fn *handler,
	     void *data);

/* The slow half of cpu_poll(). */
void irq_deliver(struct cpu *cpu) COLD;

#endif
