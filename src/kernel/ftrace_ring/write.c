/*
 * The rare parts of a write to ftrace's ring: a new page, a long delta, a wakeup.
 * Linux: rb_move_tail(), rb_add_timestamp() and rb_wakeups().
 */
#include "src/kernel/ftrace_ring/write.h"

#include <string.h>

#define DELTA_MASK ((1ULL << FTRACE_DELTA_BITS) - 1)
#define TIME_MASK ((1ULL << FTRACE_TIME_BITS) - 1)

static bool has_points(const struct ftrace_ring *ring)
{
	return ring->buffer->machine->options.points;
}

/* Reserve the rest of the page as padding. Even if no page follows, no smaller event gets in. */
static void pad_page(struct ftrace_ring *ring, uint64_t *tail)
{
	const uint32_t at = position_bytes(*tail), rest = FTRACE_PAGE_ROOM - at;
	uint64_t expected = *tail;

	/* One word is too little for padding or an event. It stays outside the page's size. */
	if (rest <= FTRACE_WORD || !local_try_cmpxchg(&ring->tail, &expected, *tail + rest))
		return;

	uint32_t *entry = page_entry(&ring->pages[position_page(*tail)], at);

	/* A delta of 0 would say that nothing follows in the page. */
	entry[0] = ftrace_header(FTRACE_PADDING, 1);
	entry[1] = rest - FTRACE_WORD;
	point_if(has_points(ring), "ftrace.padded", ring, position_offset(ring, *tail), rest);
	*tail += rest;
}

