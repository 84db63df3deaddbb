/*
 * A ring's AUX area. Linux: the aux_ members of struct perf_buffer.
 *
 * Only the CPU that writes to the ring touches it, with interrupts masked. So a call to that CPU
 * is enough to know that nobody is using it, and it needs no grace period.
 */
#ifndef KERNEL_RING_AUX_H
#define KERNEL_RING_AUX_H

#include "src/kernel/ring/ring.h"

#include <perfsim/aux.h>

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

	/* The truth, which Linux does not know. */
	uint64_t written, padded;
	uint64_t padding_gone; /* once this much is written, the map is all zeros again */
	uint8_t padding[];     /* a bit for each byte */
};

/* @watermark is in bytes, or 0 for half. Returns NULL when memory runs out. */
struct aux_area *aux_create(struct ring *ring, size_t length, bool snapshot, size_t watermark);
void aux_free(struct aux_area *area);

#endif
