/*
 * The tracepoint PMU: perf events on tracepoints.
 */
#ifndef KERNEL_TRACE_PERF_H
#define KERNEL_TRACE_PERF_H

#include "src/kernel/trace/registry.h"

extern const struct perfsim_pmu tracepoint_pmu;
extern const struct perf_hooks default_perf_hooks;

#endif
