/*
 * Locks, built on wait.h. Linux: struct mutex and raw_spinlock_t.
 */
#ifndef SIM_LOCK_H
#define SIM_LOCK_H

#include "sim/thread.h"

/* A user's struct perfsim_lock is one of these. */
struct __attribute__((may_alias)) lock {
	const struct thread *holder;
	const char *name;
};

static inline const char *lock_name(const struct lock *lock)
{
	return lock->name ?: "unnamed";
}

/* The bare lock, which passes no named point. */
void lock_acquire(struct lock *lock);
void lock_release(struct lock *lock);

/* A sleeping lock. Returns 0, or -EDEADLK (a misuse) if this thread holds it already. */
int mutex_lock(struct perfsim_machine *machine, struct lock *lock);
void mutex_unlock(struct perfsim_machine *machine, struct lock *lock);

/* A lock that interrupt handlers take too: it masks them on this thread's CPU, if it has one. */
uint8_t spin_lock_irqsave(struct lock *lock);
void spin_unlock_irqrestore(struct lock *lock, uint8_t flags);

#endif
