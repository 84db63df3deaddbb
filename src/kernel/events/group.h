/*
 * An event joins and leaves its group and context, and is switched on and off. Each may sleep.
 */
#ifndef KERNEL_EVENTS_GROUP_H
#define KERNEL_EVENTS_GROUP_H

#include "src/kernel/events/event.h"

enum removal {
	KEEP_GROUP,
	LEAVE_GROUP,
};

void event_install(struct perfsim_event *event);
void event_remove(struct perfsim_event *event, enum perfsim_event_state state,
		  enum removal removal);
void event_enable(struct perfsim_event *event);
void event_disable(struct perfsim_event *event);
/* The same, for a caller that the context belongs to. */
void event_disable_here(struct perfsim_event *event, void *unused);

#endif
