/*
 * Switching tasks, and moving one to another CPU.
 * Linux: context_switch(), with perf_event_task_sched_out() and perf_event_task_sched_in().
 */
#include "src/kernel/sched/switch.h"
#include "src/kernel/events/event.h"
#include "src/kernel/events/sideband.h"
#include "src/kernel/events/software.h"
#include "src/kernel/events/trade.h"
#include "src/kernel/sched/trace.h"

/* They come off whether or not @next is gated. */
void switch_events_out(struct kernel_cpu *cpu, const struct perfsim_task *next)
{
	if (!context_trade(cpu, kernel_task_of(next)))
		task_context_out(cpu);
}

void kernel_switch(struct kernel_cpu *cpu, struct perfsim_task *next, bool preempted)
{
	struct perfsim_task *prev = cpu->sim.current;
	const bool migrated = next->last_cpu >= 0 && next->last_cpu != cpu->sim.number;

	point(cpu->sim.machine, "task.switch", next, prev->tid, next->tid);
	if (!preempted && prev->state == TASK_RUNNABLE && !task_is_idle(prev))
		prev->state = TASK_SLEEPING;
	if (sched_is_traced(cpu))
		sched_trace_switch(cpu, next, preempted);
	software_raise_in_kernel(cpu, PERF_COUNT_SW_CONTEXT_SWITCHES);
	if (kernel_task_of(prev)->cgroup != kernel_task_of(next)->cgroup)
		software_raise_in_kernel(cpu, PERF_COUNT_SW_CGROUP_SWITCHES);
	sideband_switch(cpu, next,
			PERF_RECORD_MISC_SWITCH_OUT |
				(preempted ? PERF_RECORD_MISC_SWITCH_OUT_PREEMPT : 0));
	kernel_of(cpu->sim.machine)->switch_out(cpu, next);

	task_install(&cpu->sim, next);
	cpu->filter_env.comm = next->comm;

	cgroup_switch(cpu);
	task_context_in(cpu);
	sideband_switch(cpu, prev, 0);
	if (migrated)
		software_raise_in_kernel(cpu, PERF_COUNT_SW_CPU_MIGRATIONS);
}

void switch_to_claimed(struct kernel_cpu *cpu, struct perfsim_task *next, bool preempted,
		       int destination)
{
	struct perfsim_task *prev = cpu->sim.current;

	clock_run_until(&cpu->sim, next->last_time); /* time never runs backward for a task */

	const uint8_t flags = irq_save(&cpu->sim);

	kernel_switch(cpu, next, preempted);
	irq_restore(&cpu->sim, flags);
	task_release(prev, destination);
}

static int switch_to(const char *call, struct perfsim_task *next, bool preempted)
{
	struct cpu *cpu = this_thread.cpu;
	int error = cpu ? machine_call_begin(cpu->machine) : cpu_missing(call);

	if (error)
		return error;
	next = next ?: cpu->idle;
	if (next->machine != cpu->machine)
		error = refuse(EINVAL, "task %d belongs to another machine", next->tid);
	else if (next != cpu->current && !(error = task_claim(next, cpu)))
		switch_to_claimed(kernel_cpu_of(cpu), next, preempted, -1);
	machine_call_end(cpu->machine);
	return error;
}

int perfsim_task_switch(struct perfsim_task *next)
{
	return switch_to(__func__, next, true);
}

int perfsim_task_block(struct perfsim_task *next)
{
	return switch_to(__func__, next, false);
}

static int migrate(struct cpu *from, struct cpu *to)
{
	struct perfsim_task *task = from->current;

	if (task_is_idle(task))
		return refuse(ESRCH, "CPU %d is idle: there is no task to move", from->number);
	if (from == to)
		return 0;
	if (task->migrate_depth)
		return refuse(EBUSY, "task %d has migration disabled", task->tid);

	const int error = cpu_claim(to);

	if (error)
		return error;
	task_release(from->idle, from->number);
	switch_to_claimed(kernel_cpu_of(from), from->idle, true, to->number);
	if (sched_is_traced(kernel_cpu_of(from)))
		sched_trace_enqueue(kernel_cpu_of(from), task, to->number);
	cpu_move_to(to);
	switch_to_claimed(kernel_cpu_of(to), task, true, -1);
	return 0;
}

int perfsim_task_migrate(int cpu)
{
	if (!this_thread.cpu)
		return cpu_missing(__func__);

	struct perfsim_machine *machine = this_thread.cpu->machine;
	int error = machine_check_cpu(machine, cpu) ?: machine_call_begin(machine);

	if (error)
		return error;
	error = migrate(this_thread.cpu, machine_cpu(machine, cpu));
	machine_call_end(machine);
	return error;
}
