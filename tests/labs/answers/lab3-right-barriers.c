/*
 * A spinlock, a write barrier, and a hit that reads ahead.
 */
#include "lab.h"
#include "lab3.h"

struct event {
	struct event *next;
	struct counter *counter;
};

static struct event *events;
static struct spinlock list;

struct event *event_open(struct counter *counter)
{
	struct event *event = kzalloc(sizeof(*event));

	event->counter = counter;
	spin_lock(&list);
	event->next = events;
	smp_wmb();
	WRITE_ONCE(events, event);
	spin_unlock(&list);
	return event;
}

void event_close(struct event *event)
{
	struct event **link = &events;

	spin_lock(&list);
	while (*link != event)
		link = &(*link)->next;
	WRITE_ONCE(*link, event->next);
	spin_unlock(&list);
	synchronize_rcu();
	kfree(event);
}

void tracepoint_hit(void)
{
	rcu_read_lock();
	for (struct event *event = READ_ONCE(events), *next; event; event = next) {
		next = READ_ONCE(event->next);
		counter_add(event->counter);
	}
	rcu_read_unlock();
}
