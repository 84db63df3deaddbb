/*
 * Subjects take turns in rounds of about a millisecond, so that whatever else the host is doing
 * slows them alike. Times move with its load; the ratio within a round hardly does.
 */
#include "bench/measure.h"

#include <sys/resource.h>
#include <time.h>

#define ROUND_NS 1000000
#define BUDGET_NS 2000000000
#define USUAL_ROUNDS 101
#define FEWEST_ROUNDS 11
#define LONG_ROUNDS 3

static uint64_t clock_ns(clockid_t id)
{
	struct timespec now;

	clock_gettime(id, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

uint64_t thread_time(void)
{
	return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static uint64_t children_time(void)
{
	struct rusage usage;

	getrusage(RUSAGE_CHILDREN, &usage);
	return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000000ULL +
	       (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000ULL;
}

static uint64_t time_runs(const struct subject *subject, void *state, uint64_t count)
{
	if (subject->run_timed)
		return subject->run_timed(state, count);

	const uint64_t children = children_time();
	const uint64_t begun = thread_time();

	subject->run(state, count);

	const uint64_t own = thread_time() - begun;

	return own + (children_time() - children);
}

uint64_t one_round(const struct subject *subject, uint64_t count)
{
	void *state =
		subject->start ? subject->start(subject->argument) : (void *)subject->argument;

	if (!subject->is_long)
		time_runs(subject, state, count);

	const uint64_t ns = time_runs(subject, state, count);

	if (subject->finish)
		subject->finish(state, subject->is_long ? count : 2 * count);
	return max_u64(ns, 1);
}

uint64_t runs_in_a_round(const struct subject *subject)
{
	if (subject->is_long)
		return 1;
	for (uint64_t count = 1;; count *= 8) {
		const uint64_t ns = one_round(subject, count);

		if (ns >= ROUND_NS / 4)
			return max_u64(mul_div(count, ROUND_NS, ns), 1);
	}
}

static int compare_doubles(const void *a, const void *b)
{
	const double first = *(const double *)a, second = *(const double *)b;

	return (first > second) - (first < second);
}

struct spread spread_of(double *values, int count)
{
	qsort(values, count, sizeof(*values), compare_doubles);
	return (struct spread){ values[count / 4],
				(values[(count - 1) / 2] + values[count / 2]) / 2,
				values[count - 1 - count / 4] };
}

static bool is_enough(int done, int rounds, uint64_t deadline)
{
	if (rounds)
		return done == rounds;
	return done == USUAL_ROUNDS ||
	       (done >= FEWEST_ROUNDS && clock_ns(CLOCK_MONOTONIC) > deadline);
}

void measure(const struct subject *subjects, size_t count, int rounds, struct timing *timings)
{
	struct series {
		uint64_t runs;
		double ns[MAX_ROUNDS], ratio[MAX_ROUNDS];
	} *series = cli_allocated(calloc(count, sizeof(*series)));
	int done = 0;

	if (!rounds && subjects[0].is_long)
		rounds = LONG_ROUNDS;
	for (size_t i = 0; i < count; i++)
		series[i].runs = runs_in_a_round(&subjects[i]);

	const uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + BUDGET_NS;

	for (; !is_enough(done, rounds, deadline); done++)
		for (size_t i = 0; i < count; i++) {
			series[i].ns[done] = (double)one_round(&subjects[i], series[i].runs) /
					     (double)(series[i].runs * (subjects[i].items ?: 1));
			series[i].ratio[done] = series[i].ns[done] / series[0].ns[done];
		}
	for (size_t i = 0; i < count; i++) {
		if (subjects[i].end)
			subjects[i].end(subjects[i].argument);
		timings[i].ns = spread_of(series[i].ns, done);
		timings[i].ratio = spread_of(series[i].ratio, done);
	}
	free(series);
	bench_require(!perfsim_misuse_count(), "a case misused the library");
}

uint64_t bench_random(uint64_t *state)
{
	*state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
	return *state >> 32;
}
