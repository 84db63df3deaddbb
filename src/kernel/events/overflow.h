/*
 * What an overflow does besides its sample. These run on the event's CPU, with interrupts masked.
 */
#ifndef KERNEL_EVENTS_OVERFLOW_H
#define KERNEL_EVENTS_OVERFLOW_H

#include "src/kernel/events/event.h"

/* Returns whether the event must stop. In a read section. */
bool event_overflow(struct perfsim_event *event, const struct perfsim_overflow *overflow,
		    bool may_throttle);
void event_unthrottle(struct perfsim_event *event);
void event_adjust_frequency_at_tick(struct perfsim_event *event);

#endif
