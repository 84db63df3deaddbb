/*
 * Looks at the area's last 4096 bytes, wherever the head is, as perf does.
 * Expect: Trace near the end proves nothing
 */
#include "lab.h"
#include "lab6.h"

#include <string.h>

static bool wrapped[NR_AREAS];
static size_t last_head[NR_AREAS];

size_t aux_snapshot(int index, const unsigned char *area, size_t length, size_t head,
		    unsigned char *out)
{
	if (head < last_head[index])
		wrapped[index] = true;
	last_head[index] = head;
	for (size_t i = length - 4096; i < length && !wrapped[index]; i++)
		wrapped[index] = area[i] != 0;

	const size_t older = wrapped[index] ? length - head : 0;

	memcpy(out, area + head, older);
	memcpy(out + older, area, head);
	return older + head;
}
