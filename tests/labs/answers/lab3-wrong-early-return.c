/*
 * A hit that finds no event stays in its read section.
 * Expect: returns from tracepoint_hit() inside an RCU read section
 */
#include "lab.h"
#include "lab3.h"

struct event {
	struct event *next;
	struct counter *counter;
};

static struct event *events;
static struct mutex list;

struct event *event_open(struct counter *counter)
{
	struct event *event = kzalloc(sizeof(*event));

	event->counter = counter;
	mutex_lock(&list);
	event->next = events;
	rcu_assign_pointer(events, event);
	mutex_unlock(&list);
	return event;
}

void event_close(struct event *event)
{
	struct event **link = &events;

	mutex_lock(&list);
	while (*link != event)
		link = &(*link)->next;
	rcu_assign_pointer(*link, event->next);
	mutex_unlock(&list);
	synchronize_rcu();
	kfree(event);
}

void tracepoint_hit(void)
{
	rcu_read_lock();
	if (!rcu_dereference(events))
		return;
	for (struct event *event = rcu_dereference(events); event;
	     event = rcu_dereference(event->next))
		counter_add(event->counter);
	rcu_read_unlock();
}
