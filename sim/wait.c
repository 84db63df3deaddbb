/*
 * Waiting. Every wait in the library comes through here, so that a scheduler sees it.
 * Linux: wait_event() and cpu_relax().
 */
#include "sim/wait.h"
#include "sim/cancel.h"
#include "sim/cpu.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <urcu/arch.h>

enum {
	SPINS = 200, /* most waits are for a few instructions on another core */
	FIRST_NAP_NS = 20000,
	LONGEST_NAP_NS = 1000000,
};

static uint32_t wakeups, sleepers;

/* The hit path wakes nobody when it ends a wait, so no sleep is longer than a nap. */
static void nap(ready_fn *ready, const void *object, long ns)
{
	const int saved_errno = errno;

	__atomic_add_fetch(&sleepers, 1, __ATOMIC_SEQ_CST);

	const uint32_t seen = load_acquire(wakeups);

	if (!ready(object))
		syscall(SYS_futex, &wakeups, FUTEX_WAIT_PRIVATE, seen,
			&(struct timespec){ .tv_nsec = ns }, NULL, 0);
	__atomic_sub_fetch(&sleepers, 1, __ATOMIC_RELAXED);
	errno = saved_errno;
}

void wake_waiters(void)
{
	if (!READ_ONCE(sleepers))
		return;
	__atomic_add_fetch(&wakeups, 1, __ATOMIC_RELEASE);
	syscall(SYS_futex, &wakeups, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

/* What a cancelled thread must do to get out of the call that it waits in. */
struct way_out {
	uint32_t depth;
	void (*finish)(void *data);
	void *data;
};

static void take_way_out(void *data)
{
	const struct way_out *way = data;

	if (!way)
		return;

	CANCEL_HELD();
	blocking_end(way->depth);
	way->finish(way->data);
}

/* Even with no @way, the handler lets AddressSanitizer know that the frames above are gone. */
static void test_cancel(struct way_out *way)
{
	pthread_cleanup_push(take_way_out, way);
	pthread_testcancel();
	pthread_cleanup_pop(false);
}

/* Cancellation is let in for this one step, so that it cannot strike in a condition. */
static void let_cancel_in(struct way_out *way)
{
	cancel_restore(this_thread.cancel_state);
	test_cancel(way);
	cancel_hold();
}

/* Without a @way out, it cannot be cancelled. */
static bool block(ready_fn *ready, const void *object, const char *what, uint64_t ns,
		  struct way_out *way)
{
	if (this_thread.scheduler) {
		this_thread.scheduler->wait(ready, object, what, ns != FOR_EVER);
		return ready(object);
	}
	for (int spin = 0; spin < SPINS; spin++) {
		if (ready(object))
			return true;
		caa_cpu_relax();
	}

	const uint64_t start = host_clock(CLOCK_MONOTONIC);

	for (uint64_t length = FIRST_NAP_NS; !ready(object);
	     length = min_u64(2 * length, LONGEST_NAP_NS)) {
		if (host_clock(CLOCK_MONOTONIC) - start >= ns)
			return false;
		if (way)
			let_cancel_in(way);
		nap(ready, object, (long)length);
	}
	return true;
}

void wait_in_place(ready_fn *ready, const void *object, const char *what)
{
	if (!ready(object))
		block(ready, object, what, FOR_EVER, NULL);
}

uint32_t blocking_begin(void)
{
	const uint32_t depth = this_thread.inside;

	/* A thread that has borrowed one CPU could not take its own back in time. */
	if (this_thread.cpu == this_thread.home)
		store_release(this_thread.inside, 0);
	return depth;
}

void blocking_end(uint32_t depth)
{
	WRITE_ONCE(this_thread.inside, depth);
	if (this_thread.cpu)
		cpu_poll(this_thread.cpu);
}

bool wait_for(ready_fn *ready, const void *object, const char *what, uint64_t ns)
{
	if (ready(object))
		return true;

	const uint32_t depth = blocking_begin();
	const bool is_ready = block(ready, object, what, ns, NULL);

	blocking_end(depth);
	return is_ready;
}

void wait_until(ready_fn *ready, const void *object, const char *what)
{
	wait_for(ready, object, what, FOR_EVER);
}

void cancellation_point(void)
{
	if (this_thread.inside)
		return;
	library_enter(); /* another thread may have borrowed this CPU */

	const bool may_sleep = !cannot_sleep_reason();

	library_leave();
	if (may_sleep)
		test_cancel(NULL);
}

bool wait_cancellable(ready_fn *ready, const void *object, const char *what, uint64_t ns,
		      void (*finish)(void *data), void *data)
{
	/* Any call around this one would be cut short too. */
	if (this_thread.inside != 1 || this_thread.sleeping_calls != 1 || cannot_sleep_reason())
		return wait_for(ready, object, what, ns);

	struct way_out way = { blocking_begin(), finish, data };
	const bool is_ready = block(ready, object, what, ns, &way);

	blocking_end(way.depth);
	return is_ready;
}
