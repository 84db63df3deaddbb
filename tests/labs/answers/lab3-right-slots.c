/*
 * Neither RCU nor a lock: a close spins until no hit is using its slot.
 */
#include "lab.h"
#include "lab3.h"

#include <stdatomic.h>

static struct event {
	atomic_bool is_taken;
	struct counter *_Atomic counter;
	atomic_int users;
} slots[8];

struct event *event_open(struct counter *counter)
{
	for (int i = 0;; i = (i + 1) % 8) {
		if (!atomic_exchange(&slots[i].is_taken, true)) {
			slots[i].counter = counter;
			return &slots[i];
		}
	}
}

void event_close(struct event *event)
{
	event->counter = NULL;
	while (event->users)
		cpu_relax();
	event->is_taken = false;
}

void tracepoint_hit(void)
{
	for (struct event *event = slots; event < slots + 8; event++) {
		if (!event->counter)
			continue;
		event->users++;

		struct counter *counter = event->counter;

		if (counter)
			counter_add(counter);
		event->users--;
	}
}
