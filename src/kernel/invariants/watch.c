/*
 * perfsim_watch_invariants(): find the events and rings, show them each step of the run, and see
 * at its end that every hit is accounted for.
 *
 * A run keeps what is freed until it ends, so an event or a ring can be looked at after its close.
 */
#include "src/kernel/invariants/watch.h"
#include "sim/alloc.h"
#include "src/kernel/events/event.h"
#include "src/kernel/ring/ring.h"

#include <inttypes.h>
#include <string.h>

struct watched_event {
	const struct perfsim_event *event;
	const struct ring *ring;
	struct watched_ring *output; /* or NULL */
	struct perfsim_hits first;
	uint64_t reached; /* hits in its account, at the last look */
	uint64_t due;	  /* hits that the points say were fired at it */
	bool disturbed;	  /* it has been scheduled in or out, so it may have missed some */

	/* A bit for each actor whose read section has reached it, and what that could find. */
	uint32_t visitors;
	uint64_t sections[PERFSIM_MAX_BODIES]; /* how many each had ended by then */
	const void *reachable[3];
};

struct watch {
	struct watcher watcher;
	struct run *run;
	uint64_t last_event_id;
	bool rings_changed; /* the writers of some ring are not those that it started with */
	bool was_protected; /* at the last look */
	struct writers writers;
	struct watched_ring *rings;
	struct watched_pages *pages;
	size_t ring_count, pages_count, event_count;
	struct watched_event events[];
};

/* NOLINTBEGIN(bugprone-macro-parentheses): @each is declared here */
#define for_each_watched(each, watch)                      \
	for (struct watched_event *each = (watch)->events; \
	     each < (watch)->events + (watch)->event_count; each++)
/* NOLINTEND(bugprone-macro-parentheses) */

static bool is_tracepoint(const struct watched_event *watched)
{
	return watched->event->attr.type == PERF_TYPE_TRACEPOINT;
}

/* Its account since the start of the watch. */
static struct perfsim_hits account_of(const struct watched_event *watched)
{
	struct perfsim_hits now = { 0 };

	perfsim_event_hits(watched->event, -1, &now);
	now.counted -= watched->first.counted;
	now.filtered -= watched->first.filtered;
	now.recursion -= watched->first.recursion;
	now.too_large -= watched->first.too_large;
	now.stopped -= watched->first.stopped;
	now.lost -= watched->first.lost;
	now.unsampled -= watched->first.unsampled;
	now.gated -= watched->first.gated;
	return now;
}

/* A path without points shows where it uses an event by what it changes there. */
static void look_at_event(struct watch *watch, struct watched_event *watched, bool exposed)
{
	const struct perfsim_hits hits = account_of(watched);
	const uint64_t reached = hits.counted + hits.filtered + hits.recursion;

	if (exposed && is_tracepoint(watched) && reached != watched->reached)
		run_fail(watch->run, "unprotected",
			 "a hit reached event %" PRIu64
			 " outside any read section, so no grace period waits for it",
			 watched->event->id);
	watched->reached = reached;
	watch->rings_changed |= watched->event->ring != watched->ring;
}

static void look(struct watcher *watcher, bool stepped)
{
	struct watch *watch = container_of(watcher, struct watch, watcher);
	const bool is_protected = checker_in_read_section();

	for (size_t i = 0; i < watch->ring_count; i++)
		watch_ring(watch->run, &watch->rings[i]);
	for (size_t i = 0; i < watch->pages_count; i++)
		watch_pages(watch->run, &watch->pages[i]);
	for_each_watched(watched, watch)
		look_at_event(watch, watched, stepped && !is_protected && !watch->was_protected);
	watch->was_protected = is_protected;
}

static void follow_hits(struct watched_event *watched, const struct perfsim_point *point)
{
	const struct perfsim_event *event = watched->event;

	if (strcmp(point->name, "hit.list") == 0)
		watched->due += point->a == event->attr.config && event->on_cpu == point->cpu;
	else if (strcmp(point->name, "list.added") == 0 ||
		 strcmp(point->name, "list.removing") == 0)
		watched->disturbed |= point->a == event->id;
}

