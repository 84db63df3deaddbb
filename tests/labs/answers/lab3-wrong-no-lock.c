/*
 * RCU keeps a writer from readers, but not from another writer.
 * Expect: Two CPUs each open an event
 */
#include "lab.h"
#include "lab3.h"

struct event {
	struct event *next;
	struct counter *counter;
};

static struct event *events;

struct event *event_open(struct counter *counter)
{
	struct event *event = kzalloc(sizeof(*event));

	event->counter = counter;
	event->next = events;
	rcu_assign_pointer(events, event);
	return event;
}

void event_close(struct event *event)
{
	struct event **link = &events;

	while (*link != event)
		link = &(*link)->next;
	rcu_assign_pointer(*link, event->next);
	synchronize_rcu();
	kfree(event);
}

void tracepoint_hit(void)
{
	rcu_read_lock();
	for (struct event *event = rcu_dereference(events); event;
	     event = rcu_dereference(event->next))
		counter_add(event->counter);
	rcu_read_unlock();
}
