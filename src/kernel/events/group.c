/*
 * An event joins and leaves its group and context, and is switched on and off.
 * Linux: perf_install_in_context(), perf_remove_from_context(), perf_group_detach(),
 * __perf_event_enable() and __perf_event_disable().
 */
#include "src/kernel/events/group.h"
#include "src/kernel/events/event.h"
#include "src/kernel/events/group_sched.h"
#include "src/kernel/events/time.h"

static enum priority event_priority(const struct perfsim_event *event)
{
	if (event->leader->attr.pinned)
		return event->context->task ? TASK_PINNED : CPU_PINNED;
	return event->context->task ? TASK_FLEXIBLE : CPU_FLEXIBLE;
}

/* Start again from @event's priority, so that it takes counters from all that rank below it. */
static void reschedule_for(const struct perfsim_event *event)
{
	struct kernel_cpu *cpu = event->context->cpu;

	if (!cpu)
		return;
	groups_out(cpu, event_priority(event), event->group_pmu->bit);
	groups_in(cpu, event_priority(event), event->group_pmu->bit);
}

static void queue_group(struct perfsim_event *leader)
{
	struct event_context *context = leader->context;

	list_remove(&leader->group_node);
	list_append(&leader->group_node,
		    leader->attr.pinned ? &context->pinned : &context->flexible);
}

/* Linux installs a software group afresh when a counter joins it, undoing enable and disable. */
static void move_group(struct perfsim_event *leader, const struct pmu *pmu)
{
	group_sched_out(leader);
	for_each_member(member, leader) {
		member->group_pmu = pmu;
		event_set_state(member,
				member->attr.disabled ? PERFSIM_EVENT_OFF : PERFSIM_EVENT_INACTIVE);
	}
	queue_group(leader);
}

static void install_here(struct perfsim_event *event, void *unused UNUSED)
{
	struct event_context *context = event->context;
	struct perfsim_event *leader = event->leader;
	const bool moves_group = !event_is_software(event) && leader->group_pmu != event->pmu;

	if (event->cgroup) {
		context->cpu->events.cgroup_events++;
		stopwatch_set(&event->cgroup_watch, event_fits(event, context->cpu),
			      event_now(event));
	}
	event_start_time(event);
	if (moves_group)
		move_group(leader, event->pmu);
	if (leader == event) {
		queue_group(event);
	} else {
		event->group_pmu = leader->group_pmu;
		list_append(&event->sibling_node, &leader->siblings);
		leader->group_generation++;
	}
	list_append(&event->context_node, &context->events);
	event->is_attached = true;
	if (moves_group ||
	    (event->state == PERFSIM_EVENT_INACTIVE && leader->state >= PERFSIM_EVENT_INACTIVE))
		reschedule_for(event);
}

void event_install(struct perfsim_event *event)
{
	context_call(event, install_here, NULL);
}

static void become_leader(struct perfsim_event *event)
{
	event_set_state(event, event->state); /* settles its time under the old leader */
	event->leader->group_generation++;
	list_remove(&event->sibling_node);
	event->leader = event;
}

/* The siblings of a leader that leaves go on, each as a group of its own. */
static void leave_group(struct perfsim_event *event)
{
	if (event->leader != event)
		become_leader(event);
	for (struct perfsim_event *sibling; (sibling = group_next(event, event));) {
		become_leader(sibling);
		/* One that samples the leader's trace cannot, until it is enabled to do without. */
		if (sibling->attr.aux_sample_size && sibling->state > PERFSIM_EVENT_ERROR) {
			event_sched_out(sibling);
			event_set_state(sibling, PERFSIM_EVENT_ERROR);
		}
		if (sibling->is_attached)
			queue_group(sibling);
	}
}

struct removal_request {
	enum perfsim_event_state state;
	enum removal removal;
};

static void remove_here(struct perfsim_event *event, void *data)
{
	const struct removal_request *request = data;

	/* Only this event stops: siblings that are counting do not miss anything. */
	event_sched_out(event);
	if (request->removal == LEAVE_GROUP)
		leave_group(event);
	if (request->state < event->state)
		event_set_state(event, request->state);
	if (event->is_attached && event->cgroup)
		event->context->cpu->events.cgroup_events--;
	list_remove(&event->group_node);
	list_remove(&event->context_node);
	event->is_attached = false;
}

void event_remove(struct perfsim_event *event, enum perfsim_event_state state, enum removal removal)
{
	context_call(event, remove_here, &(struct removal_request){ state, removal });
}

static void enable_here(struct perfsim_event *event, void *unused UNUSED)
{
	const struct kernel_cpu *cpu = event->context->cpu;

	if (!event->is_attached || event->state >= PERFSIM_EVENT_INACTIVE)
		return;
	event_set_state(event, PERFSIM_EVENT_INACTIVE);
	if (cpu && event_fits(event, cpu) &&
	    (event->leader == event || event->leader->state == PERFSIM_EVENT_ACTIVE))
		reschedule_for(event);
}

void event_enable(struct perfsim_event *event)
{
	context_call(event, enable_here, NULL);
}

void event_disable_here(struct perfsim_event *event, void *unused UNUSED)
{
	if (event->state < PERFSIM_EVENT_INACTIVE)
		return;
	if (event->leader == event)
		group_sched_out(event);
	else
		event_sched_out(event);
	event_set_state(event, PERFSIM_EVENT_OFF);
}

void event_disable(struct perfsim_event *event)
{
	context_call(event, event_disable_here, NULL);
}
