/*
 * Remembers only the size of the last snapshot, since a snapshot never gets smaller.
 */
#include "lab.h"
#include "lab6.h"

#include <string.h>

static const unsigned char zeros[65536];
static size_t last_size[NR_AREAS];

size_t aux_snapshot(int index, const unsigned char *area, size_t length, size_t head,
		    unsigned char *out)
{
	size_t size = head, start = 0;

	if (head < last_size[index] || memcmp(area + head, zeros, length - head) != 0) {
		size = length;
		start = head;
	}
	for (size_t i = 0; i < size; i++)
		out[i] = area[(start + i) % length];
	return last_size[index] = size;
}
