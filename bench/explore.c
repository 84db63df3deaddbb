/*
 * The case that times a search: one schedule of a close against a hit, with its own machine.
 */
#include "bench/bench.h"

#include <time.h>

static uint64_t process_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/* The time is that of both threads, and takes in starting and ending the second. */
static uint64_t explore(void *state UNUSED, uint64_t count)
{
	const uint64_t begun = process_time();
	struct perfsim_report report;
	const int failed = perfsim_fault_explore(
		"no-grace-period", true, PERFSIM_OPTIONS(search, .runs = count, .replay = ""),
		&report);

	bench_require(!failed && report.runs == count, "%s", report.text);
	return process_time() - begun;
}

BENCH_CASE(explore, "explore", .target = 1, .ours = { .run_timed = explore },
	   .peer = FORK_EXIT_WAIT);
