/*
 * perfsim_explore(): read the options and the environment, then search or replay.
 */
#include "sim/explore/search.h"
#include "sim/cancel.h"
#include "sim/options.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	DEFAULT_RUNS = 1000,
	DEFAULT_PREEMPTIONS = 2,
	MAX_STEPS = 10000000,
};

bool search_goes_on(const struct run *run, int result)
{
	const struct perfsim_search *search = &run->search;
	const uint64_t runs = ++run->report->runs;

	return !result && (!search->progress || search->progress(runs, search->data)) &&
	       runs != search->runs;
}

static int read_seeds(struct perfsim_search *search)
{
	const char *range = getenv("PERFSIM_SEEDS");
	char first[20], last[20], extra;

	search->runs = DEFAULT_RUNS;
	if (!range || !*range)
		return 0;
	if (sscanf(range, " %19[0-9]-%19[0-9] %c", first, last, &extra) != 2 ||
	    strtoull(first, NULL, 10) > strtoull(last, NULL, 10))
		return refuse(EINVAL, "PERFSIM_SEEDS is '%.60s', not a range such as 0-999", range);
	search->seed = strtoull(first, NULL, 10);
	search->runs = strtoull(last, NULL, 10) - search->seed + 1;
	return 0;
}

static int read_search(struct perfsim_search *search, const struct perfsim_search *given)
{
	const int error = options_copy(search, sizeof(*search), given);

	if (error)
		return error;
	if (search->method != PERFSIM_PCT && search->method != PERFSIM_EXHAUSTIVE)
		return refuse(EINVAL, "a search's method is PERFSIM_PCT or PERFSIM_EXHAUSTIVE");
	if (search->preemptions < -1 || search->preemptions > PERFSIM_MAX_PREEMPTIONS)
		return refuse(EINVAL, "a run has at most %d preemptions, not %d",
			      PERFSIM_MAX_PREEMPTIONS, search->preemptions);
	if (search->max_steps > MAX_STEPS)
		return refuse(EINVAL, "a run has at most %d steps", MAX_STEPS);
	search->preemptions = search->preemptions < 0 ? 0 :
							search->preemptions ?: DEFAULT_PREEMPTIONS;
	if (search->method == PERFSIM_EXHAUSTIVE)
		return search->seed ? refuse(EINVAL, "an exhaustive search takes no seed") : 0;
	if (!search->seed && !search->runs)
		return read_seeds(search);
	search->runs = search->runs ?: DEFAULT_RUNS;
	return 0;
}

static int replay(struct run *run, const struct token *token)
{
	if (token->kind == TOKEN_INSTRUCTION)
		return refuse(ENOENT, "that token belongs to a sweep");
	run->report->runs = 1;
	run->report->method = token->kind == TOKEN_PCT ? PERFSIM_PCT : PERFSIM_EXHAUSTIVE;
	return token_check_replay(run, token,
				  token->kind == TOKEN_PCT ? pct_run(run, token)
							   : exhaustive_replay(run, token));
}

static int search_or_replay(struct run *run, char *how, size_t how_size)
{
	const struct perfsim_search *search = &run->search;
	struct token token;
	int result = token_read(run, &token);

	if (result)
		return result;
	if (token.kind != TOKEN_NONE) {
		snprintf(how, how_size, "a replay");
		return replay(run, &token);
	}
	run->report->method = search->method;
	if (search->method == PERFSIM_PCT) {
		snprintf(how, how_size, "PCT from seed %" PRIu64, search->seed);
		return pct_search(run);
	}
	result = exhaustive_search(run);
	snprintf(how, how_size, "%s exhaustive search with a preemption bound of %d",
		 result || run->report->complete ? "an" : "an unfinished", search->preemptions);
	return result;
}

/* Nothing was tried in the middle of such a body, so the search must not call itself complete. */
static void warn_of_silent_bodies(const struct run *run, struct perfsim_report *report)
{
	for (int body = 0; body < PERFSIM_MAX_BODIES; body++) {
		const size_t used = strlen(report->text);

		if (!run->scenario.bodies[body] || run->heard >> body & 1)
			continue;
		report->complete = false;
		snprintf(
			report->text + used, sizeof(report->text) - used,
			"warning: body %d passed no point, so nothing was tried in the middle of it: "
			"mark its steps with perfsim_pass_point(), or use perfsim_sweep()\n",
			body);
	}
}

int explore_with(const struct machine_builder *builder, const struct perfsim_scenario *scenario,
		 const struct perfsim_search *given, struct perfsim_report *report)
{
	struct perfsim_search search;
	struct run run;
	char how[96] = "";
	int result = read_search(&search, given);

	CANCEL_HELD();
	*report = (struct perfsim_report){ 0 };
	result = result ?: run_open(&run, builder, scenario, &search, report);
	if (!result) {
		run.options.points = true;
		result = search_or_replay(&run, how, sizeof(how));
		run_close(&run);
	}
	story_conclude(report, result, how);
	if (!result)
		warn_of_silent_bodies(&run, report);
	return result;
}
