/*
 * Writing one event to ftrace's ring: reserve, fill, then commit. Any context, on the CPU that is
 * given, in an RCU read section. Linux: ring_buffer_lock_reserve() and what it calls.
 *
 * Writers nest, as contexts do, and each finishes before the one that it interrupted. Only the
 * outermost moves commit, since only then is all before the tail written.
 *
 * @points is a constant: a variant's, so that the plain path has no trace of them.
 */
#ifndef KERNEL_FTRACE_RING_WRITE_H
#define KERNEL_FTRACE_RING_WRITE_H

#include "sim/local.h"
#include "src/kernel/ftrace_ring/ring.h"

/* One write, from its reserve to its commit. */
struct ftrace_write {
	struct ftrace_ring *ring;
	uint32_t outer; /* the writers that it interrupted */
	uint32_t *entry;
	uint64_t start, end; /* positions, with any time that goes before the entry */
};

/* Linux lets one writer repeat a context: an interrupt that has yet to say that it is one. */
#define WRITER_IN_TRANSITION (1U << CONTEXT_COUNT)

/* The rare parts, in write.c. They pass points if the machine has them. */
struct ftrace_write ftrace_reserve_slowly(struct ftrace_ring *ring, struct cpu *cpu, size_t length,
					  uint64_t tail, uint64_t time, uint64_t delta);
void ftrace_commit_pages(struct ftrace_ring *ring, uint64_t tail);
void ftrace_wake_reader(struct ftrace_ring *ring);

/**
 * Write @size bytes from this thread's CPU, inside the library. It takes its own read section, and
 * passes points if the machine has them. Linux: ring_buffer_write().
 *
 * @return false if the event was refused.
 */
bool ftrace_write(struct ftrace_buffer *buffer, const void *data, size_t size);

ALWAYS_INLINE uint64_t ftrace_clock(const struct ftrace_ring *ring, struct cpu *cpu)
{
	ftrace_clock_fn *clock = READ_ONCE(ring->clock);

	if (unlikely(clock))
		return clock(cpu, ring->buffer->data);
	if (cpu->clock.cycles.factor)
		return cycles_to_ns(&cpu->clock.cycles, cycles_read());
	return likely(cpu->clock.stamps_records) ? READ_ONCE(cpu->clock.now) : clock_stamp(cpu);
}

/* Join the writers, unless this context is one already. Linux: trace_recursive_lock(). */
ALWAYS_INLINE bool ftrace_join(bool points, struct ftrace_write *write, const struct cpu *cpu)
{
	struct ftrace_ring *ring = write->ring;
	uint32_t bit = 1U << cpu->context;

	write->outer = READ_ONCE(ring->writers);
	if (unlikely(write->outer) && (write->outer & bit)) {
		bit = WRITER_IN_TRANSITION;
		if (write->outer & bit) {
			point_if(points, "ftrace.recursed", ring, write->outer, 0);
			return false;
		}
	}
	/* An NMI between that load and this store puts back what it found. */
	WRITE_ONCE(ring->writers, write->outer | bit);
	barrier();
	return true;
}

/* Show the reader all before @tail. The release pairs with its acquire: the events come first. */
ALWAYS_INLINE void ftrace_show_tail(bool points, struct ftrace_ring *ring, uint64_t tail)
{
	point_if(points, "ftrace.committing", ring, position_offset(ring, tail), 0);
	if (unlikely(position_page(tail ^ READ_ONCE(ring->commit))))
		ftrace_commit_pages(ring, tail);
	if (points && tsan_is_watching())
		tsan_release(&ring->commit);
	store_release(ring->commit, tail);
	point_if(points, "ftrace.committed", ring, position_offset(ring, tail), 0);
}

/* Finish a write. The reader sees it once the outermost writer does so. Linux: rb_end_commit(). */
ALWAYS_INLINE void ftrace_commit(bool points, const struct ftrace_write *write)
{
	struct ftrace_ring *ring = write->ring;

	barrier();
	if (unlikely(write->outer)) {
		WRITE_ONCE(ring->writers, write->outer);
		point_if(points, "ftrace.nested", ring, write->outer, 0);
		return;
	}
	for (;;) {
		const uint64_t tail = READ_ONCE(ring->tail);

		/* Until writers is 0 an NMI finds itself nested, and leaves its event to us. */
		ftrace_show_tail(points, ring, tail);
		barrier();
		WRITE_ONCE(ring->writers, 0);
		barrier();
		/* So look again. An NMI from here on commits for itself. */
		if (likely(tail == READ_ONCE(ring->tail)))
			break;
		WRITE_ONCE(ring->writers, WRITER_IN_TRANSITION);
		barrier();
	}
	/* Pairs with the fence in ftrace_poll(): it sees our event, or we see it waiting. */
	if (unlikely(READ_ONCE(ring->wake_percent) != NOBODY_WAITS))
		ftrace_wake_reader(ring);
}

