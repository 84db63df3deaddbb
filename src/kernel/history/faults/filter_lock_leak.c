/*
 * filter-lock-leak: a refused filter leaves the registry locked.
 * Linux: ftrace_profile_set_filter(), as first posted in October 2009.
 */
#include "src/kernel/history/gallery.h"
#include "src/kernel/trace/registry.h"

static void just_return(struct kernel *kernel UNUSED)
{
	gallery_mark(
		"The filter is refused, and the call returns without releasing the registry lock.");
}

static void set_hooks(struct kernel *kernel)
{
	kernel->registry->hooks.unlock_after_refusal = just_return;
}

const struct fault filter_lock_leak = {
	.about = {
		.name = "filter-lock-leak",
		.mistake = "When setting a filter fails, the call returns with the registry's lock "
			   "held. The next open or close waits for ever.",
		.scenario = "Two CPUs set a filter on the same event. It takes only one, so one "
			    "call must fail.",
		.mend = "Send every error through the one exit that unlocks.",
	},
	.set_hooks = set_hooks,
	.scenario = &filter_against_filter,
};
