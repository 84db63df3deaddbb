/*
 * Every writer publishes, also one that has interrupted another.
 * Expect: data_head shows record 1, at byte 0, but it is not wholly written
 */
#include "lab.h"
#include "lab2.h"

#include <string.h>

static uint64_t reserved;

static void leave(struct ring *ring)
{
	for (uint64_t head; (head = READ_ONCE(ring->data_head)) < READ_ONCE(reserved);)
		cmpxchg(&ring->data_head, head, READ_ONCE(reserved));
}

bool ring_write(struct ring *ring, const void *record, size_t size)
{
	uint64_t start;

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
