/*
 * The searches. Each returns as run_once() does, having counted its runs in the report and written
 * the token of a failure.
 */
#ifndef SIM_EXPLORE_SEARCH_H
#define SIM_EXPLORE_SEARCH_H

#include "sim/explore/token.h"

#include <perfsim/sweep.h>

int pct_search(struct run *run);
int pct_run(struct run *run, const struct token *token);

int exhaustive_search(struct run *run);
int exhaustive_replay(struct run *run, const struct token *token);

/* Count a run that ended with @result. Returns whether the search should go on. */
bool search_goes_on(const struct run *run, int result);

/* perfsim_explore() and perfsim_sweep(), given the means to make a machine. */
int explore_with(const struct machine_builder *builder, const struct perfsim_scenario *scenario,
		 const struct perfsim_search *given, struct perfsim_report *report);
int sweep_with(const struct machine_builder *builder, const struct perfsim_sweep_options *given,
	       struct perfsim_report *report);

#endif
