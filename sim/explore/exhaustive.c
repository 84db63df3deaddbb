/*
 * Every schedule with at most so many preemptions (Musuvathi and Qadeer, 2007), depth first. Each
 * run repeats the one before it up to the last step that has a choice left, and takes that.
 */
#include "sim/explore/search.h"

enum {
	NO_CHOICE = -1
};

struct exhaustive {
	struct strategy strategy;
	const struct step *before; /* the run's log, which this run overwrites as it goes */
	uint32_t repeated;	   /* how many of those steps to take again */
	bool diverged;
};

static int choose(struct strategy *strategy, const struct step *step, uint32_t index)
{
	struct exhaustive *search = container_of(strategy, struct exhaustive, strategy);

	if (index >= search->repeated)
		return step->usual;
	search->diverged |= search->before[index].choices != step->choices ||
			    search->before[index].actor != step->actor;
	return search->diverged ? step->usual : search->before[index].chosen;
}

static int cost(const struct step *step, int choice)
{
	return choice >= FIRST_INTERRUPT || (step->preempts && choice != step->usual);
}

/* The usual choice comes first, and then the others in order. */
static int next_choice(const struct step *step, int budget)
{
	uint32_t left = step->choices & ~(1U << step->usual);

	if (step->chosen != step->usual)
		left &= ~0U << (step->chosen + 1);
	return left && cost(step, lowest_bit(left)) <= budget ? lowest_bit(left) : NO_CHOICE;
}

/* Change the log into the start of the next schedule. Returns its length, or 0 after the last. */
static uint32_t backtrack(struct run *run)
{
	int budget = run->search.preemptions;

	for (uint32_t index = 0; index < run->step_count; index++)
		budget -= cost(&run->steps[index], run->steps[index].chosen);
	for (uint32_t index = run->step_count; index-- > 0;) {
		struct step *step = &run->steps[index];

		budget += cost(step, step->chosen);

		const int choice = next_choice(step, budget);

		if (choice != NO_CHOICE) {
			step->chosen = choice;
			return index + 1;
		}
	}
	return 0;
}

static void write_choices(const struct run *run)
{
	struct token token = { .kind = TOKEN_CHOICES };
	uint32_t last = 0;

	for (uint32_t index = 0; index < run->step_count; index++) {
		if (run->steps[index].chosen != run->steps[index].usual) {
			token_add(&token, index - last);
			token_add(&token, run->steps[index].chosen);
			last = index;
		}
	}
	token_write(run, &token);
}

int exhaustive_search(struct run *run)
{
	struct exhaustive search = { .strategy.choose = choose, .before = run->steps };
	int result;

	do {
		result = run_once(run, &search.strategy);
		if (result > 0) {
			write_choices(run);
		} else if (!result && (search.diverged || run->step_count < search.repeated)) {
			result = refuse(ESTALE, "the same choices led to different steps: does the "
						"set-up reset all that the bodies use?");
		} else if (!result) {
			search.repeated = backtrack(run);
			run->report->complete = !search.repeated;
		}
	} while (search_goes_on(run, result) && search.repeated);
	return result;
}

struct replay {
	struct strategy strategy;
	const uint64_t *next, *end; /* the token's pairs */
	uint32_t last;
};

static int choose_as_told(struct strategy *strategy, const struct step *step, uint32_t index)
{
	struct replay *replay = container_of(strategy, struct replay, strategy);

	if (replay->next == replay->end || replay->next[0] != index - replay->last)
		return step->usual;

	const uint64_t choice = replay->next[1];

	replay->next += 2;
	replay->last = index;
	return choice < 16 && step->choices >> choice & 1 ? (int)choice : step->usual;
}

int exhaustive_replay(struct run *run, const struct token *token)
{
	struct replay replay = {
		{ choose_as_told }, token->numbers, token->numbers + token->count, 0
	};

	return run_once(run, &replay.strategy);
}
