/*
 * An event's state, and the time that it has spent enabled and running.
 * Linux: perf_event_set_state() and __perf_update_times().
 *
 * The times are kept as of a stamp on the stopwatch of the event's context, or of its cgroup,
 * and brought up to date only when the state changes.
 */
#include "src/kernel/events/time.h"
#include "src/kernel/events/event.h"

static uint64_t watch_time(const struct perfsim_event *event, uint64_t now)
{
	return stopwatch_read(event->cgroup ? &event->cgroup_watch : &event->context->watch, now);
}

uint64_t event_now(const struct perfsim_event *event)
{
	const struct kernel_cpu *cpu = event->context->cpu;

	return cpu ? cpu->events.now : 0; /* with no CPU, the stopwatch stands still anyway */
}

struct event_times event_times(const struct perfsim_event *event, uint64_t now)
{
	/* A sibling is no more enabled than its leader. */
	const enum perfsim_event_state state =
		event->leader->state <= PERFSIM_EVENT_OFF ? event->leader->state : event->state;
	const uint64_t passed = watch_time(event, now) - event->time_stamp;

	return (struct event_times){
		.enabled = event->time_enabled + (state >= PERFSIM_EVENT_INACTIVE ? passed : 0),
		.running = event->time_running + (state == PERFSIM_EVENT_ACTIVE ? passed : 0),
	};
}

void event_start_time(struct perfsim_event *event)
{
	event->time_stamp = watch_time(event, event_now(event));
}

void event_update_time(struct perfsim_event *event)
{
	const struct event_times times = event_times(event, event_now(event));

	event->time_enabled = times.enabled;
	event->time_running = times.running;
	event_start_time(event);
}

void event_set_state(struct perfsim_event *event, enum perfsim_event_state state)
{
	const bool was_enabled = event->state >= PERFSIM_EVENT_INACTIVE;

	if (event->leader == event && was_enabled != (state >= PERFSIM_EVENT_INACTIVE)) {
		for_each_member(member, event)
			event_update_time(member);
	} else {
		event_update_time(event);
	}
	WRITE_ONCE(event->state, state);
	point(&event->kernel->sim, "event.state", event, event->id, (uint64_t)state);
}
