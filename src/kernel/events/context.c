/*
 * Contexts: getting to where one belongs, and moving a task's on and off a CPU.
 * Linux: event_function_call(), perf_event_context_sched_in() and perf_event_context_sched_out().
 */
#include "src/kernel/events/event.h"
#include "src/kernel/events/group_sched.h"
#include "src/kernel/events/tick.h"

#include <string.h>

void context_init(struct event_context *context, struct perfsim_task *task)
{
	context->lock.name = "context";
	context->task = task;
	CDS_INIT_LIST_HEAD(&context->events);
	CDS_INIT_LIST_HEAD(&context->sideband);
	CDS_INIT_LIST_HEAD(&context->pinned);
	CDS_INIT_LIST_HEAD(&context->flexible);
}

void cpu_events_init(struct kernel_cpu *cpu)
{
	context_init(&cpu->events.context, NULL);
	cpu->events.context.cpu = cpu;
	cpu->events.context.watch.running = true;
	cpu->events.cgroup = kernel_task_of(cpu->sim.idle)->cgroup;
	tick_init(cpu);
}

/* The clocks have no name here. In Linux they have the first types that it gives out. */
static uint32_t type_in_linux(const struct pmu *pmu)
{
	return pmu->ops.name ? pmu->ops.type : PERF_TYPE_MAX - 1;
}

static bool goes_before(const struct pmu *a, const struct pmu *b)
{
	return type_in_linux(a) != type_in_linux(b) ? type_in_linux(a) < type_in_linux(b)
						    : a->bit < b->bit;
}

/* A task's PMUs are in the order of their types. A CPU has the last that it came to use first. */
void context_use_pmu(const struct kernel *kernel, struct event_context *context,
		     const struct pmu *pmu)
{
	const uint8_t place = __builtin_ctz(pmu->bit);

	if (memchr(context->pmus, place, context->pmu_count))
		return;

	size_t at = context->pmu_count++;

	for (; at && (!context->task || goes_before(pmu, kernel->pmus.all[context->pmus[at - 1]]));
	     at--)
		context->pmus[at] = context->pmus[at - 1];
	context->pmus[at] = place;
}

void cpu_events_stamp(struct kernel_cpu *cpu)
{
	cpu->events.now = clock_now(&cpu->sim);
}

struct context_call {
	struct perfsim_event *event;
	void (*function)(struct perfsim_event *event, void *data);
	void *data;
	bool is_done;
};

static void call_if_still_here(void *data)
{
	struct context_call *call = data;
	struct kernel_cpu *cpu = this_cpu();

	if (READ_ONCE(call->event->context->cpu) != cpu)
		return;
	cpu_events_stamp(cpu);
	call->function(call->event, call->data);
	call->is_done = true;
}

void context_call(struct perfsim_event *event, void (*function)(struct perfsim_event *, void *),
		  void *data)
{
	struct context_call call = { event, function, data, false };
	struct event_context *context = event->context;

	/* The task can move on while the call is on its way, and then we follow it. */
	while (!call.is_done) {
		const uint8_t flags = spin_lock_irqsave(&context->lock);
		struct kernel_cpu *cpu = context->cpu;

		if (!cpu)
			function(event, data);
		spin_unlock_irqrestore(&context->lock, flags);
		if (!cpu)
			return;
		cpu_call(&cpu->sim, call_if_still_here, &call);
	}
}

static void hand_over(struct event_context *context, struct kernel_cpu *cpu)
{
	const uint8_t flags = spin_lock_irqsave(&context->lock);

	WRITE_ONCE(context->cpu, cpu);
	spin_unlock_irqrestore(&context->lock, flags);
}

void task_context_reschedule(struct kernel_cpu *cpu)
{
	/* The task's pinned groups come before the CPU's flexible ones, which must make way. */
	const enum priority from =
		list_is_empty(&cpu->events.task_context->pinned) ? TASK_FLEXIBLE : TASK_PINNED;

	groups_out(cpu, from, ALL_PMUS);
	groups_in(cpu, from, ALL_PMUS);
}

void task_context_in(struct kernel_cpu *cpu)
{
	struct event_context *context = kernel_task_of(cpu->sim.current)->context;

	/* One that came by a trade never left. */
	if (task_is_idle(cpu->sim.current) || context == cpu->events.task_context)
		return;
	hand_over(context, cpu);
	cpu_events_stamp(cpu);
	stopwatch_set(&context->watch, !context->task->gated, cpu->events.now);
	cpu->events.task_context = context;
	task_context_reschedule(cpu);
	if (cpu->events.tick_is_due)
		tick_request(cpu);
}

void task_context_out(struct kernel_cpu *cpu)
{
	struct event_context *context = cpu->events.task_context;
	struct perfsim_event *leader;

	if (!context)
		return;
	cpu_events_stamp(cpu);
	cds_list_for_each_entry(leader, &context->pinned, group_node)
		group_sched_out(leader);
	groups_out(cpu, TASK_FLEXIBLE, ALL_PMUS);
	context->offered = 0;
	stopwatch_set(&context->watch, false, cpu->events.now);
	cpu->events.task_context = NULL;
	hand_over(context, NULL);
}
