/*
 * two-buffers-unmasked: the two buffers of 2009, without the masking that made them enough.
 * Linux: perf_trace_buf_prepare(), between those two designs.
 */
#include "src/kernel/history/designs/masked.h"
#include "src/kernel/history/gallery.h"

static const struct variant path_variant = { .points = true, .buffer = nmi_or_other_buffer };

#include "src/kernel/trace/define_path.h"

const struct fault two_buffers_unmasked = {
	.about = {
		.name = "two-buffers-unmasked",
		.mistake = "Hits run with interrupts allowed, but a CPU has only two buffers: one "
			   "for NMIs, and one for all else. An IRQ builds its record over the "
			   "task's.",
		.scenario = "A task, an IRQ and an NMI each fire the tracepoint once. A reader "
			    "looks at the ring after each interrupt, and at the end.",
		.mend = "Give each of the four contexts a buffer of its own.",
	},
	.path = &(const struct path){ PATH_FUNCTIONS },
	.scenario = &hit_under_interrupts,
};
