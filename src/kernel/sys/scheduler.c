/*
 * The scheduler, as a front end whose tasks are real threads drives it.
 */
#include "src/kernel/sys/scheduler.h"
#include "src/kernel/sched/files.h"
#include "src/kernel/sched/task.h"
#include "src/kernel/sched/trace.h"
#include "src/kernel/sched/tracepoints.h"

bool perfsim_private_traces_schedule(void)
{
	return own_is_enabled(SCHED_SWITCH) || own_is_enabled(SCHED_WAKING) ||
	       own_is_enabled(SCHED_WAKEUP) || own_is_enabled(SCHED_WAKEUP_NEW) ||
	       own_is_enabled(SCHED_MIGRATE_TASK) || own_is_enabled(SCHED_STAT_RUNTIME);
}

bool perfsim_private_traces_runtime(void)
{
	return own_is_enabled(SCHED_STAT_RUNTIME);
}

bool perfsim_private_traces_exec(void)
{
	return own_is_enabled(SCHED_PROCESS_EXEC);
}

void perfsim_private_before_hotplug(void (*prepare)(int cpu, bool online))
{
	before_hotplug = prepare;
}

bool perfsim_private_is_multiplexing(void)
{
	const struct event_context *task_context = this_cpu()->events.task_context;

	return this_cpu()->events.context.crowded || (task_context && task_context->crowded);
}

int perfsim_private_fork(const struct perfsim_task_options *options, int cpu,
			 struct perfsim_task **child)
{
	return task_fork("fork", options, cpu, child);
}

int perfsim_private_begin_exec(const char *comm)
{
	return task_begin_exec(comm);
}

void perfsim_private_end_exec(const char *path, pid_t old_tid)
{
	library_enter();
	if (sched_is_traced(this_cpu()))
		sched_trace_exec(this_cpu(), path, old_tid);
	library_leave();
}

int perfsim_private_exit(void)
{
	return task_end();
}

int perfsim_private_switch(struct perfsim_task *next, enum task_state state)
{
	struct perfsim_task *current = this_thread.cpu->current;

	if (state == TASK_RUNNABLE)
		return perfsim_task_switch(next);
	if (!current->exited && !task_is_idle(current))
		current->state = state;
	return perfsim_task_block(next);
}

void perfsim_private_wake(struct perfsim_task *task, int cpu)
{
	library_enter();
	if (sched_is_traced(this_cpu()))
		sched_trace_enqueue(this_cpu(), task, cpu);
	library_leave();
}
