/*
 * An event's count and times in the first page of its ring.
 */
#ifndef KERNEL_EVENTS_PAGE_H
#define KERNEL_EVENTS_PAGE_H

#include "src/kernel/events/event.h"

/* It runs where the event's context belongs. */
void event_write_page(struct perfsim_event *event, uint64_t now);

#endif
