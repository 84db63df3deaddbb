/*
 * Takes whatever is not a sample for a LOST record.
 * Expect: COMM record
 */
#include "lab.h"
#include "lab4.h"

#include <string.h>

void ring_drain(struct perf_event_mmap_page *page)
{
	static uint64_t joined[65536 / 8];
	const char *data = (const char *)page + page->data_offset;
	const uint64_t head = smp_load_acquire(&page->data_head);
	uint64_t tail = page->data_tail;

	while (tail < head) {
		const size_t offset = tail % page->data_size, left = page->data_size - offset;
		const struct perf_event_header *header = (const void *)(data + offset);
		const size_t size = header->size;
		const struct sample_record *sample = (const void *)header;

		if (size > left) {
			memcpy(joined, header, left);
			memcpy((char *)joined + left, data, size - left);
			sample = (const void *)joined;
		}
		if (sample->header.type == PERF_RECORD_SAMPLE)
			got_sample(sample->payload, sample->size);
		else
			got_lost(((const struct lost_record *)sample)->lost);
		tail += size;
	}
	smp_store_release(&page->data_tail, tail);
}
