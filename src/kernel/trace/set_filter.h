/*
 * Giving a tracepoint event its filter. Linux: ftrace_profile_set_filter().
 */
#ifndef KERNEL_TRACE_SET_FILTER_H
#define KERNEL_TRACE_SET_FILTER_H

#include "src/kernel/events/event.h"
#include "src/kernel/steps.h"

/* Under the registry's lock. Returns 0, -EEXIST, or an error of perfsim_filter_compile(). */
int tracepoint_compile_filter(struct perfsim_event *event, const char *text);

ALWAYS_INLINE void step_refuse_filter(struct kernel *kernel)
{
	mutex_unlock(&kernel->sim, &kernel->registry.lock);
}

ALWAYS_INLINE int set_tracepoint_filter(const struct steps *steps, struct perfsim_event *event,
					const char *text)
{
	struct kernel *kernel = event->kernel;
	int error = mutex_lock(&kernel->sim, &kernel->registry.lock);

	if (error)
		return error;
	error = tracepoint_compile_filter(event, text);
	if (error)
		STEP(steps, refuse_filter, kernel);
	else
		mutex_unlock(&kernel->sim, &kernel->registry.lock);
	return error;
}

#endif
