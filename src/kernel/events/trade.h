/*
 * Tasks whose contexts are copies of each other trade them at a switch, and no event stops.
 */
#ifndef KERNEL_EVENTS_TRADE_H
#define KERNEL_EVENTS_TRADE_H

#include "src/kernel/events/kernel.h"

/* These two need the events lock. */

/* @copy has inherited every event of @original, which is the current task's. */
void context_mark_copy(struct kernel *kernel, struct event_context *copy,
		       struct event_context *original);
/* Returns the context of @task, which stays that task's until it next forks. */
struct event_context *context_set_apart(struct kernel_task *task);

/* @context has lost an event. This runs where it belongs. */
static inline void context_note_removal(struct event_context *context)
{
	if (!context->is_copy)
		WRITE_ONCE(context->lineage, 0);
}

/* Returns whether the current task and @next have traded. Interrupts are masked. */
bool context_trade(struct kernel_cpu *cpu, struct kernel_task *next);

#endif
