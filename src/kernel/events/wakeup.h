/*
 * Waking readers and sending signals, from deferred work.
 */
#ifndef KERNEL_EVENTS_WAKEUP_H
#define KERNEL_EVENTS_WAKEUP_H

#include "src/kernel/events/event.h"

/* Have the event's deferred work run on this CPU. Any context. */
void event_queue_work(struct perfsim_event *event);
void event_run_work(void *data);
/* A writer found that the reader of @ring is due a wakeup. Any context. */
void event_wake_reader(struct perfsim_event *event, struct ring *ring) COLD;
/* Attach @event to @ring in place of its own. NULL detaches it. It needs the events lock. */
void event_attach_ring(struct perfsim_event *event, struct ring *ring);
/* Wake whoever polls @event, which has lost a task. It needs the events lock. */
void event_wake_hung_up(struct perfsim_event *event);
/*
 * Tell @on_ready, now and from any context later, whether poll would have something to say. It can
 * be told yes after another event has used up the wakeup. May sleep. Returns 0 or an errno.
 */
int event_on_ready(struct perfsim_event *event, void (*on_ready)(void *data, bool is_ready),
		   void *data);
/* Whether its signal handler hears of SIGIO, as it does when it is set, or only of SIGTRAP. */
static inline void event_set_async(struct perfsim_event *event, bool is_async)
{
	WRITE_ONCE(event->is_async, is_async);
}

/* One look, as part of a wait that the host does. No error is injected into it. May sleep. */
int event_poll_now(struct perfsim_event *event);
void event_close_fd(struct perfsim_event *event);

#endif
