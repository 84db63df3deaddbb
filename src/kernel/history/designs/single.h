/*
 * A tracepoint with exactly one event points straight at it; any other goes to the hash table.
 * Linux: the event argument that perf_tp_event() had in May 2010.
 */
#ifndef KERNEL_HISTORY_DESIGNS_SINGLE_H
#define KERNEL_HISTORY_DESIGNS_SINGLE_H

#include "src/kernel/history/designs/hash.h"

/* A second event clears the shortcut, and it stays off until all of them have closed. */
static inline void single_acquiring(struct trace_call *call, struct perfsim_event *event)
{
	store_release(call->only_event, call->perf_users ? NULL : event);
}

static inline struct perfsim_event *single_first(const struct steps *steps, struct kernel_cpu *cpu,
						 struct source source)
{
	struct perfsim_event *only = source.call ? load_acquire(source.call->only_event) : NULL;

	if (!only)
		return hash_first(steps, cpu, source);
	/* The change as posted has no such test, so it counts every task's and CPU's hits. */
	return READ_ONCE(only->on_cpu) == cpu->sim.number && READ_ONCE(only->listed_at) ? only
											: NULL;
}

static inline struct perfsim_event *single_next(const struct steps *steps, struct kernel_cpu *cpu,
						struct source source,
						const struct perfsim_event *event)
{
	if (source.call && READ_ONCE(source.call->only_event))
		return NULL;
	return hash_next(steps, cpu, source, event);
}

#endif
