/* Lab 3: what you write, and what it calls. The check uses its own copy of this file. */
#ifndef LAB3_H
#define LAB3_H

struct counter; /* the opener's */
struct event;	/* yours */

/* Have each hit from now on add to @counter. Returns a handle for event_close(), and not NULL. */
struct event *event_open(struct counter *counter);

void event_close(struct event *event);

void tracepoint_hit(void);

/* This one is given. Any context. */
void counter_add(struct counter *counter);

#endif
