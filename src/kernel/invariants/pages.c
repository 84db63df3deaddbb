/*
 * What ftrace's ring promises its reader: commit never falls, it shows only whole entries, a byte
 * that it has shown does not change until its page is overwritten, and no page is in two places.
 */
#include "src/kernel/invariants/watch.h"

#include <inttypes.h>
#include <string.h>

/* The index of page @number, or -1 if that is neither in the ring nor the reader's. */
static int64_t find_page(const struct ftrace_ring *ring, uint64_t number)
{
	const uint64_t slot = *ring_slot(ring, number);

	if (slot_number(slot) == number)
		return slot_page(slot);
	/* In the middle of a swap, the reader's page and its number need not agree. */
	return !ring->lock.holder && ring->head == number + 1 ? (int64_t)ring->reader_page : -1;
}

/* How many events are in bytes @from to @to of @page, or -1 if those are not whole entries. */
static int count_events(struct ftrace_page *page, uint32_t from, uint32_t to)
{
	int count = 0;

	while (from < to && to - from >= 2 * FTRACE_WORD && to <= FTRACE_PAGE_ROOM) {
		const uint32_t *entry = page_entry(page, from);
		const size_t length = ftrace_entry_length(entry);

		if (length < 2 * FTRACE_WORD || length > to - from || length % FTRACE_WORD)
			return -1;
		count += ftrace_is_event(entry);
		from += length;
	}
	return from == to ? count : -1;
}

static void watch_page(struct run *run, struct watched_pages *watched, uint64_t number)
{
	const struct ftrace_ring *ring = watched->ring;
	struct shown_page *shown = &watched->shown[number % ARRAY_SIZE(watched->shown)];
	const int64_t index = find_page(ring, number);

	if (index < 0)
		return;

	struct ftrace_page *page = &ring->pages[index];
	const uint32_t size = ring_page_size(ring, index);
	const uint32_t before = shown->number == number ? shown->copy.commit : 0;

	if (before && (page->time != shown->copy.time || size < before ||
		       memcmp(page->words, shown->copy.words, before) != 0)) {
		run_fail(run, "unwritten",
			 "page %" PRIu64 " of CPU %d's ftrace ring changed in the %u bytes that "
			 "commit had shown to the reader",
			 number, ring_cpu(ring), before);
	} else if (count_events(page, before, size) < 0) {
		run_fail(run, "unwritten",
			 "commit shows bytes %u to %u in page %" PRIu64
			 " of CPU %d's ftrace ring, and they are not whole entries",
			 before, size, number, ring_cpu(ring));
	} else {
		memcpy(page_entry(&shown->copy, before), page_entry(page, before), size - before);
		shown->number = number;
		shown->copy.time = page->time;
		shown->copy.commit = size;
	}
}

void watch_pages(struct run *run, struct watched_pages *watched)
{
	const struct ftrace_ring *ring = watched->ring;

	if (!ring->pages || ring->refusals & RING_IS_PAUSED)
		return;
	if (watched->resets != ring->resets)
		*watched = (struct watched_pages){ .ring = ring, .resets = ring->resets };

	const uint64_t commit = position_offset(ring, ring->commit);
	const uint64_t number = commit / SIM_PAGE_SIZE;

	if (commit < watched->commit)
		run_fail(run, "head-fell",
			 "commit of CPU %d's ftrace ring went back from %" PRIu64 " to %" PRIu64,
			 ring_cpu(ring), watched->commit, commit);
	watched->commit = commit;
	if (number)
		watch_page(run, watched, number - 1);
	watch_page(run, watched, number);
}

/* The events that a reader would still get. It also sees that each page has one owner. */
static uint64_t count_unread(struct run *run, const struct ftrace_ring *ring)
{
	uint64_t count = count_events(&ring->pages[ring->reader_page], ring->cursor.at,
				      ring_page_size(ring, ring->reader_page));
	uint64_t sum = ring->reader_page, squares = sum * sum;

	for (uint64_t i = 0; i < ring->length; i++) {
		const uint64_t index = slot_page(ring->slots[i]);

		sum += index - i - 1;
		squares += index * index - (i + 1) * (i + 1);
		if (slot_number(ring->slots[i]) <= ring->commit_number)
			count += count_events(&ring->pages[index], 0, ring_page_size(ring, index));
	}
	if (sum || squares)
		run_fail(run, "shared-bytes", "a page of CPU %d's ftrace ring is in two places",
			 ring_cpu(ring));
	return count;
}

void conclude_pages(struct run *run, const struct watched_pages *watched)
{
	const struct ftrace_ring *ring = watched->ring;

	if (!ring->pages)
		return;
	if (ring->writers || ring->commit != ring->tail) {
		run_fail(run, "unaccounted",
			 "every write is over, but commit of CPU %d's ftrace ring is %" PRIu64
			 " and its tail is %" PRIu64 ": a writer did not commit",
			 ring_cpu(ring), position_offset(ring, ring->commit),
			 position_offset(ring, ring->tail));
		return;
	}

	const uint64_t unread = count_unread(run, ring);
	const uint64_t written = ring->notes[position_page(ring->commit)].events_before +
				 position_events(ring->commit);

	if (unread + ring->read + ring->overrun != written)
		run_fail(run, "unaccounted",
			 "%" PRIu64 " events were written to CPU %d's ftrace ring, but %" PRIu64
			 " are in it, %" PRIu64 " read and %" PRIu64 " overrun",
			 written, ring_cpu(ring), unread, ring->read, ring->overrun);
}
