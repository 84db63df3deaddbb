/*
 * filter-lock-leak: a refused filter leaves the registry locked.
 * Linux: ftrace_profile_set_filter(), as first posted in October 2009.
 */
#include "src/kernel/history/gallery.h"
#include "src/kernel/steps.h"

static void just_return(struct kernel *kernel UNUSED)
{
}

static const struct steps path_steps = { .points = true, .refuse_filter = just_return };

#include "src/kernel/define_path.h"

const struct fault filter_lock_leak = {
	.about = {
		.name = "filter-lock-leak",
		.mistake = "When setting a filter fails, the call returns with the registry's lock "
			   "held. The next open or close waits for ever.",
		.scenario = "Two CPUs set a filter on the same event. It takes only one, so one "
			    "call must fail.",
		.mend = "Send every error through the one exit that unlocks.",
	},
	.path = &(const struct path){ PATH_FUNCTIONS },
	.scenario = &filter_against_filter,
};
