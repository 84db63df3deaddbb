/*
 * nested-publish: a nested writer publishes a record that is not written yet.
 * Linux: perf_output_put_handle(), without its test of the nesting count.
 */
#include "src/kernel/events/variant.h"
#include "src/kernel/history/gallery.h"

static bool publish_at_any_depth(bool points, struct ring *ring)
{
	if (READ_ONCE(ring->nest) > 1)
		ring_show_head(points, ring, READ_ONCE(ring->head));
	return ring_publish(points, ring);
}

static const struct variant path_variant = { .points = true, .publish = publish_at_any_depth };

#include "src/kernel/trace/define_path.h"

const struct fault nested_publish = {
	.about = {
		.name = "nested-publish",
		.mistake = "A nested writer publishes the head too. That shows the reader the "
			   "record of the writer that it interrupted, which is not written yet.",
		.scenario = "A task, an IRQ and an NMI each fire the tracepoint once. A reader "
			    "looks at the ring after each interrupt, and at the end.",
		.mend = "Let only the outermost writer publish.",
	},
	.path = &(const struct path){ PATH_FUNCTIONS },
	.scenario = &hit_under_interrupts,
};
