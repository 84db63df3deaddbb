/*
 * A ring's AUX area. Linux: the aux_ members of struct perf_buffer.
 *
 * Only the CPU that writes to the ring touches it, with interrupts masked. So a call to that CPU
 * is enough to know that nobody is using it, and it needs no grace period.
 */
#ifndef KERNEL_RING_AUX_H
#define KERNEL_RING_AUX_H

#include "sim/machine.h"
#include "src/kernel/ring/ring.h"

#include <perfsim/aux.h>
#include <string.h>

struct aux_area {
	struct perfsim_aux_handle handle;
	struct ring *ring;
	uint8_t *bytes;
	bool is_open;	 /* it has a transaction */
	bool in_driver;	 /* the unit is in the middle of a packet, which an NMI must not cut */
	uint64_t head;	 /* as last published */
	uint64_t wakeup; /* the multiple of the watermark at which the reader was last woken */

	/* Under the events lock. */
	const struct perfsim_pmu *driver;
	uint64_t file_offset;
	uint32_t mappings;
	struct locked_pages locked;

	/* What was really written, which Linux does not keep. */
	uint64_t written, padded;
	uint64_t padding_gone; /* once this much is written, the map is all zeros again */
	uint8_t padding[];     /* a bit for each byte */
};

/* @watermark is in bytes, or 0 for half. Returns NULL when memory runs out. */
struct aux_area *aux_create(struct ring *ring, size_t length, bool snapshot, size_t watermark);
void aux_free(struct aux_area *area);

void aux_mark_padding(struct aux_area *area, size_t start, size_t end, bool is_padding);

/* A driver may call from outside the library, and a point may be passed only inside. */
ALWAYS_INLINE void aux_point(const struct aux_area *area, const char *name, uint64_t a, uint64_t b)
{
	struct perfsim_machine *machine = area->ring->machine;

	if (unlikely(machine->options.points)) {
		library_enter();
		point_pass(machine, name, area, a, b);
		library_leave();
	}
}

static inline size_t aux_free_bytes(const struct aux_area *area)
{
	/* Pairs with perfsim_aux_consume(): the reader has finished with what we overwrite. */
	const uint64_t unread = area->head - load_acquire(area->ring->page->aux_tail);

	return unread < area->handle.length ? area->handle.length - unread - 1 : 0;
}

/* Lay @size bytes at the write pointer: those at @from, or padding if that is NULL. */
ALWAYS_INLINE void aux_lay(struct aux_area *area, const uint8_t *from, size_t size)
{
	struct perfsim_aux_handle *handle = &area->handle;

	for (size_t done = 0, piece; done < size; done += piece) {
		const size_t offset = handle->offset;

		piece = min_u64(size - done, handle->length - offset);
		if (from)
			memcpy(area->bytes + offset, from + done, piece);
		else
			memset(area->bytes + offset, 0, piece);
		if (!from || area->written < area->padding_gone)
			aux_mark_padding(area, offset, offset + piece, !from);
		area->written += piece;
		handle->offset = (offset + piece) & (handle->length - 1);
		if (!handle->offset)
			aux_point(area, "aux.wrapped", area->written, handle->length);
	}
}

/* Returns whether the reader is due a wakeup. */
static inline bool aux_publish_head(struct aux_area *area, uint64_t head)
{
	const size_t watermark = area->handle.watermark;

	area->head = head;
	/* Pairs with the reader's acquire: it sees every byte before this head. */
	store_release(area->ring->page->aux_head, head);
	if (!watermark || head - area->wakeup < watermark)
		return false;
	area->wakeup = head - head % watermark;
	return true;
}

#endif
