/*
 * An event's signals, as real ones.
 */
#ifndef INTERCEPT_SIGNALS_H
#define INTERCEPT_SIGNALS_H

#include <perfsim/event.h>

/* For perfsim_event_on_signal(), with the event's struct file as its data. */
perfsim_signal_fn signals_queue;

/* Send those that this thread has queued. It keeps errno. */
void signals_deliver(void);

#endif
