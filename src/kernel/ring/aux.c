/*
 * An AUX area's memory, and its map of padding. Linux: rb_alloc_aux() and rb_free_aux().
 */
#include "src/kernel/ring/aux.h"
#include "sim/alloc.h"

static void release_memory(void *block)
{
	const struct aux_area *area = block;

	ring_memory_free(area->ring->machine, area->bytes, area->handle.length);
}

struct aux_area *aux_create(struct ring *ring, size_t length, bool snapshot, size_t watermark)
{
	struct aux_area *area = sim_alloc(sizeof(*area) + length / 8);

	if (!area)
		return NULL;
	area->bytes = ring_memory_alloc(ring->machine, length);
	if (!area->bytes) {
		sim_free(area);
		return NULL;
	}
	area->ring = ring;
	area->handle.length = length;
	area->handle.snapshot = snapshot;
	area->handle.watermark = snapshot ? 0 : watermark ?: length / 2;
	sim_if_abandoned(area, release_memory);
	return area;
}

void aux_free(struct aux_area *area)
{
	release_memory(area);
	sim_free(area);
}

void aux_mark_padding(struct aux_area *area, size_t start, size_t end, bool is_padding)
{
	for (size_t at = start; at < end;) {
		const size_t whole = at % 8 ? 0 : (end - at) / 8;

		memset(&area->padding[at / 8], is_padding ? 0xff : 0, whole);
		if (!whole)
			area->padding[at / 8] =
				(area->padding[at / 8] & ~(1U << at % 8)) | is_padding << at % 8;
		at += whole ? 8 * whole : 1;
	}
}
