/*
 * Writing one record: reserve, fill, publish. Any context, in an RCU read section.
 * Linux: kernel/events/ring_buffer.c.
 *
 * Writers nest, as contexts do, and each finishes before the one that it interrupted. The reader
 * is shown a new head only by the outermost, since only then is all before it written.
 */
#ifndef KERNEL_RING_OUTPUT_H
#define KERNEL_RING_OUTPUT_H

#include "sim/local.h"
#include "sim/machine.h"
#include "src/kernel/ring/ring.h"

#include <string.h>

struct output {
	struct ring *ring;
	struct perfsim_event *event; /* that writes */
	char *data;
	uint64_t mask;
	uint64_t at;	 /* where the next byte goes */
	uint64_t wakeup; /* ring->wakeup, as it was before this record */
};

/* An output that is a plain buffer, which never wraps. */
ALWAYS_INLINE struct output output_to(void *buffer)
{
	return (struct output){ .data = buffer, .mask = UINT64_MAX };
}

/* Leave @size bytes as they are. Returns their position. */
ALWAYS_INLINE uint64_t output_skip(struct output *output, size_t size)
{
	output->at += size;
	return output->at - size;
}

/* Records are whole words, so a word never crosses the end. */
ALWAYS_INLINE void output_word_at(const struct output *output, uint64_t at, uint64_t word)
{
	memcpy(output->data + (at & output->mask), &word, sizeof(word));
}

ALWAYS_INLINE void output_word(struct output *output, uint64_t word)
{
	output_word_at(output, output_skip(output, sizeof(word)), word);
}

ALWAYS_INLINE void output_half(struct output *output, uint32_t half)
{
	memcpy(output->data + (output->at & output->mask), &half, sizeof(half));
	output->at += sizeof(half);
}

ALWAYS_INLINE uint64_t pair_word(uint32_t first, uint32_t second)
{
	const uint32_t pair[] = { first, second };
	uint64_t word;

	memcpy(&word, pair, sizeof(word));
	return word;
}

ALWAYS_INLINE void output_pair(struct output *output, uint32_t first, uint32_t second)
{
	output_word(output, pair_word(first, second));
}

ALWAYS_INLINE uint64_t header_word(uint32_t type, uint16_t misc, size_t size)
{
	const struct perf_event_header header = { type, misc, (uint16_t)size };
	uint64_t word;

	memcpy(&word, &header, sizeof(word));
	return word;
}

ALWAYS_INLINE void output_header(struct output *output, uint32_t type, uint16_t misc, size_t size)
{
	output_word(output, header_word(type, misc, size));
}

#define VECTOR ((size_t)16)
#define SHORT_COPY (8 * VECTOR)

/* Most records take less time to copy than a call to memcpy() takes. */
ALWAYS_INLINE bool copy_is_short(size_t size)
{
	return size <= SHORT_COPY;
}

/* Copy @unit to twice @unit bytes, as two pieces that may overlap. */
ALWAYS_INLINE void copy_ends(char *to, const char *from, size_t size, size_t unit)
{
	memcpy(to, from, unit);
	memcpy(to + size - unit, from + size - unit, unit);
}

ALWAYS_INLINE void copy_short(char *to, const char *from, size_t size)
{
	if (likely(size >= VECTOR)) {
		copy_ends(to, from, size, VECTOR);
#pragma GCC unroll 8
		for (size_t at = VECTOR; at < SHORT_COPY - VECTOR; at += VECTOR) {
			if (size <= at + VECTOR)
				break;
			memcpy(to + at, from + at, VECTOR);
		}
	} else if (size >= sizeof(uint64_t)) {
		copy_ends(to, from, size, sizeof(uint64_t));
	} else {
		for (size_t at = 0; at < size; at++)
			to[at] = READ_ONCE(from[at]); /* or the compiler makes a call of it */
	}
}

/* Whether the compiler knows that @output never wraps. */
ALWAYS_INLINE bool output_is_straight(const struct output *output)
{
	return __builtin_constant_p(output->mask);
}

ALWAYS_INLINE void output_bytes(struct output *output, const void *from, size_t size)
{
	const uint64_t offset = output->at & output->mask;

	if (output_is_straight(output) && likely(copy_is_short(size)))
		copy_short(output->data + offset, from, size);
	else if (likely(offset + size - 1 <= output->mask))
		memcpy(output->data + offset, from, size);
	else
		ring_copy_wrapping(output->ring, output->at, from, size);
	output->at += size;
}

