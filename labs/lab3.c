/* Lab 3: closing an event under RCU. The task is in lab3.md. This is right for one task alone. */
#include "lab3.h"
#include "lab.h"

struct event {
	struct event *next;
	struct counter *counter;
};

static struct event *events;

struct event *event_open(struct counter *counter)
{
	struct event *event = kzalloc(sizeof(*event));

	/* TODO: what does a hit see after each of these steps? What about another open? */
	event->counter = counter;
	event->next = events;
	events = event;
	return event;
}

void event_close(struct event *event)
{
	struct event **link = &events;

	while (*link != event)
		link = &(*link)->next;
	*link = event->next;
	/* TODO: a hit on another CPU may have found the event already. */
	kfree(event);
}

void tracepoint_hit(void)
{
	/* TODO: how can a close know that this walk is going on? */
	for (struct event *event = events; event; event = event->next)
		counter_add(event->counter);
}
