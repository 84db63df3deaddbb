/*
 * Which thread runs which CPU.
 * Linux has no counterpart, but for might_sleep().
 */
#include "sim/cancel.h"
#include "sim/frontend.h"
#include "sim/machine.h"
#include "sim/profile.h"

#include <pthread.h>

__thread struct thread this_thread;

static pthread_key_t thread_end;

void cpu_init(struct cpu *cpu, struct perfsim_machine *machine, int number)
{
	cpu->machine = machine;
	cpu->number = number;
	cpu->online = profile_boots_cpu(&machine->options, number);
	cpu->pending = rcu_has_membarrier() ? 0 : PENDING_FENCE;
	cpu->call.gate.name = "cpu";
	cpu->current = cpu->idle = task_init_idle(machine, number);
	clock_init(cpu);
}

void library_enter(void)
{
	WRITE_ONCE(this_thread.inside, this_thread.inside + 1);
	if (this_thread.cpu)
		cpu_poll(this_thread.cpu);
}

void library_leave(void)
{
	if (this_thread.cpu)
		cpu_poll(this_thread.cpu);
	if (READ_ONCE(this_thread.must_resume))
		frontend_try_resume();
	store_release(this_thread.inside, this_thread.inside - 1);
}

void sleeping_call_begin(void)
{
	if (!this_thread.sleeping_calls++)
		this_thread.cancel_state = cancel_hold();
}

void sleeping_call_end(void)
{
	if (!--this_thread.sleeping_calls)
		cancel_restore(this_thread.cancel_state);
}

const char *cpu_atomic_reason(const struct cpu *cpu)
{
	static const char *const contexts[] = { NULL, "in a softirq", "in a hardirq", "in an NMI" };

	if (cpu->context != PERFSIM_TASK)
		return contexts[cpu->context];
	if (cpu->flags & CPU_MASKED)
		return "with interrupts masked";
	if (cpu->bh_depth)
		return "with bottom halves disabled";
	return cpu->preempt_depth ? "with preemption disabled" : NULL;
}

const char *cannot_sleep_reason(void)
{
	const char *reason = this_thread.cpu ? cpu_atomic_reason(this_thread.cpu) : NULL;

	return !reason && this_thread.rcu_depth ? "in an RCU read section" : reason;
}

int might_sleep(void)
{
	const char *reason = cannot_sleep_reason();

	if (reason)
		return misuse(EDEADLK, "sleep-in-atomic", "a call that may sleep was made %s",
			      reason);
	return 0;
}

/* Others wait for a masked CPU, so one that is abandoned must not stay that way. */
static void leave_at_thread_end(void *unused UNUSED)
{
	struct cpu *cpu = this_thread.home;

	if (!cpu)
		return;
	library_enter();
	if (cpu_atomic_reason(cpu)) {
		error_report_misuse("unbalanced", "a thread ended on CPU %d %s", cpu->number,
				    cpu_atomic_reason(cpu));
		cpu->machine->cpu_abandoned(cpu);
		cpu->preempt_depth = cpu->bh_depth = cpu->context = 0;
		irq_restore(cpu, 0);
	}
	cpu_disown();
	library_leave();
}

static void watch_thread_ends(void)
{
	pthread_key_create(&thread_end, leave_at_thread_end);
}

int cpu_check_may_leave(void)
{
	if (this_thread.home && this_thread.home->point_depth)
		return misuse(EBUSY, "moved-at-point",
			      "code that runs at a point cannot leave CPU %d",
			      this_thread.home->number);
	return 0;
}

int cpu_claim(struct cpu *cpu)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	int error = cpu_check_may_leave();

	if (error)
		return error;
	pthread_once(&once, watch_thread_ends);
	pthread_setspecific(thread_end, &this_thread);
	urcu_bp_register_thread(); /* it blocks signals and may allocate: not in a first hit */

	lock_acquire(&cpu->call.gate);
	if (!cpu->online)
		error = refuse(ENODEV, "CPU %d is offline", cpu->number);
	else if (cpu->owner)
		error = refuse(EBUSY, "another thread is on CPU %d", cpu->number);
	else
		store_release(cpu->owner, &this_thread);
	lock_release(&cpu->call.gate);
	return error;
}

void cpu_move_to(struct cpu *claimed)
{
	struct cpu *old = this_thread.home;

	if (old) {
		lock_acquire(&old->call.gate);
		this_thread.cpu = this_thread.home = NULL;
		store_release(old->owner, NULL);
		lock_release(&old->call.gate);
	}
	this_thread.cpu = this_thread.home = claimed;
	if (claimed)
		cpu_poll(claimed);
}

int cpu_set_online(struct cpu *cpu, bool online)
{
	int error = 0;

	lock_acquire(&cpu->call.gate);
	if (cpu->owner && !online)
		error = refuse(EBUSY, "a thread is on CPU %d", cpu->number);
	else
		WRITE_ONCE(cpu->online, online);
	lock_release(&cpu->call.gate);
	return error;
}

int perfsim_cpu_enter(struct perfsim_machine *machine, int cpu)
{
	int error = machine_check_cpu(machine, cpu) ?: machine_call_begin(machine);

	if (error)
		return error;

	struct cpu *target = machine_cpu(machine, cpu);

	if (target != this_thread.home) {
		error = cpu_claim(target);
		if (!error)
			cpu_move_to(target);
	}
	machine_call_end(machine);
	return error;
}

int perfsim_cpu_leave(void)
{
	if (!this_thread.cpu)
		return cpu_missing(__func__);
	library_enter();

	const int error = might_sleep() ?: cpu_check_may_leave();

	if (!error)
		cpu_disown();
	library_leave();
	return error;
}

int perfsim_current_cpu(void)
{
	return this_thread.cpu ? this_thread.cpu->number : -1;
}

struct perfsim_machine *perfsim_current_machine(void)
{
	return this_thread.cpu ? this_thread.cpu->machine : NULL;
}
