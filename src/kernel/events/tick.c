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

static uint32_t pmus_with_frequencies(const struct event_context *context)
{
	struct perfsim_event *event;
	uint32_t pmus = 0;

	cds_list_for_each_entry(event, &context->events, context_node)
		if (event->state == PERFSIM_EVENT_ACTIVE && event_uses_frequency(event))
			pmus |= event->group_pmu->bit;
	return pmus;
}

static void steer_leaders(const struct cds_list_head *groups, uint32_t pmus)
{
	struct perfsim_event *leader;

	cds_list_for_each_entry(leader, groups, group_node) {
		if (leader->state != PERFSIM_EVENT_ACTIVE || !(leader->group_pmu->bit & pmus))
			continue;

		const bool was_throttled = leader->is_throttled;

		event_unthrottle(leader);
		if (event_uses_frequency(leader))
			event_adjust_frequency_at_tick(leader);
		else if (was_throttled)
			PMU_CALL(leader, start);
	}
}

/*
 * Linux 6.12 looks only at leaders. So a sibling stays throttled until its group is scheduled
 * again, and only its own overflows steer its frequency.
 */
static void steer_context(struct kernel_cpu *cpu, const struct event_context *context,
			  bool has_throttled)
{
	const uint32_t steered = pmus_with_frequencies(context);

	steer_leaders(&context->pinned, has_throttled ? ALL_PMUS : steered);
	steer_leaders(&context->flexible, has_throttled ? ALL_PMUS : steered);
	if (steered)
		tick_request(cpu);
}

/* With no group running, Linux takes the first of a tree that is sorted by CPU, then by cgroup. */
static bool sorts_before(const struct perfsim_event *a, const struct perfsim_event *b)
{
	if (a->hw.cpu != b->hw.cpu)
		return a->hw.cpu < b->hw.cpu;
	return b->cgroup && (!a->cgroup || a->cgroup->id < b->cgroup->id);
}

/* The group that goes to the back: the first that has had its turn, or else the first of all. */
static struct perfsim_event *group_to_rotate(const struct kernel_cpu *cpu,
					     struct event_context *context, uint32_t pmu)
{
	struct perfsim_event *leader, *first = NULL;

	if (!context || !(context->crowded & pmu))
		return NULL;
	context->crowded &= ~pmu;
	cds_list_for_each_entry(leader, &context->flexible, group_node) {
		if (leader->group_pmu->bit != pmu)
			continue;
		if (leader->state == PERFSIM_EVENT_ACTIVE)
			return leader;
		if ((leader->hw.cpu == -1 || leader->hw.cpu == cpu->sim.number) &&
		    (!first || sorts_before(leader, first)))
			first = leader;
	}
	return first;
}

static void send_to_back(struct perfsim_event *leader)
{
	if (!leader || leader->context->holds_order)
		return;
	list_remove(&leader->group_node);
	list_append(&leader->group_node, &leader->context->flexible);
	point(&leader->kernel->sim, "group.rotated", leader, leader->id, 0);
}

/* When the CPU's groups rotate, the task's make way for them, whether they rotate or not. */
static void rotate(struct kernel_cpu *cpu, uint32_t pmu)
{
	struct event_context *task_context = cpu->events.task_context;
	struct perfsim_event *of_cpu = group_to_rotate(cpu, &cpu->events.context, pmu);
	struct perfsim_event *of_task = group_to_rotate(cpu, task_context, pmu);
	const bool moves_task =
		of_task || (of_cpu && task_context && (task_context->offered & pmu));

	if (moves_task)
		priority_out(cpu, TASK_FLEXIBLE, pmu);
	if (of_cpu) {
		priority_out(cpu, CPU_FLEXIBLE, pmu);
		send_to_back(of_cpu);
		priority_in(cpu, CPU_FLEXIBLE, pmu);
	}
	send_to_back(of_task);
	if (moves_task)
		priority_in(cpu, TASK_FLEXIBLE, pmu);
	groups_commit(cpu);
}

static void tick(struct timer *timer)
{
	struct kernel_cpu *cpu = container_of(timer, struct kernel_cpu, events.tick);
	const struct event_context *task_context = cpu->events.task_context;

	cpu_events_stamp(cpu);
	point(cpu->sim.machine, "cpu.tick", NULL, cpu->events.now, 0);

	/* An idle CPU takes no ticks on Linux, but the timer that multiplexes goes on. */
	if (task_context) {
		const bool has_throttled =
			__atomic_exchange_n(&cpu->events.has_throttled, false, __ATOMIC_RELAXED);

		cpu->events.tick_is_due = false;
		steer_context(cpu, &cpu->events.context, has_throttled);
		steer_context(cpu, task_context, has_throttled);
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
