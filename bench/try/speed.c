/*
 * Is it faster? The two sides take turns on one host CPU, in rounds of about a millisecond.
 *
 * Where its memory happens to lie can make one process faster than another for as long as it
 * lives. So rounds are not independent trials, and processes are: each new pair of them gives one
 * ratio for each hit, and the interval is that of the median of those ratios.
 */
#include "bench/try/try.h"

#include <inttypes.h>
#include <math.h>

#define ROUNDS_IN_A_PAIR 3
#define LEAST_CHANGE 1.0 /* in percent: two copies of one file can differ by less */

struct pair {
	struct child sides[SIDE_COUNT];
	const char *failure; /* of the patched side */
};

static void start_pair(struct pair *pair, const struct request *request, int first)
{
	size_t count = 0;

	while (request->options[count])
		count++;

	const char **arguments = cli_allocated(calloc(count + 2, sizeof(*arguments)));

	arguments[0] = "serve";
	memcpy(arguments + 1, request->options, count * sizeof(*arguments));
	for (int i = 0; i < SIDE_COUNT; i++)
		pair->sides[i ^ first] =
			child_start(request->folders[i ^ first], "perfsim-try", arguments);
	free(arguments);
}

static void finish_pair(struct pair *pair)
{
	child_finish(&pair->sides[BEFORE], false);
	if (!pair->failure)
		pair->failure = child_finish(&pair->sides[AFTER], false);
}

static double ask(struct pair *pair, enum side side, const char *verb, size_t hit, uint64_t count)
{
	struct child *child = &pair->sides[side];
	char line[64];

	if (pair->failure)
		return 1;
	fprintf(child->input, "%s %zu %" PRIu64 "\n", verb, hit, count);
	fflush(child->input);
	if (fgets(line, sizeof(line), child->output))
		return strtod(line, NULL);
	pair->failure = child_finish(child, false) ?: "ended";
	bench_require(side == AFTER, "the side without the patch %s", pair->failure);
	return 1;
}

struct series {
	uint64_t count; /* of hits in a round */
	double ns[SIDE_COUNT][MAX_ROUNDS], ratios[MAX_ROUNDS];
};

/* Chance decides who goes first, so that with no real change a ratio is as often low as high. */
static void time_hit(struct pair *pair, size_t hit, struct series *series, int number,
		     uint64_t *seed)
{
	double ns[SIDE_COUNT][ROUNDS_IN_A_PAIR], ratios[ROUNDS_IN_A_PAIR];

	for (int round = 0; round < ROUNDS_IN_A_PAIR; round++) {
		const int first = (int)(bench_random(seed) % SIDE_COUNT);

		for (int i = 0; i < SIDE_COUNT; i++)
			ns[i ^ first][round] = ask(pair, i ^ first, "time", hit, series->count);
		ratios[round] = ns[AFTER][round] / ns[BEFORE][round];
	}
	for (int side = 0; side < SIDE_COUNT; side++)
		series->ns[side][number] = spread_of(ns[side], ROUNDS_IN_A_PAIR).median;
	series->ratios[number] = spread_of(ratios, ROUNDS_IN_A_PAIR).median;
}

/*
 * Each ratio is below the true median as often as a coin shows heads, whatever the noise is like.
 * Returns how many may be left out at each end.
 */
static int outliers_allowed(int pairs)
{
	double chance = 2 * pow(0.5, pairs); /* that just this many are on one side or the other */
	double risk = chance;

	for (int count = 0;; count++) {
		chance *= (double)(pairs - count) / (count + 1);
		if (100 * (1 - risk - chance) < CONFIDENCE)
			return count;
		risk += chance;
	}
}

static double percent(double ratio)
{
	return 100 * (ratio - 1);
}

static void judge(struct speed *speed, double *ratios, int pairs)
{
	const int outliers = outliers_allowed(pairs);

	speed->change = percent(spread_of(ratios, pairs).median);
	speed->low = percent(ratios[outliers]);
	speed->high = percent(ratios[pairs - 1 - outliers]);
	if (speed->high < -LEAST_CHANGE)
		speed->verdict = "faster";
	else
		speed->verdict = speed->low > LEAST_CHANGE ? "slower" : "same";
}

static void step_and_size(struct pair *pair, struct speeds *speeds, struct series *series)
{
	for (size_t hit = 0; hit < speeds->count; hit++) {
		series[hit].count = (uint64_t)ask(pair, BEFORE, "size", hit, 0);
		/* A size of 0 says that the side is too old to have the hit. */
		if (series[hit].count == 0 || ask(pair, AFTER, "size", hit, 0) == 0) {
			speeds->count = hit;
			return;
		}
		for (int side = 0; side < SIDE_COUNT; side++)
			speeds->rows[hit].instructions[side] = ask(pair, side, "step", hit, 0);
	}
}

const char *speeds_measure(struct speeds *speeds, const struct request *request,
			   const struct hits *hits)
{
	struct series *series = cli_allocated(calloc(hits->count, sizeof(*series)));
	struct pair pair = { 0 };
	uint64_t seed = thread_time();

	*speeds = (struct speeds){ .count = hits->count, .pairs = request->pairs };
	start_pair(&pair, request, BEFORE);
	step_and_size(&pair, speeds, series);
	finish_pair(&pair);
	for (int number = 0; number < request->pairs && !pair.failure; number++) {
		start_pair(&pair, request, number % SIDE_COUNT);
		for (size_t hit = 0; hit < speeds->count; hit++)
			time_hit(&pair, hit, &series[hit], number, &seed);
		finish_pair(&pair);
	}
	for (size_t hit = 0; hit < speeds->count && !pair.failure; hit++) {
		struct speed *speed = &speeds->rows[hit];

		speed->name = hits->names[hit];
		for (int side = 0; side < SIDE_COUNT; side++)
			speed->ns[side] = spread_of(series[hit].ns[side], request->pairs).median;
		judge(speed, series[hit].ratios, request->pairs);
	}
	free(series);
	return pair.failure;
}
