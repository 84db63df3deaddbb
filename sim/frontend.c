/*
 * Telling a front end when a thread returns to its task's own code, where signals are delivered.
 * Linux: TIF_NOTIFY_RESUME and exit_to_user_mode_loop().
 */
#include "sim/frontend.h"
#include "sim/machine.h"
#include "sim/wait.h"

const struct frontend *frontend;

/* The flag records the request, and follows the thread. The bit only makes cpu_poll() test it. */
void perfsim_private_request_resume(void)
{
	WRITE_ONCE(this_thread.must_resume, true);
	if (this_thread.home)
		__atomic_or_fetch(&this_thread.home->pending, PENDING_RESUME, __ATOMIC_RELAXED);
}

static bool can_resume(const struct cpu *cpu)
{
	if (this_thread.inside != 1 || this_thread.sleeping_calls || this_thread.rcu_depth ||
	    cpu != this_thread.home)
		return false;
	return !cpu || (!cpu_atomic_reason(cpu) && !cpu_is_serving());
}

void frontend_try_resume(void)
{
	struct cpu *cpu = this_thread.cpu;

	if (!can_resume(cpu))
		return;
	if (cpu)
		__atomic_and_fetch(&cpu->pending, ~PENDING_RESUME, __ATOMIC_RELAXED);
	if (!__atomic_exchange_n(&this_thread.must_resume, false, __ATOMIC_RELAXED))
		return;

	const uint32_t depth = blocking_begin();

	frontend->resume();
	blocking_end(depth);
}

struct perfsim_task *frontend_task_on(const struct perfsim_machine *machine)
{
	struct perfsim_task *task = frontend ? frontend->pin_task() : NULL;
	const bool is_there = task && task->machine == machine && !READ_ONCE(task->exited);

	if (task)
		frontend->unpin_task();
	return is_there ? task : NULL;
}

int frontend_as_thread(const char *call, perfsim_handler_fn *function, void *data)
{
	struct perfsim_task *task = frontend ? frontend->pin_task() : NULL;

	if (!task)
		return cpu_missing(call);

	const int error = task->machine->visit_task(task, function, data);

	frontend->unpin_task();
	return error;
}

void perfsim_private_attach(const struct frontend *given)
{
	frontend = given;
}
