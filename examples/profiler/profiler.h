/*
 * A small profiler of page faults, over all CPUs. It is plain Linux code, with nothing of
 * perfsim's.
 */
#ifndef PROFILER_H
#define PROFILER_H

#include <stdint.h>

#define PROFILE_PAGES 16

struct profile {
	uint64_t faults[PROFILE_PAGES]; /* by the number of the page, modulo PROFILE_PAGES */
};

struct profiler;

/* Each returns 0 or an errno. */
int profiler_open(struct profiler **opened);

/* Read the rings on a thread of their own, until profiler_close(). */
int profiler_start(struct profiler *profiler);

/* Read them once on this thread, if that one has not been started. */
void profiler_collect(struct profiler *profiler);

int profiler_close(struct profiler *profiler, struct profile *profile);

#endif
