/*
 * The simulator's locks, waits, RCU and memory, for a test's own code.
 * Linux: mutex_lock(), spin_lock(), wait_event(), rcu_read_lock() and kzalloc().
 */
#include "sim/alloc.h"
#include "sim/machine.h"
#include "sim/wait.h"

#include <perfsim/sync.h>

_Static_assert(sizeof(struct lock) == sizeof(struct perfsim_lock) &&
		       offsetof(struct lock, name) == offsetof(struct perfsim_lock, name),
	       "a user's lock is used as ours");

/* Apply @operation to @object, inside the library and on this thread's CPU. */
static int with_cpu(const char *call, int (*operation)(struct cpu *cpu, void *object), void *object)
{
	struct cpu *cpu = this_thread.cpu;

	if (!cpu)
		return cpu_missing(call);
	cpu_use_begin(cpu);

	const int result = operation(cpu, object);

	cpu_use_end(cpu);
	return result;
}

static int take_mutex(struct cpu *cpu, void *lock)
{
	return might_sleep() ?: mutex_lock(cpu->machine, lock);
}

static int drop_mutex(struct cpu *cpu, void *object)
{
	struct lock *lock = object;

	if (READ_ONCE(lock->holder) != &this_thread)
		return misuse(EPERM, "unbalanced", "this thread does not hold the %s lock",
			      lock_name(lock));
	mutex_unlock(cpu->machine, lock);
	return 0;
}

static int take_spinlock(struct cpu *cpu, void *lock)
{
	preempt_disable(cpu);

	const int error = mutex_lock(cpu->machine, lock);

	if (error)
		preempt_enable(cpu);
	return error;
}

static int drop_spinlock(struct cpu *cpu, void *lock)
{
	return drop_mutex(cpu, lock) ?: perfsim_preempt_enable();
}

int perfsim_mutex_lock(struct perfsim_lock *lock)
{
	return lock ? with_cpu(__func__, take_mutex, lock) : refuse_null("the lock");
}

int perfsim_mutex_unlock(struct perfsim_lock *lock)
{
	return lock ? with_cpu(__func__, drop_mutex, lock) : refuse_null("the lock");
}

int perfsim_spin_lock(struct perfsim_lock *lock)
{
	return lock ? with_cpu(__func__, take_spinlock, lock) : refuse_null("the lock");
}

int perfsim_spin_unlock(struct perfsim_lock *lock)
{
	return lock ? with_cpu(__func__, drop_spinlock, lock) : refuse_null("the lock");
}

static void end_waiting(void *unused UNUSED)
{
	sleeping_call_end();
	library_leave();
}

int perfsim_wait_until(bool (*ready)(const void *data), const void *data, const char *what)
{
	if (!ready)
		return refuse_null("the condition");
	if (!this_thread.cpu)
		return cpu_missing(__func__);
	cancellation_point();
	library_enter();
	sleeping_call_begin();
	if (!ready(data))
		wait_cancellable(ready, data, what ?: "a condition", FOR_EVER, end_waiting, NULL);
	end_waiting(NULL);
	return 0;
}

static int begin_reading(struct cpu *cpu, void *unused UNUSED)
{
	rcu_read_begin(cpu->machine);
	return 0;
}

static int end_reading(struct cpu *cpu, void *unused UNUSED)
{
	if (!this_thread.rcu_depth)
		return misuse(EINVAL, "unbalanced", "an RCU read section ended that had not begun");
	rcu_read_end(cpu->machine);
	return 0;
}

static int wait_for_readers(struct cpu *cpu, void *unused UNUSED)
{
	const int error = might_sleep();

	if (!error)
		rcu_synchronize(cpu->machine);
	return error;
}

int perfsim_rcu_read_lock(void)
{
	return with_cpu(__func__, begin_reading, NULL);
}

int perfsim_rcu_read_unlock(void)
{
	return with_cpu(__func__, end_reading, NULL);
}

int perfsim_rcu_synchronize(void)
{
	return with_cpu(__func__, wait_for_readers, NULL);
}

void *perfsim_alloc(size_t size)
{
	return sim_alloc(size);
}

void perfsim_free(void *block)
{
	sim_free(block);
}