/* A hit uses these between its points too, so they must outlast its whole read section. */
static void follow_visits(struct run *run, struct watched_event *watched,
			  const struct perfsim_point *point)
{
	static const char *const names[] = { "event", "filter of event", "ring of event" };
	const struct perfsim_event *event = watched->event;

	for (uint32_t left = watched->visitors; left; left &= left - 1) {
		const int actor = lowest_bit(left);

		if (run->actors[actor].thread->rcu_sections != watched->sections[actor])
			watched->visitors &= ~(1U << actor);
	}
	for (size_t i = 0; watched->visitors && i < ARRAY_SIZE(names); i++) {
		const struct heap_block *block = heap_find(&run->heap, watched->reachable[i]);

		if (block && block->freed)
			run_fail(run, "use-after-free",
				 "the %s %" PRIu64
				 " was freed inside the read section of a hit that "
				 "had reached it",
				 names[i], event->id);
	}
	if (point->object == event && strcmp(point->name, "event.visited") == 0) {
		watched->visitors |= 1U << this_actor->number;
		watched->sections[this_actor->number] = this_thread.rcu_sections;
		watched->reachable[0] = event;
		watched->reachable[1] = event->filter;
		watched->reachable[2] = event->ring;
	}
}

static void at_point(struct watcher *watcher, const struct perfsim_point *point)
{
	struct watch *watch = container_of(watcher, struct watch, watcher);

	if (!point->is_yours) {
		watch_writers(watch->run, &watch->writers, point);
		for_each_watched(watched, watch)
		{
			follow_hits(watched, point);
			follow_visits(watch->run, watched, point);
		}
	}
	look(watcher, false);
}

static void account_for_hits(struct watch *watch, const struct watched_event *watched)
{
	const struct perfsim_hits hits = account_of(watched);
	const uint64_t known =
		hits.counted + hits.filtered + hits.recursion + hits.stopped + hits.gated;

	/* A sample that is too large was counted first, and a record that is too large was not. */
	if (is_tracepoint(watched) && watched->due && !watched->disturbed &&
	    !watched->event->attr.inherit &&
	    (known > watched->due || known + hits.too_large < watched->due))
		run_fail(watch->run, "unaccounted",
			 "%" PRIu64 " hits were fired at event %" PRIu64
			 ", and its account has %" PRIu64,
			 watched->due, watched->event->id, known + hits.too_large);
}

/* Whether each hit that it counts is to be a sample in its ring. */
static bool samples_each_hit(const struct watched_event *watched)
{
	const struct perf_event_attr *attr = &watched->event->attr;

	return is_tracepoint(watched) && !attr->freq && attr->sample_period == 1 &&
	       !watched->event->in_kernel;
}

static void account_for_samples(struct watch *watch, const struct watched_ring *ring)
{
	uint64_t due = 0, dropped = 0;

	for_each_watched(watched, watch)
	{
		if (watched->output != ring || !watched->event->attr.sample_period)
			continue;
		if (!samples_each_hit(watched))
			return;

		const struct perfsim_hits hits = account_of(watched);

		due += hits.counted - hits.unsampled;
		dropped += hits.lost + hits.too_large;
	}
	/* What was dropped may include records that are not samples. */
	if (ring->samples > due || ring->samples + dropped < due)
		run_fail(watch->run, "unaccounted",
			 "%" PRIu64 " hits were sampled, but the ring shows %" PRIu64
			 " and has lost %" PRIu64 ": two writers took the same bytes, or one did "
			 "not publish",
			 due, ring->samples, dropped);
}

static void release(struct watch *watch)
{
	for (size_t i = 0; i < watch->ring_count; i++)
		sim_free(watch->rings[i].copy);
	sim_free(watch->rings);
	sim_free(watch->pages);
	sim_free(watch);
}

