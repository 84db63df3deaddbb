/*
 * no-grace-period: the last close frees what a hit is still reading.
 * Linux: perf_trace_destroy(), as the per-CPU lists were first posted in May 2010.
 */
#include "src/kernel/history/gallery.h"
#include "src/kernel/trace/registry.h"

static void await_nobody(struct kernel *kernel UNUSED)
{
	gallery_mark("A grace period should come next, but this kernel goes straight on to free.");
}

static void set_hooks(struct kernel *kernel)
{
	kernel->registry->hooks.await_readers = await_nobody;
}

const struct fault no_grace_period = {
	.about = {
		.name = "no-grace-period",
		.mistake = "The last close removes the probe and frees the lists and buffers at "
			   "once. A hit that has already found the probe goes on to use them.",
		.scenario = "CPU 0 closes a tracepoint's only event while CPU 1 fires the "
			    "tracepoint.",
		.mend = "Wait for a grace period between removing the probe and freeing what it "
			"uses.",
	},
	.set_hooks = set_hooks,
	.scenario = &close_against_hit,
};
