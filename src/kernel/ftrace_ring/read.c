/*
 * The consuming reader of ftrace's ring. It reads only its own page, so no writer can overwrite
 * what it is reading. Linux: rb_get_reader_page(), ring_buffer_consume(), ring_buffer_read_page().
 */
#include "src/kernel/ftrace_ring/ring.h"

#include <string.h>

bool ring_find_oldest(const struct ftrace_ring *ring, uint64_t *slot)
{
	for (;;) {
		/* Pairs with ftrace_commit_pages(). */
		const uint64_t last = load_acquire(ring->commit_number);
		const uint64_t first = last - min_u64(last, ring->length - 1);

		if (ring->head > last)
			return false;
		/* A slot with a higher number has been overwritten. If all have, @last is stale. */
		for (uint64_t number = max_u64(ring->head, first); number <= last; number++) {
			*slot = load_acquire(*ring_slot(ring, number));
			if (slot_number(*slot) == number)
				return true;
		}
	}
}

/* Give the ring the reader's page for the one in @oldest, unless a writer overwrites that first. */
static void swap_page(struct ftrace_ring *ring, uint64_t oldest)
{
	struct perfsim_machine *machine = ring->buffer->machine;
	const uint64_t number = slot_number(oldest);
	uint64_t *slot = ring_slot(ring, number);

	point(machine, "ftrace.swapping", ring, number, 0);
	tsan_release(slot);
	/* Pairs with claim_page(): we have finished with the page that the writer will fill. */
	if (!__atomic_compare_exchange_n(slot, &oldest,
					 slot_of(number + ring->length, ring->reader_page), false,
					 __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
		return;
	ring->reader_page = slot_page(oldest);
	ring->cursor = (struct page_cursor){ 0 };
	ring->changes++;
	WRITE_ONCE(ring->head, number + 1);

	/* Each event before this page was either read or overwritten. */
	const uint64_t lost = ring->notes[ring->reader_page].events_before - ring->read;

	ring->lost += lost - ring->lost_before;
	ring->lost_before = lost;
	point(machine, "ftrace.swapped", ring, number, ring->lost);
}

/* Get a page with something to read. Returns its size, or 0 if there is none. */
static uint32_t get_reader_page(struct ftrace_ring *ring)
{
	while (ring->pages) {
		uint64_t oldest;
		/* In this order: if there is a later page, then the size of ours is final. */
		const bool has_more = ring_find_oldest(ring, &oldest);
		const uint32_t size = ring_page_size(ring, ring->reader_page);

		if (ring->cursor.at < size)
			return size;
		if (!has_more || (slot_number(oldest) == load_acquire(ring->commit_number) &&
				  !ring_page_size(ring, slot_page(oldest))))
			break;
		swap_page(ring, oldest);
	}
	return 0;
}

static uint64_t cursor_time(const struct page_cursor *cursor, const struct ftrace_page *page)
{
	return cursor->at ? cursor->time : page->time;
}

void cursor_advance(struct page_cursor *cursor, struct ftrace_page *page)
{
	const uint32_t *entry = page_entry(page, cursor->at);

	cursor->time = ftrace_entry_time(entry, cursor_time(cursor, page));
	cursor->at += ftrace_entry_length(entry);
}

bool cursor_find_event(struct page_cursor *cursor, struct ftrace_page *page, uint32_t size,
		       struct ftrace_event *event)
{
	for (; cursor->at < size; cursor_advance(cursor, page)) {
		const uint32_t *entry = page_entry(page, cursor->at);
		const size_t header = ftrace_type(entry) == FTRACE_LARGE ? 2 : 1;

		if (!ftrace_is_event(entry))
			continue;
		event->data = entry + header;
		event->size = ftrace_entry_length(entry) - header * FTRACE_WORD;
		event->time = ftrace_entry_time(entry, cursor_time(cursor, page));
		return true;
	}
	return false;
}

static bool find_event(struct ftrace_ring *ring, struct ftrace_event *event)
{
	for (uint32_t size; (size = get_reader_page(ring));) {
		const uint32_t from = ring->cursor.at;
		const bool found = cursor_find_event(&ring->cursor, &ring->pages[ring->reader_page],
						     size, event);

		ring->read_bytes += ring->cursor.at - from;
		event->lost = ring->lost;
		if (found)
			return true;
	}
	return false;
}

static void consume_entry(struct ftrace_ring *ring)
{
	struct ftrace_page *page = &ring->pages[ring->reader_page];
	const uint32_t *entry = page_entry(page, ring->cursor.at);

	ring->read += ftrace_is_event(entry);
	ring->read_bytes += ftrace_entry_length(entry);
	cursor_advance(&ring->cursor, page);
}

static void finish_reading(struct ftrace_ring *ring)
{
	ring->lost = 0;
	ring->changes++;
	point(ring->buffer->machine, "ftrace.consumed", ring,
	      (ring->head - 1) * SIM_PAGE_SIZE + ring->cursor.at, ring->read);
}

static bool read_event(struct ftrace_ring *ring, struct ftrace_event *event, bool consume)
{
	const uint8_t flags = spin_lock_irqsave(&ring->lock);
	const bool found = find_event(ring, event);

	if (found && consume) {
		consume_entry(ring);
		finish_reading(ring);
	}
	spin_unlock_irqrestore(&ring->lock, flags);
	return found;
}

bool ftrace_peek(struct ftrace_buffer *buffer, int cpu, struct ftrace_event *event)
{
	return read_event(&buffer->rings[cpu], event, false);
}

bool ftrace_consume(struct ftrace_buffer *buffer, int cpu, struct ftrace_event *event)
{
	return read_event(&buffer->rings[cpu], event, true);
}

/* Consume entries into @out while they fit in @room. A time goes with the event that follows it. */
static bool copy_entries(struct ftrace_ring *ring, struct ftrace_page *out, size_t room, bool whole)
{
	const uint32_t size = get_reader_page(ring), from = ring->cursor.at;

	if (!size)
		return false;

	struct ftrace_page *page = &ring->pages[ring->reader_page];
	const bool is_finished = load_acquire(ring->commit_number) >= ring->head;
	uint32_t last = from;

	if (whole && !is_finished)
		return false;
	out->time = cursor_time(&ring->cursor, page);
	while (ring->cursor.at < size) {
		const uint32_t *entry = page_entry(page, ring->cursor.at);
		const size_t time = ftrace_is_time(entry) ? FTRACE_TIME_SIZE : 0;

		if (ring->cursor.at - from + time +
			    ftrace_entry_length(entry + time / FTRACE_WORD) >
		    room)
			break;
		last = ring->cursor.at;
		consume_entry(ring);
	}
	out->commit = ring->cursor.at - from;
	/*
	 * Linux hands a whole page over without copying, and then leaves out its final padding.
	 * But it forgets where that began if the next page was not free at the first try.
	 */
	if (is_finished && out->commit == FTRACE_PAGE_ROOM && last &&
	    !ring->notes[ring->reader_page].has_dropped &&
	    ftrace_type(page_entry(page, last)) == FTRACE_PADDING)
		out->commit = last;
	memcpy(out->words, page_entry(page, from), out->commit);
	return out->commit;
}

bool ftrace_read_page(struct ftrace_buffer *buffer, int cpu, struct ftrace_page *page, size_t size,
		      bool whole)
{
	struct ftrace_ring *ring = &buffer->rings[cpu];
	const uint8_t flags = spin_lock_irqsave(&ring->lock);
	const bool found = size > FTRACE_PAGE_HEADER &&
			   copy_entries(ring, page, size - FTRACE_PAGE_HEADER, whole);

	if (found) {
		void *rest = page_entry(page, page->commit);
		const size_t room = FTRACE_PAGE_ROOM - page->commit;

		memset(rest, 0, room);
		if (ring->lost && room >= sizeof(ring->lost)) {
			memcpy(rest, &ring->lost, sizeof(ring->lost));
			page->commit |= FTRACE_MISSED_STORED;
		}
		if (ring->lost)
			page->commit |= FTRACE_MISSED_EVENTS;
		finish_reading(ring);
	}
	spin_unlock_irqrestore(&ring->lock, flags);
	return found;
}

/* The figures of a ring that is being written need not agree, so this may not go below 0. */
static uint64_t what_is_left(uint64_t written, uint64_t gone)
{
	return written - min_u64(written, gone);
}

struct ftrace_stats ftrace_stats(struct ftrace_buffer *buffer, int cpu)
{
	struct ftrace_ring *ring = &buffer->rings[cpu];
	const uint8_t flags = spin_lock_irqsave(&ring->lock);
	struct ftrace_stats stats = {
		.overrun = READ_ONCE(ring->overrun),
		.commit_overrun = READ_ONCE(ring->commit_overrun),
		.dropped = READ_ONCE(ring->dropped),
		.read = ring->read,
	};

	if (ring->pages) {
		const uint64_t commit = load_acquire(ring->commit);
		const struct page_notes *notes = &ring->notes[position_page(commit)];
		uint64_t oldest;

		stats.entries =
			what_is_left(READ_ONCE(notes->events_before) + position_events(commit),
				     stats.overrun + ring->read);
		stats.bytes = what_is_left(READ_ONCE(notes->bytes_before) + position_bytes(commit),
					   READ_ONCE(ring->overrun_bytes) + ring->read_bytes);
		if (!ring_find_oldest(ring, &oldest))
			oldest = slot_of(0, ring->reader_page);
		stats.oldest_time = READ_ONCE(ring->pages[slot_page(oldest)].time);
	}
	spin_unlock_irqrestore(&ring->lock, flags);
	return stats;
}

static bool any_is_ready(struct ftrace_buffer *buffer, int cpu, unsigned int percent)
{
	for (struct ftrace_ring *ring = NULL; next_ring(buffer, cpu, &ring);)
		if (ftrace_stats(buffer, ring_cpu(ring)).entries && ring_is_filled(ring, percent))
			return true;
	return false;
}

bool ftrace_poll(struct ftrace_buffer *buffer, int cpu, unsigned int percent)
{
	bool must_fence = false;

	percent = cpu == FTRACE_ALL_CPUS ? 0 : percent;
	if (any_is_ready(buffer, cpu, percent))
		return true;
	for (struct ftrace_ring *ring = NULL; next_ring(buffer, cpu, &ring);) {
		const struct thread *owner =
			READ_ONCE(machine_cpu(buffer->machine, ring_cpu(ring))->owner);
		uint32_t least = READ_ONCE(ring->wake_percent);

		while (percent < least &&
		       !__atomic_compare_exchange_n(&ring->wake_percent, &least, percent, false,
						    __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
			continue;
		must_fence |= percent < least && owner && owner != &this_thread;
	}
	/*
	 * Pairs with ftrace_commit(), which is spared a fence of its own. Where the host refuses
	 * this, an event that crosses with us is announced by the next, as in Linux.
	 */
	if (must_fence)
		fence_threads();
	return any_is_ready(buffer, cpu, percent);
}
