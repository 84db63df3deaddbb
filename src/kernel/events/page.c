/*
 * An event's count and times in the first page of its ring, for a reader that makes no call.
 * Linux: perf_event_update_userpage().
 */
#include "src/kernel/events/page.h"
#include "src/kernel/events/event.h"
#include "src/kernel/events/time.h"
#include "src/kernel/ring/ring.h"

/* How a reader turns the cycle counter into the time of samples, and the time since @now. */
static void write_cycle_scale(struct perf_event_mmap_page *page, const struct perfsim_event *event,
			      uint64_t now)
{
	const struct cycle_scale *scale = &event->kernel->sim.cycles;

	/* The event of a task that is not running has no time of its own. */
	now = now ?: cycles_to_ns(scale, cycles_read_ordered());
	page->cap_user_time = 1;
	page->cap_user_time_zero = !event->attr.use_clockid;
	WRITE_ONCE(page->time_mult, scale->mult);
	WRITE_ONCE(page->time_shift, scale->shift);
	WRITE_ONCE(page->time_offset, scale->zero - now);
	if (!event->attr.use_clockid)
		WRITE_ONCE(page->time_zero, scale->zero);
}

static void write_fields(struct perf_event_mmap_page *page, const struct perfsim_event *event,
			 uint64_t now)
{
	const struct event_times times = event_times(event, now);
	const uint32_t index =
		event->state == PERFSIM_EVENT_ACTIVE && !event->hw.stopped && event->offers_rdpmc
			? event->hw.index
			: 0;

	/* With an index, the reader adds what rdpmc gives, so take away what is counted already. */
	WRITE_ONCE(page->index, index);
	WRITE_ONCE(page->offset, READ_ONCE(event->count) + READ_ONCE(event->child_count) -
					 (index ? event->hw.prev_count : 0));
	WRITE_ONCE(page->time_enabled, times.enabled + READ_ONCE(event->child_enabled));
	WRITE_ONCE(page->time_running, times.running + READ_ONCE(event->child_running));
	page->cap_user_rdpmc = event->offers_rdpmc;
	if (event->pmc_width)
		WRITE_ONCE(page->pmc_width, event->pmc_width);
	if (event->kernel->sim.cycles.factor)
		write_cycle_scale(page, event, now);
}

void event_write_page(struct perfsim_event *event, uint64_t now)
{
	if (!READ_ONCE(event->ring))
		return;
	rcu_read_begin(&event->kernel->sim);

	const struct ring *ring = load_acquire(event->ring);

	/* A reader that sees the same even lock before and after has a whole set of values. */
	if (ring) {
		__atomic_add_fetch(&ring->page->lock, 1, __ATOMIC_ACQ_REL);
		write_fields(ring->page, event, now);
		__atomic_add_fetch(&ring->page->lock, 1, __ATOMIC_RELEASE);
	}
	rcu_read_end(&event->kernel->sim);
}

void perfsim_event_update_page(struct perfsim_event *event)
{
	event_write_page(event, perfsim_now());
}
