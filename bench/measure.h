/*
 * Timing subjects against each other.
 */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include "bench/bench.h"

#define MAX_ROUNDS 1001

/* The median of the rounds, and the quartiles on each side of it. */
struct spread {
	double low, median, high;
};

struct timing {
	struct spread ns;    /* for one item */
	struct spread ratio; /* of this subject's time to the first one's, round by round */
};

/* Time @count subjects in turn, for @rounds rounds. 0 is 101, or as many as fit in two seconds. */
void measure(const struct subject *subjects, size_t count, int rounds, struct timing *timings);

/* Returns the time of @count runs, after as many that fill the caches and fault the pages in. */
uint64_t one_round(const struct subject *subject, uint64_t count);

/* The count that makes a round of @subject last about a millisecond. */
uint64_t runs_in_a_round(const struct subject *subject);

/* Sorts @values. */
struct spread spread_of(double *values, int count);

uint64_t thread_time(void);

#endif
