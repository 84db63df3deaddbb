/*
 * unlocked-close: a close races with an open.
 * Linux: perf_trace_destroy() without event_mutex, as first posted in May 2010.
 */
#include "src/kernel/history/gallery.h"
#include "src/kernel/steps.h"

static int lock_nothing(struct kernel *kernel UNUSED)
{
	return 0;
}

static void unlock_nothing(struct kernel *kernel UNUSED)
{
}

static const struct steps path_steps = { .points = true,
					 .lock_registry = lock_nothing,
					 .unlock_registry = unlock_nothing };

#include "src/kernel/define_path.h"

const struct fault unlocked_close = {
	.about = {
		.name = "unlocked-close",
		.mistake = "Close does not take the registry's lock. An open that comes in half "
			   "way sets up new lists, and the close frees those.",
		.scenario = "CPU 0 closes a tracepoint's only event while CPU 1 opens another. The "
			    "new one must then count a hit.",
		.mend = "Hold the registry's lock from dropping the count until all is freed.",
	},
	.path = &(const struct path){ PATH_FUNCTIONS },
	.scenario = &close_against_open,
};
