/*
 * Running the task of a real thread, for as long as one call of that thread takes.
 * Linux: try_to_wake_up(), and the preemption that can follow.
 *
 * A thread that unmodified code starts owns no CPU, since the test's threads may own them all. So
 * it borrows one, in the same way as a call to another CPU does.
 */
#include "src/kernel/sched/thread.h"
#include "src/kernel/sched/switch.h"

#include <sched.h>

struct visit {
	struct perfsim_task *task;
	perfsim_handler_fn *function;
	void *data;
	int result;
};

static bool is_free(const struct cpu *cpu)
{
	return READ_ONCE(cpu->online) && !READ_ONCE(cpu->owner) &&
	       READ_ONCE(cpu->current) == cpu->idle;
}

/* Where it is running; or a free CPU, its last if that will do; or else CPU 0, which never goes. */
static struct cpu *choose_cpu(const struct perfsim_task *task)
{
	const int running_on = READ_ONCE(task->cpu), last = READ_ONCE(task->last_cpu);

	if (running_on >= 0 || (last >= 0 && is_free(machine_cpu(task->machine, last))))
		return machine_cpu(task->machine, running_on >= 0 ? running_on : last);
	for_each_cpu(cpu, task->machine)
		if (is_free(cpu))
			return cpu;
	return machine_cpu(task->machine, 0);
}

static void run_here(void *data)
{
	struct visit *visit = data;
	struct kernel_cpu *cpu = this_cpu();
	struct perfsim_task *preempted = cpu->sim.current;

	visit->result = -EBUSY;
	if (!cpu->sim.online || cannot_sleep_reason() || cpu->sim.point_depth)
		return;
	visit->result = preempted == visit->task ? 0 : task_claim(visit->task, &cpu->sim);
	if (visit->result)
		return;
	/* The preempted task keeps its claim on the CPU. The idle task needs none. */
	if (preempted != visit->task)
		switch_to_claimed(cpu, visit->task, true,
				  task_is_idle(preempted) ? -1 : cpu->sim.number);
	visit->function(visit->data);
	if (preempted == visit->task || preempted == cpu->sim.current)
		return;
	if (task_is_idle(preempted))
		task_claim(preempted, &cpu->sim);
	switch_to_claimed(cpu, preempted, false, -1);
}

int thread_visit(struct perfsim_task *task, perfsim_handler_fn *function, void *data)
{
	struct visit visit = { task, function, data, machine_call_begin(task->machine) };

	if (visit.result)
		return visit.result;
	urcu_bp_register_thread();
	for (;; sched_yield()) {
		cpu_visit(choose_cpu(task), clock_of_caller(task->machine), run_here, &visit);
		if (visit.result != -EBUSY)
			break;
	}
	machine_call_end(task->machine);
	return visit.result;
}
