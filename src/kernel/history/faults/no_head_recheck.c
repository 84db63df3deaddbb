/*
 * no-head-recheck: the outermost writer misses an NMI's record as it leaves.
 * Linux: perf_output_put_handle(), without its second look at the head.
 */
#include "src/kernel/events/variant.h"
#include "src/kernel/history/gallery.h"

static bool publish_once(bool points, struct ring *ring)
{
	if (READ_ONCE(ring->nest) > 1)
		return ring_publish(points, ring);

	const uint64_t head = READ_ONCE(ring->head);

	ring_show_head(points, ring, head);
	barrier();
	WRITE_ONCE(ring->nest, 0);
	if (READ_ONCE(ring->head) != head)
		gallery_mark("A nested writer has added a record since this head was read. This "
			     "writer leaves without looking again, so nobody publishes it.");
	return true;
}

static const struct variant path_variant = { .points = true, .publish = publish_once };

#include "src/kernel/trace/define_path.h"

const struct fault no_head_recheck = {
	.about = {
		.name = "no-head-recheck",
		.mistake = "The outermost writer publishes the head that it read, and leaves. An "
			   "NMI in between finds itself nested, so nobody publishes its record.",
		.scenario = "A task, an IRQ and an NMI each fire the tracepoint once. A reader "
			    "looks at the ring after each interrupt, and at the end.",
		.mend = "After leaving, read the head again, and publish again if it has moved.",
	},
	.path = &(const struct path){ PATH_FUNCTIONS },
	.scenario = &hit_under_interrupts,
};
