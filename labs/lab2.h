/* Lab 2: what you write. The check uses its own copy of this file. */
#ifndef LAB2_H
#define LAB2_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define RING_SIZE 128

/* All that the reader sees. It starts as zeros. */
struct ring {
	uint64_t data_head; /* yours: the reader may read up to here */
	uint64_t data_tail; /* the reader's: it has finished with all that is before this */
	unsigned char data[RING_SIZE];
};

/* Add @record, or return false if there is no room. @size is a multiple of 8, and not 0. */
bool ring_write(struct ring *ring, const void *record, size_t size);

#endif
