/*
 * The count of reserved bytes has 16 bits.
 * Expect: A task writes more than 64 KiB
 */
#include "lab.h"
#include "lab2.h"

#include <string.h>

static uint16_t reserved;
static int writers;

static void leave(struct ring *ring)
{
	while (writers == 1) {
		const uint64_t head = READ_ONCE(reserved);

		smp_store_release(&ring->data_head, head);
		WRITE_ONCE(writers, 0);
		if (head == READ_ONCE(reserved))
			return;
		WRITE_ONCE(writers, 1);
	}
	writers--;
}

bool ring_write(struct ring *ring, const void *record, size_t size)
{
	uint64_t start;

	writers++;
	do {
		start = READ_ONCE(reserved);
		if (start + size - smp_load_acquire(&ring->data_tail) > RING_SIZE) {
			leave(ring);
			return false;
		}
	} while (cmpxchg(&reserved, start, start + size) != start);

	const size_t room = RING_SIZE - start % RING_SIZE, first = size < room ? size : room;

	memcpy(ring->data + start % RING_SIZE, record, first);
	memcpy(ring->data, (const char *)record + first, size - first);
	leave(ring);
	return true;
}
