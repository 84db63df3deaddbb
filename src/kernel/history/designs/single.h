/*
 * A tracepoint with exactly one event points straight at it; any other goes to the hash table.
 * Linux: the event argument that perf_tp_event() had in May 2010.
 */
#ifndef KERNEL_HISTORY_DESIGNS_SINGLE_H
#define KERNEL_HISTORY_DESIGNS_SINGLE_H

#include "src/kernel/history/designs/hash.h"
#include "src/kernel/trace/registry.h"

/* A second event clears the shortcut, and it stays off until all of them have closed. */
static inline void single_acquiring(struct trace_call *call, struct perfsim_event *event)
{
	store_release(call->path_data, call->perf_users ? NULL : event);
}

ALWAYS_INLINE struct perfsim_event *only_event(struct source source)
{
	const struct trace_call *call = source.data;

	return call ? load_acquire(call->path_data) : NULL;
}

static inline struct perfsim_event *single_first(const struct variant *variant,
						 struct kernel_cpu *cpu, struct source source)
{
	struct perfsim_event *only = only_event(source);

	if (!only)
		return hash_first(variant, cpu, source);
	/* The change as posted has no such test, so it counts every task's and CPU's hits. */
	return READ_ONCE(only->on_cpu) == cpu->sim.number && READ_ONCE(only->listed_at) ? only
											: NULL;
}

static inline struct perfsim_event *single_next(const struct variant *variant,
						struct kernel_cpu *cpu, struct source source,
						const struct perfsim_event *event)
{
	if (only_event(source))
		return NULL;
	return hash_next(variant, cpu, source, event);
}

#endif
