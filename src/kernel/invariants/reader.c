/*
 * What a ring promises its reader: the head never falls, it shows only whole records, and a byte
 * that it has shown does not change until the reader gives it back.
 */
#include "src/kernel/invariants/watch.h"

#include <inttypes.h>
#include <string.h>

/* How far @to is ahead of @from, in the direction that @ring is written. */
static int64_t distance(const struct watched_ring *ring, uint64_t from, uint64_t to)
{
	return (int64_t)(ring->backward ? from - to : to - from);
}

/* The lowest position of the @length bytes that were published last before @head. */
static uint64_t start_of(const struct watched_ring *ring, uint64_t head, uint64_t length)
{
	return ring->backward ? head : head - length;
}

static const char *data_of(const struct watched_ring *ring)
{
	return (const char *)ring->page + ring->page->data_offset;
}

/*
 * The published bytes that no writer may touch. In a ring that overwrites, nobody outside can tell
 * how much the writers in progress have reserved, so they are allowed the older half.
 */
static uint64_t held_length(const struct watched_ring *ring)
{
	const uint64_t published = distance(ring, ring->first, ring->head);
	const int64_t unread = distance(ring, ring->page->data_tail, ring->head);

	if (ring->overwrite)
		return min_u64(published, ring->page->data_size / 2);
	return unread > 0 ? min_u64(published, unread) : 0;
}

static void check_unchanged(struct run *run, const struct watched_ring *ring, uint64_t length)
{
	const uint64_t size = ring->page->data_size;

	for (uint64_t at = start_of(ring, ring->head, length); length;) {
		const uint64_t piece = min_u64(length, size - at % size);
		const char *now = data_of(ring) + at % size, *then = ring->copy + at % size;

		if (memcmp(now, then, piece) != 0) {
			while (*now++ == *then++)
				at++;
			run_fail(run, "unwritten",
				 "byte %" PRId64
				 " of a ring was written after data_head, at %" PRId64
				 ", had shown it to the reader",
				 (int64_t)at, (int64_t)ring->head);
			return;
		}
		at += piece;
		length -= piece;
	}
}

static void take_records(struct run *run, struct watched_ring *ring, uint64_t head, uint64_t length)
{
	const uint64_t size = ring->page->data_size;
	struct perf_event_header header;

	for (uint64_t at = start_of(ring, head, length); length; length -= header.size) {
		memcpy(&header, data_of(ring) + (at % size & -sizeof(header)), sizeof(header));
		if (!header.type || !header.size || header.size % sizeof(header) ||
		    header.size > length) {
			run_fail(run, "unwritten",
				 "data_head went from %" PRId64 " to %" PRId64
				 ", but no whole record is written at %" PRId64,
				 (int64_t)ring->head, (int64_t)head, (int64_t)at);
			return;
		}
		ring->samples += header.type == PERF_RECORD_SAMPLE;
		for (const uint64_t end = at + header.size; at != end; at++)
			ring->copy[at % size] = data_of(ring)[at % size];
	}
}

/* Between two looks a handler may write, read and write again, and leave no trace of the first. */
static bool is_lapped(const struct watched_ring *ring, uint64_t advance)
{
	return advance > ring->page->data_size / 2 &&
	       (ring->overwrite || distance(ring, ring->head, ring->page->data_tail) > 0);
}

void watch_ring(struct run *run, struct watched_ring *ring)
{
	const uint64_t head = ring->page->data_head, size = ring->page->data_size;
	const int64_t advance = distance(ring, ring->head, head);

	if (advance < 0) {
		run_fail(run, "head-fell", "data_head went back from %" PRId64 " to %" PRId64,
			 (int64_t)ring->head, (int64_t)head);
	} else if (advance && !ring->overwrite &&
		   distance(ring, ring->page->data_tail, head) > (int64_t)size) {
		run_fail(run, "shared-bytes",
			 "data_head is %" PRId64 ", which is over records that are unread: "
			 "data_tail is %" PRId64,
			 (int64_t)head, (int64_t)ring->page->data_tail);
	} else if (is_lapped(ring, advance)) {
		ring->lapped = true;
		ring->first = head;
	} else {
		check_unchanged(run, ring, min_u64(held_length(ring), size - advance));
		take_records(run, ring, head, advance);
	}
	ring->head = head;
}
