/*
 * Giving counters to groups, in order of priority, and taking them back.
 * Linux: ctx_sched_in(), merge_sched_in(), group_sched_in() and their opposites.
 */
#include "src/kernel/events/group_sched.h"
#include "src/kernel/events/aux.h"
#include "src/kernel/events/overflow.h"
#include "src/kernel/events/page.h"
#include "src/kernel/events/probe_types.h"
#include "src/kernel/events/tick.h"
#include "src/kernel/events/time.h"

#define MANY_EVENTS 128

bool event_fits(const struct perfsim_event *event, const struct kernel_cpu *cpu)
{
	return (event->hw.cpu == -1 || event->hw.cpu == cpu->sim.number) &&
	       (!event->cgroup || cgroup_contains(event->cgroup, cpu->events.cgroup));
}

static uint32_t *counters_held(struct kernel_cpu *cpu, const struct perfsim_event *event)
{
	return &cpu->events.counters_held[__builtin_ctz(event->group_pmu->bit)];
}

static bool event_sched_in(struct kernel_cpu *cpu, struct perfsim_event *event)
{
	if (event->state <= PERFSIM_EVENT_OFF)
		return true;
	WRITE_ONCE(event->on_cpu, cpu->sim.number);
	event->tally = event_tally(event, cpu->sim.number);
	event_set_state(event, PERFSIM_EVENT_ACTIVE);
	/* It may have missed the tick that would have done this. */
	event_unthrottle(event);
	if (event->pmu->ops.flags & PERFSIM_PMU_ITRACE)
		aux_log_start(event);

	if (event->pmu->ops.add(event)) {
		aux_stop(event);
		event_set_state(event, PERFSIM_EVENT_INACTIVE);
		WRITE_ONCE(event->on_cpu, -1);
		return false;
	}
	if (event->commit)
		cpu->events.commit = event->commit;
	else if (!type_is_tracing(event->attr.type)) /* whose page Linux leaves alone here */
		event_write_page(event, cpu->events.now);
	*counters_held(cpu, event) += !event_is_software(event);
	if (event->attr.exclusive)
		cpu->events.exclusive |= event->group_pmu->bit;
	if (event_uses_frequency(event))
		tick_request(cpu);
	return true;
}

void event_sched_out(struct perfsim_event *event)
{
	if (event->state != PERFSIM_EVENT_ACTIVE)
		return;
	event->pmu->ops.del(event);
	aux_stop(event);
	WRITE_ONCE(event->on_cpu, -1);
	/* An event that has reached its limit may leave before its deferred work runs. */
	event_set_state(event, event->must_disable ? PERFSIM_EVENT_OFF : PERFSIM_EVENT_INACTIVE);
	event->must_disable = false;

	struct kernel_cpu *cpu = this_cpu();

	*counters_held(cpu, event) -= !event_is_software(event);
	if (event->attr.exclusive || !*counters_held(cpu, event))
		cpu->events.exclusive &= ~event->group_pmu->bit;
}

void group_sched_out(struct perfsim_event *leader)
{
	if (leader->state == PERFSIM_EVENT_ACTIVE)
		for_each_member(member, leader)
			event_sched_out(member);
}

/* A group gets counters for all of its enabled members, or for none. */
static bool group_sched_in(struct kernel_cpu *cpu, struct perfsim_event *leader)
{
	for_each_member(member, leader) {
		if (!event_sched_in(cpu, member)) {
			group_sched_out(leader);
			return false;
		}
	}
	return true;
}

static bool belongs_here(const struct perfsim_event *leader, const struct kernel_cpu *cpu)
{
	const struct perfsim_pmu *ops = &leader->group_pmu->ops;

	return event_fits(leader, cpu) && (!ops->covers || ops->covers(cpu->sim.number, ops->data));
}

static bool is_gated(const struct event_context *context)
{
	return context->task && context->task->gated;
}

static void turn_away(struct kernel_cpu *cpu, struct perfsim_event *leader)
{
	point(cpu->sim.machine, "group.refused", leader, leader->id, leader->attr.pinned);
	if (leader->attr.pinned) {
		event_set_state(leader, PERFSIM_EVENT_ERROR);
		return;
	}
	leader->context->crowded |= leader->group_pmu->bit;
	tick_request(cpu);

	/* A reader of the page scales by its times. Linux looks no further if the leader has none.
	 */
	if (READ_ONCE(leader->mappings))
		for_each_member(member, leader)
			if (READ_ONCE(member->mappings))
				event_write_page(member, cpu->events.now);
}

