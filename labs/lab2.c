/* Lab 2: a ring writer that survives an NMI. The task is in lab2.md. */
#include "lab2.h"
#include "lab.h"

#include <string.h>

bool ring_write(struct ring *ring, const void *record, size_t size)
{
	/* TODO: reserve. Is there room? Could an NMI take the same bytes? */
	const uint64_t start = ring->data_head;

	/* TODO: fill. The record may not end before the ring does. */
	memcpy(ring->data + start % RING_SIZE, record, size);

	/* TODO: publish. Is the write that this one interrupted finished? */
	smp_store_release(&ring->data_head, start + size);
	return true;
}