/* Take the page in @slot from the reader, if it has not just taken it from us. */
static void overwrite_page(struct ftrace_ring *ring, uint64_t *slot, uint64_t oldest)
{
	const uint64_t end = ring->notes[slot_page(oldest)].end;
	const uint64_t number = slot_number(oldest);

	point_if(has_points(ring), "ftrace.overwriting", ring, number, position_events(end));
	/* The reader may be on another CPU, so this is a write's only locked instruction. */
	if (!__atomic_compare_exchange_n(slot, &oldest,
					 slot_of(number + ring->length, slot_page(oldest)), false,
					 __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
		return;
	/* Pairs with the fence in an iterator: if it saw a new byte, it sees the new number. */
	fence_stores();
	local_add(&ring->overrun, position_events(end));
	local_add(&ring->overrun_bytes, position_bytes(end));
	point_if(has_points(ring), "ftrace.overwritten", ring, number, position_events(end));
}

/* Find the index of page @number, which follows the tail's. Returns false if the ring is full. */
static bool claim_page(struct ftrace_ring *ring, uint64_t number, uint32_t *index)
{
	uint64_t *slot = ring_slot(ring, number), found;

	/* Pairs with the reader's exchange: it has finished with the page that it left here. */
	while (slot_number(found = load_acquire(*slot)) != number) {
		/* Nested writers have come right round to one that they interrupted. */
		const bool is_uncommitted = slot_number(found) >= READ_ONCE(ring->commit_number);

		if (is_uncommitted || !READ_ONCE(ring->buffer->overwrite)) {
			local_add(is_uncommitted ? &ring->commit_overrun : &ring->dropped, 1);
			point_if(has_points(ring), "ftrace.dropped", ring, number, is_uncommitted);
			return false;
		}
		overwrite_page(ring, slot, found);
	}
	tsan_acquire(slot);
	*index = slot_page(found);
	return true;
}

/* Move @tail to a new page, unless an NMI moves it first. Returns false if the ring is full. */
static bool move_tail(struct ftrace_ring *ring, uint64_t tail)
{
	const uint64_t number = position_number(ring, tail) + 1;
	struct page_notes *left = &ring->notes[position_page(tail)];
	uint32_t next;

	pad_page(ring, &tail);
	if (tail != READ_ONCE(ring->tail))
		return true;
	if (!claim_page(ring, number, &next)) {
		left->has_dropped = true;
		return false;
	}
	/* An NMI that gets here first stores the same. */
	WRITE_ONCE(ring->notes[next].number, number);
	ring->notes[next].has_dropped = false;
	point_if(has_points(ring), "ftrace.moving", ring, number, 0);
	if (!local_try_cmpxchg(&ring->tail, &tail, (uint64_t)next << POSITION_PAGE_SHIFT))
		return true;
	/* Nobody reads these until the outermost writer commits. */
	left->end = tail;
	left->next = next;
	point_if(has_points(ring), "ftrace.moved", ring, number, 0);
	return true;
}

/* A clock that has gone back gives an extension of 0, as in Linux. */
static void write_time(uint32_t *entry, uint64_t time, uint64_t delta)
{
	const bool is_absolute = delta == DELTA_IS_UNKNOWN;
	const uint64_t value = is_absolute ? time & TIME_MASK : delta > TIME_MASK ? 0 : delta;

	entry[0] = ftrace_header(is_absolute ? FTRACE_TIME_STAMP : FTRACE_TIME_EXTEND,
				 value & DELTA_MASK);
	entry[1] = value >> FTRACE_DELTA_BITS;
}

/* The entry is NULL if the ring is full. Otherwise it holds the event's delta, and no type yet. */
struct ftrace_write ftrace_reserve_slowly(struct ftrace_ring *ring, struct cpu *cpu, size_t length,
					  uint64_t tail, uint64_t time, uint64_t delta)
{
	struct ftrace_write write = { .ring = ring };
	size_t extra;

	for (;; delta = ftrace_read_delta(ring, cpu, &time)) {
		/* The first event of a page has its time in the page's header. */
		extra = position_bytes(tail) && delta > DELTA_MASK ? FTRACE_TIME_SIZE : 0;
		if (position_bytes(tail) + extra + length > FTRACE_PAGE_ROOM) {
			if (!move_tail(ring, tail))
				return write;
		} else if (tail == READ_ONCE(ring->tail) &&
			   ftrace_take(has_points(ring), &write, tail, extra + length, time)) {
			break;
		}
		tail = READ_ONCE(ring->tail);
	}
	if (!position_bytes(tail)) {
		WRITE_ONCE(ring->pages[position_page(tail)].time, time);
		delta = 0;
	} else if (extra) {
		write_time(write.entry, time, delta);
		point_if(has_points(ring), "ftrace.timed", ring, time, delta == DELTA_IS_UNKNOWN);
		write.entry += FTRACE_TIME_SIZE / FTRACE_WORD;
		delta = 0;
	}
	write.entry[0] = ftrace_header(0, delta);
	return write;
}

/* Bring commit to the start of @tail's page. Each page that it leaves gets its final size. */
void ftrace_commit_pages(struct ftrace_ring *ring, uint64_t tail)
{
	for (uint32_t index = position_page(ring->commit); index != position_page(tail);) {
		const struct page_notes *left = &ring->notes[index];
		struct page_notes *next = &ring->notes[left->next];

		WRITE_ONCE(ring->pages[index].commit, position_bytes(left->end));
		WRITE_ONCE(next->events_before, left->events_before + position_events(left->end));
		WRITE_ONCE(next->bytes_before, left->bytes_before + position_bytes(left->end));
		index = left->next;
		tsan_release(&ring->commit);
		/* Both pair with the reader's acquires. From here it may take the page. */
		store_release(ring->commit, (uint64_t)index << POSITION_PAGE_SHIFT);
		store_release(ring->commit_number, next->number);
	}
}

/* A writer may be in an NMI, or inside the scheduler, so the waking itself is deferred. */
void ftrace_wake_reader(struct ftrace_ring *ring)
{
	const uint32_t percent = READ_ONCE(ring->wake_percent);

	if (percent == NOBODY_WAITS || !ring_is_filled(ring, percent))
		return;
	__atomic_store_n(&ring->wake_percent, NOBODY_WAITS, __ATOMIC_SEQ_CST);
	irq_work_queue(this_thread.cpu, PERFSIM_HARDIRQ, &ring->wakeup);
	point_if(has_points(ring), "ftrace.wakeup", ring, percent, 0);
}

bool ftrace_write(struct ftrace_buffer *buffer, const void *data, size_t size)
{
	struct cpu *cpu = this_thread.cpu;
	struct ftrace_write write;

	preempt_disable(cpu);
	rcu_read_begin(buffer->machine);

	void *to = ftrace_reserve(true, buffer, cpu, size, &write);

	if (to) {
		memcpy(to, data, size);
		ftrace_commit(true, &write);
	}
	rcu_read_end(buffer->machine);
	preempt_enable(cpu);
	return to;
}
