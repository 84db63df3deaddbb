/*
 * Which ring an event writes to. These need the events lock.
 */
#ifndef KERNEL_EVENTS_MMAP_H
#define KERNEL_EVENTS_MMAP_H

#include "src/kernel/events/event.h"

int event_set_output(struct perfsim_event *event, struct perfsim_event *output);
void event_unmap(struct perfsim_event *event);

#endif
