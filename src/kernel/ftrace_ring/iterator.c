/*
 * Reading ftrace's ring without consuming it. The pages stay in the ring, where a writer may
 * overwrite them, so each is copied and then checked. Linux: struct ring_buffer_iter.
 */
#include "sim/alloc.h"
#include "src/kernel/ftrace_ring/ring.h"

struct ftrace_iterator {
	struct ftrace_ring *ring;
	uint64_t changes; /* the ring's, when this started */
	bool is_in_ring;  /* or else still in the reader's page */
	uint64_t slot;	  /* as it was when its page was found */
	struct page_cursor cursor;
	uint32_t copied; /* where the bytes in the copy end */
	bool has_missed, has_peeked;
	struct ftrace_page copy;
};

/* The caller holds the ring's lock. */
static void start_again(struct ftrace_iterator *iterator)
{
	const struct ftrace_ring *ring = iterator->ring;

	iterator->changes = ring->changes;
	iterator->cursor = ring->cursor;
	iterator->copied = ring->cursor.at;
	iterator->is_in_ring = iterator->has_missed = iterator->has_peeked = false;
}

static void count_iterator(struct ftrace_iterator *iterator, int change)
{
	struct ftrace_ring *ring = iterator->ring;
	const uint8_t flags = spin_lock_irqsave(&ring->lock);

	WRITE_ONCE(ring->iterators, ring->iterators + change);
	start_again(iterator);
	spin_unlock_irqrestore(&ring->lock, flags);
}

struct ftrace_iterator *ftrace_iterator_create(struct ftrace_buffer *buffer, int cpu)
{
	struct ftrace_iterator *iterator = sim_alloc(sizeof(*iterator));

	if (iterator) {
		iterator->ring = &buffer->rings[cpu];
		count_iterator(iterator, 1);
	}
	return iterator;
}

void ftrace_iterator_free(struct ftrace_iterator *iterator)
{
	if (iterator)
		count_iterator(iterator, -1);
	sim_free(iterator);
}

void ftrace_iterator_rewind(struct ftrace_iterator *iterator)
{
	count_iterator(iterator, 0);
}

/* This races with the writer by design. What it gets is used only if the page is still there. */
static NOINLINE BEFORE_TSAN void copy_words(struct ftrace_page *to,
					    const volatile struct ftrace_page *from, uint32_t start,
					    uint32_t end)
{
	to->time = from->time;
	for (size_t word = start / FTRACE_WORD; word < end / FTRACE_WORD; word++)
		to->words[word] = from->words[word];
}

/* Copy what is new in its page. Returns false if the page has been overwritten. */
static bool copy_page(struct ftrace_iterator *iterator)
{
	const struct ftrace_ring *ring = iterator->ring;
	const uint32_t index = iterator->is_in_ring ? slot_page(iterator->slot) : ring->reader_page;
	const uint32_t size = ring_page_size(ring, index);

	copy_words(&iterator->copy, &ring->pages[index], iterator->copied, size);
	point(ring->buffer->machine, "ftrace.copied", ring, iterator->copied, size);
	/* Pairs with overwrite_page(). */
	fence_loads();
	if (iterator->is_in_ring &&
	    READ_ONCE(*ring_slot(ring, slot_number(iterator->slot))) != iterator->slot)
		return false;
	iterator->copied = size;
	return true;
}

static void enter_page(struct ftrace_iterator *iterator, uint64_t slot)
{
	iterator->is_in_ring = true;
	iterator->slot = slot;
	iterator->cursor.at = iterator->copied = 0;
}

static bool find_event(struct ftrace_iterator *iterator, struct ftrace_event *event)
{
	const struct ftrace_ring *ring = iterator->ring;

	for (uint64_t slot;; enter_page(iterator, slot)) {
		/* In this order: if there is a later page, then the size of ours is final. */
		const uint64_t last = load_acquire(ring->commit_number);
		const uint64_t next =
			iterator->is_in_ring ? slot_number(iterator->slot) + 1 : ring->head;

		if (copy_page(iterator)) {
			if (cursor_find_event(&iterator->cursor, &iterator->copy, iterator->copied,
					      event))
				return true;
			if (next > last)
				return false;
			slot = load_acquire(*ring_slot(ring, next));
			if (slot_number(slot) == next)
				continue;
		}
		/* As in Linux, a loss before the iterator reached the ring is not reported. */
		iterator->has_missed |= iterator->is_in_ring;
		if (!ring_find_oldest(ring, &slot))
			return false;
	}
}

bool ftrace_iterator_peek(struct ftrace_iterator *iterator, struct ftrace_event *event)
{
	struct ftrace_ring *ring = iterator->ring;
	const uint8_t flags = spin_lock_irqsave(&ring->lock);

	if (iterator->changes != ring->changes)
		start_again(iterator);
	iterator->has_peeked = ring->pages && find_event(iterator, event);
	event->lost = iterator->has_missed ? FTRACE_LOST_SOME : 0;
	spin_unlock_irqrestore(&ring->lock, flags);
	return iterator->has_peeked;
}

void ftrace_iterator_advance(struct ftrace_iterator *iterator)
{
	struct ftrace_event event;

	if (iterator->has_peeked || ftrace_iterator_peek(iterator, &event))
		cursor_advance(&iterator->cursor, &iterator->copy);
	iterator->has_missed = iterator->has_peeked = false;
}
