/*
 * An event lets go of its tracepoint. The last one takes down what the first one set up.
 * Linux: perf_trace_destroy() and perf_trace_event_unreg().
 */
#ifndef KERNEL_TRACE_RELEASE_H
#define KERNEL_TRACE_RELEASE_H

#include "sim/alloc.h"
#include "src/kernel/steps.h"

ALWAYS_INLINE int step_lock_registry(struct kernel *kernel)
{
	return mutex_lock(&kernel->sim, &kernel->registry.lock);
}

ALWAYS_INLINE void step_unlock_registry(struct kernel *kernel)
{
	mutex_unlock(&kernel->sim, &kernel->registry.lock);
}

/* A hit that found the probe before it was removed may still be using the lists and buffers. */
ALWAYS_INLINE void step_await_readers(struct kernel *kernel)
{
	rcu_synchronize(&kernel->sim);
}

ALWAYS_INLINE void release_tracepoint(const struct steps *steps, struct kernel *kernel,
				      struct trace_call *call)
{
	struct registry *registry = &kernel->registry;

	if (STEP(steps, lock_registry, kernel))
		return;

	const uint32_t users = --call->perf_users;

	point(&kernel->sim, "tracepoint.released", call, call->id, users);
	if (!users) {
		probe_detach(call, &call->perf_probe);
		point(&kernel->sim, "probe.removed", call, call->id, 1);
		STEP(steps, await_readers, kernel);
		point(&kernel->sim, "lists.freeing", call->lists, call->id, 0);
		sim_free(call->lists);
		if (!--registry->buffer_users) {
			point(&kernel->sim, "buffers.freeing", registry->buffers, 0, 0);
			sim_free(registry->buffers);
		}
	}
	STEP(steps, unlock_registry, kernel);
}

#endif