/* The same for 1 to 10 whole words. */
ALWAYS_INLINE void output_words(struct output *output, const uint64_t *words, size_t size)
{
	assume(size >= sizeof(*words) && size <= 10 * sizeof(*words));
	output_bytes(output, words, size);
}

/* If the next @size bytes do not wrap, make them a plain buffer: the compiler drops the masks. */
ALWAYS_INLINE bool output_straighten(struct output *output, size_t size)
{
	const uint64_t offset = output->at & output->mask;

	if (unlikely(offset + size > output->mask))
		return false;
	output->data += offset;
	output->at = 0;
	output->mask = UINT64_MAX;
	return true;
}

/* Whether @size more bytes fit after @head. One byte stays free, to tell full from empty. */
ALWAYS_INLINE bool ring_has_room(const struct ring *ring, uint64_t head, size_t size, bool backward)
{
	if (ring->overwrite)
		return true;

	/* Pairs with the reader's release of data_tail: it is done with what we overwrite. */
	const uint64_t tail = load_acquire(ring->page->data_tail);
	const uint64_t gap = backward ? head - tail : tail - head;

	return ((gap - 1) & ring->mask) >= size;
}

/* Join the writers of @ring. Whether or not it then reserves, the writer must ring_publish(). */
ALWAYS_INLINE void ring_join(struct output *output, struct ring *ring)
{
	/* An NMI between this load and store is a whole writer, and leaves nest as it found it. */
	barrier();
	ring->nest++;
	barrier();
	output->ring = ring;
	output->wakeup = READ_ONCE(ring->wakeup);
}

ALWAYS_INLINE bool ring_reserve(bool points, struct output *output, size_t size, bool backward)
{
	struct ring *ring = output->ring;
	uint64_t head = READ_ONCE(ring->head), next;

	/* An NMI before the exchange takes this space, and we try again after its record. */
	do {
		if (unlikely(!ring_has_room(ring, head, size, backward)))
			return false;
		next = backward ? head - size : head + size;
		point_if(points, "ring.reserving", ring, head, size);
	} while (unlikely(!local_try_cmpxchg(&ring->head, &head, next)));

	output->at = backward ? next : head;
	if (unlikely((backward ? -next : next) - READ_ONCE(ring->wakeup) > ring->watermark))
		local_add(&ring->wakeup, ring->watermark);
	if (points && tsan_is_watching())
		ring_show_write(ring, output->at, size);
	output->data = ring->data;
	output->mask = ring->mask;
	point_if(points, "ring.reserved", ring, output->at, size);
	return true;
}

/* Show the reader @head. The release pairs with its acquire: the records are there first. */
ALWAYS_INLINE void ring_show_head(bool points, struct ring *ring, uint64_t head)
{
	point_if(points, "ring.publishing", ring, head, 0);
	if (points && tsan_is_watching())
		ring_show_release(ring);
	store_release(ring->page->data_head, head);
	point_if(points, "ring.published", ring, head, READ_ONCE(ring->page->data_tail));
}

/* Leave the writers of @ring. Returns whether this was the outermost, which publishes. */
ALWAYS_INLINE bool ring_publish(bool points, struct ring *ring)
{
	const uint32_t nest = READ_ONCE(ring->nest);

	barrier();
	if (unlikely(nest > 1)) {
		WRITE_ONCE(ring->nest, nest - 1);
		point_if(points, "ring.nested", ring, nest, 0);
		return false;
	}
	for (;;) {
		const uint64_t head = READ_ONCE(ring->head);

		/* Until nest is 0 an NMI finds itself nested, and leaves its record to us. */
		ring_show_head(points, ring, head);
		barrier();
		WRITE_ONCE(ring->nest, 0);
		barrier();
		/* So look again. An NMI from here on publishes for itself. */
		if (likely(head == READ_ONCE(ring->head)))
			return true;
		WRITE_ONCE(ring->nest, 1);
		barrier();
	}
}

/* For the outermost writer, once it has published: whether the reader is due a wakeup. */
ALWAYS_INLINE bool ring_wakeup_is_due(const struct output *output)
{
	return unlikely(output->wakeup != READ_ONCE(output->ring->wakeup));
}

#endif
