/*
 * The calls about the caller's task. Linux: kernel/fork.c and kernel/sys.c.
 */
#include "src/kernel/sys/task.h"
#include "src/kernel/sched/task.h"

#include <sched.h>
#include <sys/prctl.h>

long sys_prctl(struct sys_call *call)
{
	const int option = (int)call->args[0];
	struct sys_machine *machine =
		option == PR_TASK_PERF_EVENTS_ENABLE || option == PR_TASK_PERF_EVENTS_DISABLE
			? call->front->pin(NULL)
			: NULL;

	if (!machine)
		return PASS;

	const int error = perfsim_task_prctl(option);

	call->front->unpin(machine);
	return error;
}

/* The host makes the child, so a child that could not inherit its events must be refused first. */
static long check_fork(const struct sys_call *call, uint64_t flags)
{
	const bool is_followed = call->tid && perfsim_task_tid(perfsim_current_task()) == call->tid;

	return (is_followed ? task_check_fork(flags & CLONE_THREAD) : 0) ?: PASS;
}

long sys_fork(struct sys_call *call)
{
	return check_fork(call, 0);
}

long sys_clone(struct sys_call *call)
{
	return check_fork(call, call->args[0]);
}

/* The flags are the first member of struct clone_args. */
long sys_clone3(struct sys_call *call)
{
	uint64_t flags;

	return copy_from_user(call, &flags, call->args[0], sizeof(flags)) ? PASS
									  : check_fork(call, flags);
}
