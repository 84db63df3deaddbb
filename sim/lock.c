/*
 * Locks, built on wait.h. Linux: struct mutex and raw_spinlock_t.
 */
#include "sim/machine.h"
#include "sim/wait.h"

static bool is_free(const void *lock)
{
	return !READ_ONCE(((const struct lock *)lock)->holder);
}

void lock_acquire(struct lock *lock)
{
	for (;;) {
		const struct thread *nobody = NULL;

		if (__atomic_compare_exchange_n(&lock->holder, &nobody, &this_thread, false,
						__ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
			break;
		wait_until(is_free, lock, lock_name(lock));
	}
	tsan_acquire(lock);
	if (this_thread.scheduler)
		this_thread.scheduler->locked(lock);
}

void lock_release(struct lock *lock)
{
	if (this_thread.scheduler)
		this_thread.scheduler->unlocked(lock);
	tsan_release(lock);
	store_release(lock->holder, NULL);
	wake_waiters();
}

int mutex_lock(struct perfsim_machine *machine, struct lock *lock)
{
	if (READ_ONCE(lock->holder) == &this_thread)
		return misuse(EDEADLK, "deadlock", "this thread holds the %s lock already",
			      lock_name(lock));
	point(machine, "lock.wanted", lock, 0, 0);
	lock_acquire(lock);
	point(machine, "lock.acquired", lock, 0, 0);
	return 0;
}

void mutex_unlock(struct perfsim_machine *machine, struct lock *lock)
{
	lock_release(lock);
	point(machine, "lock.released", lock, 0, 0);
}

uint8_t spin_lock_irqsave(struct lock *lock)
{
	const uint8_t flags = this_thread.cpu ? irq_save(this_thread.cpu) : 0;

	lock_acquire(lock);
	return flags;
}

void spin_unlock_irqrestore(struct lock *lock, uint8_t flags)
{
	lock_release(lock);
	if (this_thread.cpu)
		irq_restore(this_thread.cpu, flags);
}
