/*
 * The tracepoint PMU: perf events on tracepoints.
 */
#ifndef KERNEL_TRACE_PERF_H
#define KERNEL_TRACE_PERF_H

#include "src/kernel/trace/registry.h"

extern const struct perfsim_pmu tracepoint_pmu;
extern const struct perf_hooks default_perf_hooks;

/* Under the registry's lock: make @event one of the users of @call. Returns 0 or an errno. */
int tracepoint_acquire(struct perfsim_event *event, struct trace_call *call);

/* A hit that @event has counted, and whose sample may not be due. @frame is as in struct hit. */
void tracepoint_overflow(struct perfsim_event *event, const void *record, uint32_t size,
			 uint64_t count, const struct perfsim_frame *frame);

/* Count a hit of @call, whose @record is built, for the events of a @target that is not running. */
void tracepoint_count_for(const struct perfsim_task *target, const struct trace_call *call,
			  const void *record, uint32_t size, uint64_t count);

#endif
