/*
 * Read-copy update, on liburcu's bp flavour. Linux: include/linux/rcupdate.h.
 *
 * A pointer is published with store_release() and followed with load_acquire().
 */
#ifndef SIM_RCU_H
#define SIM_RCU_H

#include "sim/local.h"
#include "sim/thread.h"
#include "sim/tsan.h"

#include <stddef.h>

/* liburcu 0.13 declares its readers aligned to 128 bytes, and then allocates them at 32. */
#ifdef __clang__
#pragma clang attribute push(__attribute__((no_sanitize("alignment"))), apply_to = function)
#endif
#include <urcu/urcu-bp.h>
#ifdef __clang__
#pragma clang attribute pop
#endif

/* Deferred frees share one grace period, once this many wait. */
#define RCU_BATCH 64

struct rcu_deferred {
	struct rcu_deferred *next;
	void (*release)(struct rcu_deferred *deferred);
};

/* Each machine has its own, since liburcu's call_rcu thread would not survive a fork. */
struct rcu_queue {
	struct rcu_deferred *newest;
	bool is_unbatched; /* free as early as is allowed, so that a late use shows */
	uint32_t length;
};

/* ThreadSanitizer cannot see through liburcu, so tell it that grace periods follow readers. */
#ifdef PERFSIM_TSAN
#define tsan_reader_done() tsan_release(&urcu_bp_gp)
#else
#define tsan_reader_done() ((void)0) /* rcu_read_end() does it, off the plain path */
#endif

/* The analyzer cannot tell that registering a thread gives it a reader, so it gets plain calls. */
#ifdef __clang_analyzer__
#undef urcu_bp_read_lock
#undef urcu_bp_read_unlock
#undef urcu_bp_read_ongoing
void urcu_bp_read_lock(void);
void urcu_bp_read_unlock(void);
int urcu_bp_read_ongoing(void);
#endif

/* A read section that passes no point, and so cannot be switched away from by a scheduler. */
ALWAYS_INLINE void rcu_read_lock_plain(void)
{
	urcu_bp_read_lock();
}

ALWAYS_INLINE void rcu_read_unlock_plain(void)
{
	tsan_reader_done();
	urcu_bp_read_unlock();
}

/*
 * The same section in half of the instructions, for when rcu_has_membarrier(). It is liburcu's own
 * protocol, less its tests for a fence: the counter holds the depth and the outermost's phase.
 * docs/performance.md has what liburcu's inline call would cost a hit.
 *
 * liburcu does not promise this layout, so the build checks it, and the test sim-rcu the protocol.
 */
_Static_assert(offsetof(struct urcu_bp_reader, ctr) == 0 &&
		       __builtin_types_compatible_p(__typeof__(URCU_TLS(urcu_bp_reader)->ctr),
						    unsigned long) &&
		       __builtin_types_compatible_p(__typeof__(urcu_bp_gp.ctr), unsigned long),
	       "liburcu's reader no longer starts with its counter");
/* NOLINTNEXTLINE(misc-redundant-expression): its sides are equal when the assertion holds */
_Static_assert(URCU_BP_GP_COUNT == 1 && URCU_BP_GP_CTR_NEST_MASK + 1 == URCU_BP_GP_CTR_PHASE,
	       "liburcu's counter no longer holds the depth below the phase");

static inline bool rcu_has_membarrier(void)
{
	return urcu_bp_has_sys_membarrier;
}

/* For a nested section, and for a thread's first, which registers it. */
void rcu_read_lock_slowly(void) COLD;

ALWAYS_INLINE void rcu_read_lock_unfenced(void)
{
	unsigned long *counter = (void *)URCU_TLS(urcu_bp_reader);

	if (unlikely(!counter || (READ_ONCE(*counter) & URCU_BP_GP_CTR_NEST_MASK)))
		rcu_read_lock_slowly();
	else
		WRITE_ONCE(*counter, READ_ONCE(urcu_bp_gp.ctr));
	barrier();
}

ALWAYS_INLINE void rcu_read_unlock_unfenced(void)
{
	tsan_reader_done();
	barrier();
	local_add((void *)URCU_TLS(urcu_bp_reader), -URCU_BP_GP_COUNT);
	barrier();
}

/* A read section that points may be passed in. Any context. */
void rcu_read_begin(struct perfsim_machine *machine);
void rcu_read_end(struct perfsim_machine *machine);

/* Wait until every read section that has begun has ended. May sleep. */
void rcu_synchronize(struct perfsim_machine *machine);

/* Call @release after a grace period, from some later call that may sleep. */
void rcu_defer(struct perfsim_machine *machine, struct rcu_deferred *deferred,
	       void (*release)(struct rcu_deferred *deferred));

/* Run all that is deferred, if there are @at_least that many. May sleep. */
void rcu_run_deferred(struct perfsim_machine *machine, uint32_t at_least);

#endif
