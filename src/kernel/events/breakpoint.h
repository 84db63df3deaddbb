/*
 * Breakpoint events: PERF_TYPE_BREAKPOINT.
 */
#ifndef KERNEL_EVENTS_BREAKPOINT_H
#define KERNEL_EVENTS_BREAKPOINT_H

#include "src/kernel/events/event.h"

extern const struct perfsim_pmu breakpoint_pmu;

/* PERF_EVENT_IOC_MODIFY_ATTRIBUTES, for @event and its children. Returns 0 or an errno. */
int breakpoint_modify(struct perfsim_event *event, const union event_attr *wanted);

#endif