static void conclude(struct watcher *watcher)
{
	struct watch *watch = container_of(watcher, struct watch, watcher);

	if (checker_in_read_section())
		run_fail(watch->run, "unbalanced", "a hit returned inside an RCU read section");
	for_each_watched(watched, watch) account_for_hits(watch, watched);
	watch->rings_changed |=
		kernel_of(watch->run->machine)->last_event_id != watch->last_event_id;
	for (size_t i = 0; i < watch->ring_count && !watch->rings_changed; i++)
		if (!watch->rings[i].lapped)
			account_for_samples(watch, &watch->rings[i]);
	for (size_t i = 0; i < watch->pages_count; i++)
		conclude_pages(watch->run, &watch->pages[i]);
	release(watch);
}

/* Returns NULL when memory runs out. */
static struct watched_ring *add_ring(struct watch *watch, const struct ring *ring)
{
	struct watched_ring *watched = watch->rings;

	for (; watched < watch->rings + watch->ring_count; watched++)
		if (watched->page == ring->page)
			return watched;
	*watched = (struct watched_ring){ .page = ring->page,
					  .backward = ring->backward,
					  .overwrite = ring->overwrite,
					  .head = ring->page->data_head,
					  .first = ring->page->data_head,
					  .copy = sim_alloc(ring->page->data_size) };
	watch->ring_count++;
	return watched->copy ? watched : NULL;
}

static int add_event(struct watch *watch, const struct perfsim_event *event)
{
	struct watched_event *watched = &watch->events[watch->event_count++];

	watched->event = event;
	watched->ring = event->ring;
	perfsim_event_hits(event, -1, &watched->first);
	if (!event->ring || !event->ring->page->data_size)
		return 0;
	watched->output = add_ring(watch, event->ring);
	return watched->output ? 0 : -ENOMEM;
}

static int add_events(struct watch *watch, struct kernel *kernel, size_t count)
{
	const struct perfsim_event *event;

	watch->rings = sim_alloc_array(count + 1, sizeof(*watch->rings));
	if (!watch->rings)
		return -ENOMEM;
	cds_list_for_each_entry(event, &kernel->events, node)
		if (add_event(watch, event))
			return -ENOMEM;
	watch->last_event_id = kernel->last_event_id;
	return 0;
}

static int add_pages(struct watch *watch, const struct ftrace_buffer *buffer)
{
	const size_t before = watch->pages_count, more = buffer->machine->cpu_count;
	struct watched_pages *pages =
		sim_grow(watch->pages, before * sizeof(*pages), (before + more) * sizeof(*pages));

	if (!pages)
		return -ENOMEM;
	for (size_t cpu = 0; cpu < more; cpu++)
		pages[before + cpu].ring = &buffer->rings[cpu];
	watch->pages = pages;
	watch->pages_count += more;
	return 0;
}

int watch_ftrace_buffer(const struct ftrace_buffer *buffer)
{
	return add_pages(container_of(this_actor->run->watcher, struct watch, watcher), buffer);
}

int perfsim_watch_invariants(void)
{
	struct run *run = this_actor && this_thread.scheduler ? this_actor->run : NULL;

	if (!run || !run->setting_up || run->watcher)
		return refuse(EINVAL, "invariants are watched from the set-up of a sweep or a "
				      "search, once in a run");
	if (run->options.map_ring)
		return refuse(EINVAL, "a ring from map_ring could be gone before the run ends");

	struct kernel *kernel = kernel_of(run->machine);
	const struct cds_list_head *node;
	size_t count = 0;

	cds_list_for_each(node, &kernel->events) count++;

	struct watch *watch = sim_alloc(sizeof(*watch) + count * sizeof(watch->events[0]));

	if (!watch)
		return -ENOMEM;
	watch->watcher = (struct watcher){ at_point, look, conclude };
	watch->run = run;
	if (add_events(watch, kernel, count)) {
		release(watch);
		return -ENOMEM;
	}
	run->watcher = &watch->watcher;
	run->machine->rcu.is_unbatched = true;
	return 0;
}