/* What an event's delta cannot be, since the time of the event before it is not known. */
#define DELTA_IS_UNKNOWN (1ULL << 63)

/**
 * Read the clock, and return the time since the event before the tail.
 *
 * No instruction can move the tail and store a time together. So a writer stores its time once
 * before the move and once after, and an NMI that finds the two unequal trusts neither.
 */
ALWAYS_INLINE uint64_t ftrace_read_delta(struct ftrace_ring *ring, struct cpu *cpu, uint64_t *time)
{
	barrier();
	const uint64_t before = READ_ONCE(ring->before_stamp), after = READ_ONCE(ring->write_stamp);

	barrier();
	*time = ftrace_clock(ring, cpu);
	return likely(before == after) ? *time - after : DELTA_IS_UNKNOWN;
}

/* Take @length bytes at @tail. This fails if an NMI has moved the tail since it was read. */
ALWAYS_INLINE bool ftrace_take(bool points, struct ftrace_write *write, uint64_t tail,
			       size_t length, uint64_t time)
{
	struct ftrace_ring *ring = write->ring;

	write->start = tail;
	write->end = tail + POSITION_EVENT + length;
	WRITE_ONCE(ring->before_stamp, time);
	point_if(points, "ftrace.reserving", ring, position_offset(ring, tail), length);
	if (unlikely(!local_try_cmpxchg(&ring->tail, &tail, write->end)))
		return false;
	point_if(points, "ftrace.stamping", ring, time, 0);
	WRITE_ONCE(ring->write_stamp, time);
	write->entry = page_entry(&ring->pages[position_page(tail)], position_bytes(tail));
	return true;
}

/**
 * Reserve an event with @size bytes of data, and stamp it. Then commit it.
 *
 * @return where its data goes, aligned to 4 bytes and not cleared. Or NULL,
 * with nothing more to do, if the ring is off or full, @size is over FTRACE_MAX_EVENT, or the
 * writer has recursed. Only a full ring counts the loss.
 */
ALWAYS_INLINE void *ftrace_reserve(bool points, struct ftrace_buffer *buffer, struct cpu *cpu,
				   size_t size, struct ftrace_write *write)
{
	struct ftrace_ring *ring = &buffer->rings[cpu->number];

	opaque(ring); /* or its address is worked out again at each use */
	write->ring = ring;
	/* Pairs with ring_allow(): a ring that takes writes has its pages. */
	if (unlikely(load_acquire(ring->refusals) || size > FTRACE_MAX_EVENT) ||
	    unlikely(!ftrace_join(points, write, cpu)))
		return NULL;

	const size_t length = ftrace_event_length(size);
	const uint64_t tail = READ_ONCE(ring->tail);
	uint64_t time, delta = ftrace_read_delta(ring, cpu, &time);

	/* Most events are not the first of their page, fit in it, and soon follow the last. */
	if (unlikely(!position_bytes(tail) || position_bytes(tail) + length > FTRACE_PAGE_ROOM ||
		     delta >> FTRACE_DELTA_BITS) ||
	    unlikely(!ftrace_take(points, write, tail, length, time))) {
		const struct ftrace_write slow =
			ftrace_reserve_slowly(ring, cpu, length, tail, time, delta);

		if (!slow.entry) {
			ftrace_commit(points, write); /* for those that interrupted us */
			return NULL;
		}
		*write = (struct ftrace_write){ ring, write->outer, slow.entry, slow.start,
						slow.end };
		delta = slow.entry[0] >> FTRACE_TYPE_BITS;
	}

	uint32_t *data = write->entry + 1;

	if (likely(length <= (1 + FTRACE_MAX_WORDS) * FTRACE_WORD)) {
		write->entry[0] = ftrace_header(length / FTRACE_WORD - 1, delta);
	} else {
		write->entry[0] = ftrace_header(FTRACE_LARGE, delta);
		*data++ = length - FTRACE_WORD;
	}
	point_if(points, "ftrace.reserved", ring, position_offset(ring, write->start),
		 position_bytes(write->end) - position_bytes(write->start));
	return data;
}

#endif
