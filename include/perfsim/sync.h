/*
 * Locks, waits, RCU and memory for a test's own code. They work on any simulated CPU, and a search
 * (explore.h) sees them: it switches CPUs there, and its checkers know what is held and freed.
 *
 * On no CPU each call that returns an int is the misuse "no-cpu", and returns -ENXIO.
 */
#ifndef PERFSIM_SYNC_H
#define PERFSIM_SYNC_H

#include <perfsim/base.h>

PERFSIM_BEGIN_DECLS

/** It starts all zero but for its name. Use it as a mutex or as a spinlock, not as both. */
struct perfsim_lock {
	const void *holder; /**< the library's */
	const char *name;   /**< for reports, or NULL */
};

/** May sleep. @return 0, or -EDEADLK (the misuse "deadlock") if this thread holds it already. */
PERFSIM_API int perfsim_mutex_lock(struct perfsim_lock *lock);

/** @return 0, or -EPERM (the misuse "unbalanced") unless this thread holds it. */
PERFSIM_API int perfsim_mutex_unlock(struct perfsim_lock *lock);

/** As the pair above, in any context. Preemption is off in between, but nothing is masked. */
PERFSIM_API int perfsim_spin_lock(struct perfsim_lock *lock);
PERFSIM_API int perfsim_spin_unlock(struct perfsim_lock *lock);

/**
 * Wait until @ready(@data), which changes nothing and may be called on any thread. Use it in place
 * of a loop that spins. @what finishes "waits for" in a report. Any context. Where the thread
 * may sleep, it is a cancellation point. @return 0.
 */
PERFSIM_API int perfsim_wait_until(bool (*ready)(const void *data), const void *data,
				   const char *what);

/** Bracket a read section. They nest. Any context. @return 0, or -EINVAL ("unbalanced"). */
PERFSIM_API int perfsim_rcu_read_lock(void);
PERFSIM_API int perfsim_rcu_read_unlock(void);

/** Wait until every read section that has begun has ended. May sleep. @return 0. */
PERFSIM_API int perfsim_rcu_synchronize(void);

/**
 * Zeroed memory from the library's allocator, or NULL. Once it is freed, a run fails if it passes
 * a point whose object lies in the block, or writes to it. A run must free what it allocates.
 */
PERFSIM_API void *perfsim_alloc(size_t size);
PERFSIM_API void perfsim_free(void *block);

PERFSIM_END_DECLS

#endif
