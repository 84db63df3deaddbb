/*
 * Waiting. Every wait in the library comes through here, so that a scheduler sees it.
 * Linux: wait_event() and cpu_relax().
 */
#ifndef SIM_WAIT_H
#define SIM_WAIT_H

#include "sim/thread.h"

/* Wait until @ready(@object). Meanwhile this thread's CPU can be borrowed, if it is unmasked. */
void wait_until(ready_fn *ready, const void *object, const char *what);

/* The same for at most @ns of the host's time. Returns whether it is ready. */
bool wait_for(ready_fn *ready, const void *object, const char *what, uint64_t ns);

/* The same, without lending the CPU or taking its interrupts. */
void wait_in_place(ready_fn *ready, const void *object, const char *what);

/* Make waiters look again. They also do so by themselves, at least every millisecond. */
void wake_waiters(void);

/* Bracket code that blocks and does not touch the CPU, so that it can be borrowed meanwhile. */
uint32_t blocking_begin(void);
void blocking_end(uint32_t depth);

#endif
