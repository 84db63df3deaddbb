/*
 * One word holds both the reserved bytes and the number of writers. The head only rises.
 */
#include "lab.h"
#include "lab2.h"

#include <stdatomic.h>

#define WRITER (1ULL << 56)

static _Atomic uint64_t state;

bool ring_write(struct ring *ring, const void *record, size_t size)
{
	const uint64_t tail = smp_load_acquire(&ring->data_tail);
	uint64_t old = state;

	do {
		if (old % WRITER + size > tail + RING_SIZE)
			return false;
	} while (!atomic_compare_exchange_weak(&state, &old, old + WRITER + size));
	for (size_t i = 0; i < size; i++)
		ring->data[(old + i) % RING_SIZE] = ((const unsigned char *)record)[i];

	const uint64_t end = atomic_fetch_sub(&state, WRITER) - WRITER;

	for (uint64_t head; end < WRITER && (head = READ_ONCE(ring->data_head)) < end;)
		cmpxchg(&ring->data_head, head, end);
	return true;
}
