/*
 * An event joins and leaves its group and context, and is switched on and off.
 * Linux: perf_install_in_context(), perf_remove_from_context(), perf_group_detach(),
 * __perf_event_enable() and __perf_event_disable().
 */
#include "src/kernel/events/group.h"
#include "sim/linux.h"
#include "src/kernel/events/event.h"
#include "src/kernel/events/group_sched.h"
#include "src/kernel/events/sideband.h"
#include "src/kernel/events/time.h"
#include "src/kernel/events/trade.h"

static enum priority event_priority(const struct perfsim_event *event)
{
	if (event->leader->attr.pinned)
		return event->context->task ? TASK_PINNED : CPU_PINNED;
	return event->context->task ? TASK_FLEXIBLE : CPU_FLEXIBLE;
}

/* Start again from @event's priority, so that it takes counters from all that rank below it. */
static void reschedule_for(struct perfsim_event *event)
{
	struct kernel_cpu *cpu = event->context->cpu;

	if (!cpu)
		return;
	if (event_slip_in(cpu, event)) {
		groups_commit(cpu);
		return;
	}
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

/* Linux spares itself the work only for an event that is off, in a context that is in use. */
static void reschedule_after_install(struct perfsim_event *event, bool is_first)
{
	const enum perfsim_event_state of_leader = event->leader->state;
	const enum perfsim_event_state state =
		of_leader <= PERFSIM_EVENT_OFF ? of_leader : event->state;

	if (event->cgroup
		    ? event->state <= PERFSIM_EVENT_OFF || event_fits(event, event->context->cpu)
		    : is_first || state != PERFSIM_EVENT_OFF)
		reschedule_for(event);
}

static bool is_only_group(const struct perfsim_event *leader)
{
	struct perfsim_event *event;

	cds_list_for_each_entry(event, &leader->context->events, context_node)
		if (event->leader != leader)
			return false;
	return true;
}

/*
 * Before a counter joins a software group, Linux takes the group out and installs it afresh, leader
 * last. That undoes enable and disable.
 */
static void move_group(struct perfsim_event *leader, const struct pmu *pmu)
{
	const bool empties_context = is_only_group(leader),
		   has_siblings = group_next(leader, leader);

	group_sched_out(leader);
	list_remove(&leader->group_node);
	context_use_pmu(leader->kernel, leader->context, pmu);
	for_each_member(member, leader) {
		member->group_pmu = pmu;
		event_set_state(member,
				member->attr.disabled ? PERFSIM_EVENT_OFF : PERFSIM_EVENT_INACTIVE);
	}
	if (empties_context && has_siblings)
		reschedule_for(leader);
	queue_group(leader);
	reschedule_after_install(leader, empties_context && !has_siblings);
}

static void install_here(struct perfsim_event *event, void *unused UNUSED)
{
	struct event_context *context = event->context;
	struct perfsim_event *leader = event->leader;
	const bool is_first = list_is_empty(&context->events);

	if (event->cgroup) {
		context->cpu->events.cgroup_events++;
		stopwatch_set(&event->cgroup_watch, event_fits(event, context->cpu),
			      event_now(event));
	}
	event_start_time(event);
	if (!event_is_software(event) && leader->group_pmu != event->pmu)
		move_group(leader, event->pmu);
	if (leader == event) {
		event->is_software_group = event_is_software(event);
		queue_group(event);
	} else {
		/*
		 * In a software group each member keeps its own PMU, and only that is rescheduled
		 * for it. So one that is not the leader's starts only when the group next does.
		 */
		if (!(leader->group_pmu->ops.flags & PERFSIM_PMU_SOFTWARE))
			event->group_pmu = leader->group_pmu;
		leader->is_software_group &= event_is_software(event);
		list_append(&event->sibling_node, &leader->siblings);
		leader->sibling_count++;
		leader->group_generation++;
		leader->old_members = 0;
	}
	context_use_pmu(event->kernel, context, event->group_pmu);
	list_append(&event->context_node, &context->events);
	if (sideband_is_wanted(event))
		list_append(&event->sideband_node, &context->sideband);
	context->event_count++;
	event->is_attached = true;
	reschedule_after_install(event, is_first);
}

void event_install(struct perfsim_event *event)
{
	context_call(event, install_here, NULL);
}

static void become_leader(struct perfsim_event *event)
{
	event->leader->sibling_count--;
	list_remove(&event->sibling_node);
	event->is_software_group = event->leader->is_software_group;
	event->leader = event;
}

/*
 * The siblings of a leader that leaves go on, each as a group of its own. If that leader was
 * disabled, they wait for the next rescheduling, and the time that it held them back since they
 * were last read now counts as enabled.
 */
static void leave_group(struct perfsim_event *event)
{
	if (event->leader != event) {
		event->leader->group_generation++;
		become_leader(event);
	}

	const uint32_t members =
		event->kernel->sim.version->keeps_old_read_size ? 1 + event->sibling_count : 0;

	for (struct perfsim_event *sibling; (sibling = group_next(event, event));) {
		become_leader(sibling);
		sibling->old_members = members;
		/* One that samples the leader's trace cannot, until it is enabled to do without. */
		if (sibling->attr.aux_sample_size && sibling->state > PERFSIM_EVENT_ERROR) {
			event_sched_out(sibling);
			event_set_state(sibling, PERFSIM_EVENT_ERROR);
		}
		if (sibling->is_attached)
			queue_group(sibling);
	}
}

/* With its last event of a PMU, a context forgets that the PMU was crowded. */
static void forget_if_unused(struct event_context *context, const struct pmu *pmu)
{
	struct perfsim_event *event;

	if (pmu->ops.flags & PERFSIM_PMU_SOFTWARE)
		return;
	cds_list_for_each_entry(event, &context->events, context_node)
		if (event->group_pmu == pmu)
			return;
	context->crowded &= ~pmu->bit;
	context->offered &= ~pmu->bit;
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
	if (request->state < event->state)
		event_set_state(event, request->state);
	if (request->removal == LEAVE_GROUP)
		leave_group(event);
	if (event->is_attached)
		context_note_removal(event->context);
	if (event->is_attached && event->cgroup)
		event->context->cpu->events.cgroup_events--;
	list_remove(&event->group_node);
	list_remove(&event->context_node);
	list_remove(&event->sideband_node);
	event->context->event_count -= event->is_attached;
	event->is_attached = false;
	forget_if_unused(event->context, event->group_pmu);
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
