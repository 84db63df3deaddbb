/*
 * The tick: it ends throttling, steers frequencies, and gives waiting groups their turn.
 * Linux: perf_event_task_tick() and perf_rotate_context().
 *
 * It runs only while an event needs it, so time that passes costs nothing otherwise.
 */
#include "src/kernel/events/tick.h"
#include "src/kernel/events/event.h"
#include "src/kernel/events/group_sched.h"
#include "src/kernel/events/overflow.h"

void tick_request(struct kernel_cpu *cpu)
{
	const uint64_t period = cpu->sim.machine->tick_ns;

	cpu->events.tick_is_due = true;
	if (!timer_is_running(&cpu->events.tick))
		timer_start(&cpu->sim, &cpu->events.tick,
			    (clock_now(&cpu->sim) / period + 1) * period);
}

static void steer_events(struct kernel_cpu *cpu, const struct event_context *context)
{
	struct perfsim_event *event;

	cds_list_for_each_entry(event, &context->events, context_node) {
		if (event->state != PERFSIM_EVENT_ACTIVE)
			continue;

		const bool was_throttled = event->is_throttled;

		event_unthrottle(event);
		if (event_uses_frequency(event)) {
			event_adjust_frequency_at_tick(event);
			tick_request(cpu);
		} else if (was_throttled) {
			PMU_CALL(event, start);
		}
	}
}

/* The group that goes to the back: the first that has had its turn, or else the first of all. */
static struct perfsim_event *group_to_rotate(const struct kernel_cpu *cpu,
					     const struct event_context *context, uint32_t pmu)
{
	struct perfsim_event *leader, *first = NULL;

	if (!context || !(context->crowded & pmu))
		return NULL;
	cds_list_for_each_entry(leader, &context->flexible, group_node) {
		if (leader->group_pmu->bit != pmu)
			continue;
		if (leader->state == PERFSIM_EVENT_ACTIVE)
			return leader;
		if (!first && (leader->hw.cpu == -1 || leader->hw.cpu == cpu->sim.number))
			first = leader;
	}
	return first;
}

static void send_to_back(struct perfsim_event *leader)
{
	if (!leader)
		return;
	list_remove(&leader->group_node);
	list_append(&leader->group_node, &leader->context->flexible);
	point(&leader->kernel->sim, "group.rotated", leader, leader->id, 0);
}

static void rotate(struct kernel_cpu *cpu, uint32_t pmu)
{
	struct perfsim_event *of_cpu = group_to_rotate(cpu, &cpu->events.context, pmu);
	struct perfsim_event *of_task = group_to_rotate(cpu, cpu->events.task_context, pmu);
	const enum priority from = cpu->events.context.crowded & pmu ? CPU_FLEXIBLE : TASK_FLEXIBLE;

	groups_out(cpu, from, pmu);
	send_to_back(of_cpu);
	send_to_back(of_task);
	groups_in(cpu, from, pmu);
}

static void tick(struct timer *timer)
{
	struct kernel_cpu *cpu = container_of(timer, struct kernel_cpu, events.tick);
	const struct event_context *task_context = cpu->events.task_context;

	cpu_events_stamp(cpu);
	point(cpu->sim.machine, "cpu.tick", NULL, cpu->events.now, 0);

	/* An idle CPU takes no ticks on Linux, but the timer that multiplexes goes on. */
	if (task_context) {
		cpu->events.tick_is_due = false;
		steer_events(cpu, &cpu->events.context);
		steer_events(cpu, task_context);
	}
	for (uint32_t crowded =
		     cpu->events.context.crowded | (task_context ? task_context->crowded : 0);
	     crowded; crowded &= crowded - 1)
		rotate(cpu, crowded & -crowded);
}

void tick_init(struct kernel_cpu *cpu)
{
	timer_init(&cpu->events.tick, tick);
}
