/*
 * unlocked-close: a close races with an open.
 * Linux: perf_trace_destroy() without event_mutex, as first posted in May 2010.
 */
#include "src/kernel/history/gallery.h"
#include "src/kernel/trace/registry.h"

static int lock_nothing(struct kernel *kernel UNUSED)
{
	gallery_mark("The close should take the registry lock next. It goes on without, so an open "
		     "can come in half way.");
	return 0;
}

static void unlock_nothing(struct kernel *kernel UNUSED)
{
}

static void set_hooks(struct kernel *kernel)
{
	kernel->registry->hooks.lock_to_close = lock_nothing;
	kernel->registry->hooks.unlock_after_close = unlock_nothing;
}

const struct fault unlocked_close = {
	.about = {
		.name = "unlocked-close",
		.mistake = "Close does not take the registry's lock. An open that comes in half "
			   "way sets up new lists, and the close frees those.",
		.scenario = "CPU 0 closes a tracepoint's only event while CPU 1 opens another. The "
			    "new one must then count a hit.",
		.mend = "Hold the registry's lock from dropping the count until all is freed.",
	},
	.set_hooks = set_hooks,
	.scenario = &close_against_open,
};