static void list_in(struct kernel_cpu *cpu, const struct cds_list_head *groups,
		    const struct pmu *pmu)
{
	/* Once the PMU has turned a group away, later ones wait too: none may jump the queue. */
	bool is_full = false, is_in_use = false;
	struct perfsim_event *leader;

	cds_list_for_each_entry(leader, groups, group_node) {
		if (leader->group_pmu != pmu || !belongs_here(leader, cpu))
			continue;
		leader->context->offered |= pmu->bit;
		if (leader->state != PERFSIM_EVENT_INACTIVE)
			continue;

		const bool is_closed = is_full || (cpu->events.exclusive & pmu->bit) ||
				       (leader->attr.exclusive && is_in_use);

		if ((leader->is_software_group || !is_closed) && group_sched_in(cpu, leader)) {
			is_in_use = true;
		} else {
			is_full = true;
			turn_away(cpu, leader);
		}
	}
}

static bool has_many_events(const struct cpu_events *events)
{
	const struct event_context *of_task = events->task_context;

	return events->context.event_count + (of_task ? of_task->event_count : 0) > MANY_EVENTS;
}

bool event_slip_in(struct kernel_cpu *cpu, struct perfsim_event *event)
{
	struct perfsim_event *leader = event->leader;
	struct event_context *context = event->context;
	const uint32_t pmu = leader->group_pmu->bit;

	if (!has_many_events(&cpu->events))
		return false;
	if (is_gated(context) || !belongs_here(leader, cpu) ||
	    event->group_pmu != leader->group_pmu)
		return true;
	context->offered |= pmu;
	if (leader->state == PERFSIM_EVENT_ACTIVE)
		return event->state == PERFSIM_EVENT_ACTIVE || event_sched_in(cpu, event);
	if (leader->state != PERFSIM_EVENT_INACTIVE)
		return true;
	if (leader->is_software_group)
		return group_sched_in(cpu, leader);
	if (!leader->attr.pinned && (context->crowded & pmu)) {
		turn_away(cpu, leader);
		return true;
	}
	return !leader->attr.exclusive && !(cpu->events.exclusive & pmu) &&
	       group_sched_in(cpu, leader);
}

/* NULL for the task's on an idle CPU. */
static struct event_context *context_at(struct kernel_cpu *cpu, enum priority priority)
{
	struct event_context *const of_task = cpu->events.task_context;

	return priority == TASK_PINNED || priority == TASK_FLEXIBLE ? of_task
								    : &cpu->events.context;
}

static struct cds_list_head *groups_at(struct event_context *context, enum priority priority)
{
	return priority < CPU_FLEXIBLE ? &context->pinned : &context->flexible;
}

void priority_in(struct kernel_cpu *cpu, enum priority priority, uint32_t pmus)
{
	struct event_context *context = context_at(cpu, priority);

	if (!context || is_gated(context))
		return;
	for (size_t i = 0; i < context->pmu_count; i++)
		if (pmus & 1U << context->pmus[i])
			list_in(cpu, groups_at(context, priority),
				kernel_of(cpu->sim.machine)->pmus.all[context->pmus[i]]);
}

void priority_out(struct kernel_cpu *cpu, enum priority priority, uint32_t pmus)
{
	struct event_context *context = context_at(cpu, priority);
	struct perfsim_event *leader;

	if (!context)
		return;
	cds_list_for_each_entry(leader, groups_at(context, priority), group_node)
		if (pmus & leader->group_pmu->bit)
			group_sched_out(leader);
	if (priority >= CPU_FLEXIBLE)
		context->crowded &= ~pmus;
}

/* Linux: perf_pmu_enable(). */
void groups_commit(struct kernel_cpu *cpu)
{
	if (cpu->events.commit)
		cpu->events.commit();
	cpu->events.commit = NULL;
}

void groups_in(struct kernel_cpu *cpu, enum priority from, uint32_t pmus)
{
	for (enum priority priority = from; priority <= TASK_FLEXIBLE; priority++)
		priority_in(cpu, priority, pmus);
	groups_commit(cpu);
}

void groups_out(struct kernel_cpu *cpu, enum priority from, uint32_t pmus)
{
	for (enum priority priority = from; priority <= TASK_FLEXIBLE; priority++)
		priority_out(cpu, priority, pmus);
}
