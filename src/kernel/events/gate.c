/*
 * Task gating: a flag that keeps a task's events off the CPU, whoever opened them.
 * Linux has no counterpart: it was posted in 2011 and never merged.
 *
 * A gated task's context still comes onto the CPU, so its events record its maps, forks and exit.
 * But groups_in() passes it over and its time stands still, so no tool scales the counts up.
 */
#include "src/kernel/events/gate.h"
#include "src/kernel/events/event.h"

#include <perfsim/gate.h>

void gate_set(struct kernel_cpu *cpu, bool gated)
{
	struct perfsim_task *task = cpu->sim.current;

	if (task->gated == gated)
		return;

	/* The flag changes only while the context is off the CPU, so none of it is half gated. */
	const uint8_t flags = irq_save(&cpu->sim);

	task_context_out(cpu);
	WRITE_ONCE(task->gated, gated);
	point(task->machine, "task.gated", task, task->tid, gated);
	task_context_in(cpu);
	irq_restore(&cpu->sim, flags);
}

void gate_at_exec(struct kernel_cpu *cpu)
{
	struct event_context *context = kernel_task_of(cpu->sim.current)->context;
	struct perfsim_event *event;
	bool is_asked = false;

	cds_list_for_each_entry(event, &context->events, context_node) {
		is_asked |= event->gates_after_exec;
		event->gates_after_exec = false;
	}
	if (is_asked)
		gate_set(cpu, true);
}

static void ask_for_gate(struct perfsim_event *event)
{
	WRITE_ONCE(event->gates_after_exec, true);
}

int perfsim_event_gate_after_exec(struct perfsim_event *event)
{
	int error = event_enter(event);

	if (error)
		return error;
	if (!event->kernel->sim.options.task_gating)
		error = refuse(EOPNOTSUPP, "the machine was created without task_gating");
	else if (!event->hw.task)
		error = refuse(EINVAL, "a CPU-wide event has no task to gate");
	else
		event_with_children(event, ask_for_gate);
	kernel_leave(event->kernel);
	return error;
}

bool perfsim_task_is_gated(const struct perfsim_task *task)
{
	return task && READ_ONCE(task->gated);
}
