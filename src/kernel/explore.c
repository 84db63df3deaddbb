/*
 * Searches and sweeps make a machine for each run. They belong to sim/, which knows only the
 * hardware, so here they are handed the means to make one with a kernel on it.
 */
#include "sim/explore/search.h"

static const struct machine_builder builder = { perfsim_machine_create, perfsim_machine_destroy };

int perfsim_explore(const struct perfsim_scenario *scenario, const struct perfsim_search *search,
		    struct perfsim_report *report)
{
	if (!report)
		return refuse_null("the place for the report");
	return explore_with(&builder, scenario, search, report);
}

int perfsim_sweep(const struct perfsim_sweep_options *options, struct perfsim_report *report)
{
	if (!report)
		return refuse_null("the place for the report");
	return sweep_with(&builder, options, report);
}
