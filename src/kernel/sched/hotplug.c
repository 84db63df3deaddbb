/*
 * Taking a CPU out and plugging it in. Linux: perf_event_exit_cpu() and kernel/cpu.c.
 */
#include "src/kernel/events/event.h"
#include "src/kernel/events/group.h"
#include "src/kernel/hardware/watchdog.h"
#include "src/kernel/sched/switch.h"

static void go_idle(void *data)
{
	struct kernel_cpu *cpu = this_cpu();
	struct perfsim_task **preempted = data;

	if (task_is_idle(cpu->sim.current) || task_claim(cpu->sim.idle, &cpu->sim))
		return;
	*preempted = cpu->sim.current;
	kernel_switch(cpu, cpu->sim.idle, true);
}

static void empty_cpu(struct kernel_cpu *cpu)
{
	struct perfsim_task *preempted = NULL;
	struct perfsim_event *event, *next;

	cpu_call(&cpu->sim, go_idle, &preempted);
	if (preempted)
		task_release(preempted, -1);
	cds_list_for_each_entry_safe(event, next, &cpu->events.context.events, context_node)
		event_remove(event, PERFSIM_EVENT_OFF, LEAVE_GROUP);
}

static int set_online(struct kernel *kernel, int number, bool online)
{
	if (machine_check_possible(&kernel->sim, number))
		return -EINVAL;

	struct kernel_cpu *cpu = kernel_cpu(kernel, number);

	if (cpu->sim.online == online)
		return 0;
	if (number == 0)
		return refuse(EPERM, "CPU 0 cannot go offline");

	const int error = cpu_set_online(&cpu->sim, online);

	if (error)
		return error;
	kernel->online_cpus += online ? 1 : -1;
	if (!online)
		empty_cpu(cpu);
	return 0;
}

int perfsim_cpu_set_online(struct perfsim_machine *machine, int cpu, bool online)
{
	struct kernel *kernel = kernel_of(machine);
	int error = kernel_enter(kernel);

	if (error)
		return error;
	error = set_online(kernel, cpu, online);
	kernel_leave(kernel);
	return error ?: watchdog_follow_cpus(kernel);
}
