/*
 * Keeps one history for all areas.
 * Expect: says nothing of this one
 */
#include "lab.h"
#include "lab6.h"

#include <string.h>

static bool wrapped;
static size_t last_head;

size_t aux_snapshot(int index, const unsigned char *area, size_t length, size_t head,
		    unsigned char *out)
{
	(void)index;
	if (head < last_head)
		wrapped = true;
	last_head = head;
	for (size_t i = head; i < length && !wrapped; i++)
		wrapped = area[i] != 0;

	const size_t older = wrapped ? length - head : 0;

	memcpy(out, area + head, older);
	memcpy(out + older, area, head);
	return older + head;
}
