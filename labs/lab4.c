/* Lab 4: a reader that survives wrap, LOST and early release. The task is in lab4.md. */
#include "lab4.h"
#include "lab.h"

#include <string.h>

void ring_drain(struct perf_event_mmap_page *page)
{
	const unsigned char *data = (const unsigned char *)page + page->data_offset;
	const uint64_t head = smp_load_acquire(&page->data_head);

	for (uint64_t tail = page->data_tail; tail < head;) {
		/* TODO: is it a sample? Is it in one piece? */
		const struct sample_record *sample = (const void *)(data + tail % page->data_size);

		got_sample(sample->payload, sample->size);
		tail += sample->header.size;
	}
	/* TODO: give the space back. */
}
