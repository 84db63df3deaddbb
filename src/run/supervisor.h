/*
 * What every file of the supervisor uses: the machine, the options, and giving up.
 */
#ifndef RUN_SUPERVISOR_H
#define RUN_SUPERVISOR_H

#include "sim/compiler.h"
#include "src/run/run.h"

#include <errno.h>
#include <perfsim/perfsim.h>
#include <stdlib.h>
#include <time.h>

#define RUN_HZ 250

extern struct run_options run_options;
extern struct perfsim_machine *run_machine;

static inline bool run_is_exact(void)
{
	return run_options.counts == COUNTS_EXACT || run_options.counts == COUNTS_STEPS;
}

/* Write "perfsim run: ..." to standard error. */
void run_warn(const char *format, ...) PRINTF(1, 2);

/* The same, and then exit with @status, which kills the program too. */
void run_fail(int status, const char *format, ...) PRINTF(2, 3) __attribute__((noreturn));

/* For a call that nothing the program does can make fail. Each returns what it is given. */
long run_check(long result);
void *run_allocated(void *block);

/* Make room for one more in an @array of @count items, which only this function has allocated. */
void *run_grown(void *array, size_t count, size_t item_size);

static inline uint64_t host_time(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static inline struct timespec timespec_of(uint64_t ns)
{
	return (struct timespec){ (time_t)(ns / 1000000000), (long)(ns % 1000000000) };
}

#endif
