/*
 * Probabilistic concurrency testing (Burckhardt, Kothari, Musuvathi and Nagarakatte, 2010): always
 * run the actor with the highest priority, and drop that to the lowest at a few random steps.
 * Unlike a random choice at each step, this often leaves one CPU stalled for a long time.
 */
#include "sim/explore/search.h"

struct pct {
	struct strategy strategy;
	int priorities[PERFSIM_MAX_BODIES];
	int lowest;
	uint32_t change_count;
	uint32_t changes[PERFSIM_MAX_PREEMPTIONS];
	/* Each interrupt comes at its first chance after this step. */
	uint32_t arrivals[PERFSIM_MAX_SCENARIO_INTERRUPTS];
};

static int choose(struct strategy *strategy, const struct step *step, uint32_t index)
{
	struct pct *pct = container_of(strategy, struct pct, strategy);
	int best = step->usual;

	for (uint32_t i = 0; i < pct->change_count; i++)
		if (pct->changes[i] == index)
			pct->priorities[step->actor] = --pct->lowest;
	for (uint32_t left = step->choices; left; left &= left - 1) {
		const int choice = lowest_bit(left);

		if (choice < FIRST_INTERRUPT) {
			if (pct->priorities[choice] > pct->priorities[best])
				best = choice;
		} else if (pct->arrivals[choice - FIRST_INTERRUPT] <= index) {
			return choice;
		}
	}
	return best;
}

static uint32_t random_below(uint64_t *state, uint64_t limit)
{
	return hash_mix(hash_mix(++*state, 0), 0) % limit;
}

int pct_run(struct run *run, const struct token *token)
{
	const uint64_t most_changes = token->numbers[1], steps = token->numbers[2];
	struct pct pct = { .strategy.choose = choose };
	uint64_t state = hash_mix(token->numbers[0], 1);

	for (int i = 0; i < PERFSIM_MAX_BODIES; i++) {
		const uint32_t other = random_below(&state, i + 1);

		pct.priorities[i] = pct.priorities[other];
		pct.priorities[other] = i;
	}
	/* A further change can undo the stall that a simpler fault needs, so vary their number. */
	pct.change_count = most_changes ? 1 + random_below(&state, most_changes) : 0;
	for (uint32_t i = 0; i < pct.change_count; i++)
		pct.changes[i] = random_below(&state, steps);
	for (size_t i = 0; i < ARRAY_SIZE(pct.arrivals); i++)
		pct.arrivals[i] = random_below(&state, steps);
	return run_once(run, &pct.strategy);
}

int pct_search(struct run *run)
{
	/* The usual schedule measures a run, so a seed means the same wherever a search starts. */
	int result = run_once(run, NULL);
	struct token token = { .kind = TOKEN_PCT, .count = 3 };

	if (result) {
		run->report->runs = 1;
		if (result > 0)
			token_write(run, &(struct token){ .kind = TOKEN_CHOICES });
		return result;
	}
	token.numbers[1] = run->search.preemptions;
	token.numbers[2] = run->step_count;
	do {
		token.numbers[0] = run->search.seed + run->report->runs;
		result = pct_run(run, &token);
	} while (search_goes_on(run, result));
	if (result > 0)
		token_write(run, &token);
	return result;
}
