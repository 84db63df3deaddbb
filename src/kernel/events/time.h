/*
 * An event's state and its two times. These run where the event's context belongs.
 */
#ifndef KERNEL_EVENTS_TIME_H
#define KERNEL_EVENTS_TIME_H

#include "src/kernel/events/event.h"

struct event_times {
	uint64_t enabled, running;
};

void event_set_state(struct perfsim_event *event, enum perfsim_event_state state);
/* Bring its totals up to date. */
void event_update_time(struct perfsim_event *event);
/* Start counting the time of an event that has just joined its context. */
void event_start_time(struct perfsim_event *event);
/* Its times at @now on its CPU's clock. Any context. */
struct event_times event_times(const struct perfsim_event *event, uint64_t now);
/* The time of the operation in progress. */
uint64_t event_now(const struct perfsim_event *event);

#endif
