/*
 * What the family of sequences for counters shares between its generator and its observer.
 */
#ifndef DIFFERENTIAL_COUNTERS_H
#define DIFFERENTIAL_COUNTERS_H

#include "world.h"

/* The value of a CUSTOM step. */
enum custom_step {
	AWAIT_TICK,  /* make no call until the next tick */
	ENTER_CHILD, /* other: a new thread, which goes on from here while its parent sleeps */
	LEAVE_CHILD, /* the thread exits, and its parent goes on */
};

/* Every sample has these words, and no others. */
#define SAMPLE_TYPE (PERF_SAMPLE_TID | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_PERIOD)

/* counters.c */
void counters_generate(struct sequence *sequence, struct random *random);

/* slots.c */

/* Go to the first slot of a tick. */
void slots_begin(void);
/* Work until the slot is over. Returns false if it had been over for some time. */
bool slot_finish(void);
/* Whether the tick comes at the start of the slot that has just begun. */
bool slot_has_tick(void);
/* @ns as a number of slots. */
int64_t in_slots(int64_t ns);
/* Run @function in a new thread, and sleep until that has exited. Returns 0 or -1, as a call does.
 */
int run_in_thread(int (*function)(void *));

#endif
