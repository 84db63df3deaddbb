/*
 * The calls about the caller's task. Linux: kernel/fork.c and kernel/sys.c.
 */
#include "src/kernel/sys/task.h"
#include "sim/linux.h"
#include "src/kernel/playback/playback.h"
#include "src/kernel/sched/task.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/utsname.h>

/* The ids of real threads' tasks, which leave those from PERFSIM_FIRST_PID to the test's own. */
#define FIRST_THREAD_ID 4000001
#define THREAD_IDS 190000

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

/* A machine that was given no version shows the host's, by which programs find its files. */
static void finish_uname(struct sys_call *call)
{
	struct sys_machine *pinned = call->result ? NULL : call->front->pin(NULL);
	struct utsname names = { 0 };

	if (!pinned)
		return;
	if (pinned->machine->options.linux_version) {
		strncpy(names.release, pinned->machine->version->release,
			sizeof(names.release) - 1);
		copy_to_user(call, call->args[0] + offsetof(struct utsname, release), names.release,
			     sizeof(names.release));
	}
	call->front->unpin(pinned);
}

long sys_uname(struct sys_call *call)
{
	call->finish = finish_uname;
	return PASS;
}

static void finish_getcpu(struct sys_call *call)
{
	struct sys_machine *pinned = call->result || !call->args[0] ? NULL : call->front->pin(NULL);

	if (!pinned)
		return;

	const uint32_t cpu = perfsim_private_thread_cpu(pinned->machine);

	copy_to_user(call, call->args[0], &cpu, sizeof(cpu));
	call->front->unpin(pinned);
}

long sys_getcpu(struct sys_call *call)
{
	call->finish = finish_getcpu;
	return PASS;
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

/* The threads of a search or a storm are the library's, and stand for CPUs. */
static bool is_in_own_code(void)
{
	if (this_thread.inside || this_thread.scheduler)
		return false;
	library_enter(); /* so that the CPU's state is not that of a thread that has borrowed it */

	const bool can_sleep = !cannot_sleep_reason();

	library_leave();
	return can_sleep;
}

int perfsim_private_start_thread(struct perfsim_machine *machine, struct perfsim_task **task)
{
	struct kernel *kernel = kernel_of(machine);
	const struct kernel_task *parent = kernel_caller(kernel);
	int error = parent && !task_is_idle(&parent->sim) && is_in_own_code() && !machine->unusable
			    ? -EEXIST
			    : 0;

	while (error == -EEXIST) {
		const uint32_t nth =
			__atomic_fetch_add(&kernel->threads_started, 1, __ATOMIC_RELAXED);

		error = perfsim_task_fork(
			PERFSIM_OPTIONS(task_options, .thread = true,
					.tid = FIRST_THREAD_ID + nth % THREAD_IDS),
			task);
	}
	return error == -ENOMEM ? -EAGAIN : error;
}

void perfsim_private_end_thread(struct perfsim_task *task)
{
	if (is_in_own_code() && !READ_ONCE(task->exited))
		task_exit_thread(task);
}

int perfsim_private_thread_cpu(const struct perfsim_machine *machine)
{
	const struct cpu *cpu = machine_this_cpu(machine);
	const struct perfsim_task *task = cpu ? NULL : frontend_task_on(machine);

	if (cpu)
		return cpu->number;
	return task && READ_ONCE(task->last_cpu) > 0 ? READ_ONCE(task->last_cpu) : 0;
}

bool perfsim_private_is_recorded(struct perfsim_machine *machine, pid_t tid)
{
	return playback_uses_id(kernel_of(machine), tid);
}
