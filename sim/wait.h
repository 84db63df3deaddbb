/*
 * Waiting. Every wait in the library comes through here, so that a scheduler sees it.
 * Linux: wait_event() and cpu_relax().
 */
#ifndef SIM_WAIT_H
#define SIM_WAIT_H

#include "sim/thread.h"

#define FOR_EVER UINT64_MAX

/* Wait until @ready(@object). Meanwhile this thread's CPU can be borrowed, if it is unmasked. */
void wait_until(ready_fn *ready, const void *object, const char *what);

/* The same for at most @ns of the host's time. Returns whether it is ready. */
bool wait_for(ready_fn *ready, const void *object, const char *what, uint64_t ns);

/**
 * wait_for() as a cancellation point, if the outermost call is a sleeping one and its caller could
 * have been cancelled. Hold no lock. If the thread is cancelled this does not return, but calls
 * @finish(@data), which must give back what the call holds and end the call.
 */
bool wait_cancellable(ready_fn *ready, const void *object, const char *what, uint64_t ns,
		      void (*finish)(void *data), void *data);

/* Start a call that is a cancellation point with this, so that it is one even if it never waits. */
void cancellation_point(void);

/* As wait_until(), without lending the CPU or taking its interrupts. */
void wait_in_place(ready_fn *ready, const void *object, const char *what);

/* Make waiters look again. They also do so by themselves, at least every millisecond. */
void wake_waiters(void);

/* Bracket code that blocks and does not touch the CPU, so that it can be borrowed meanwhile. */
uint32_t blocking_begin(void);
void blocking_end(uint32_t depth);

#endif
