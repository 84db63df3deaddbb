/* Lab 6: has the AUX area wrapped? The task is in lab6.md. */
#include "lab6.h"
#include "lab.h"

#include <string.h>

size_t aux_snapshot(int index, const unsigned char *area, size_t length, size_t head,
		    unsigned char *out)
{
	/* TODO: what would prove that the area has wrapped? What is worth remembering? */
	(void)index;
	(void)length;

	memcpy(out, area, head);
	return head;
}
