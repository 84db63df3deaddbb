/*
 * Copies each record out byte by byte, and gives its space back before it passes the copy on. It
 * uses barriers, and goes on until the ring is empty.
 */
#include "lab.h"
#include "lab4.h"

static void copy_out(const struct perf_event_mmap_page *page, uint64_t from, void *to, size_t size)
{
	const unsigned char *data = (const unsigned char *)page + page->data_offset;
	const uint64_t mask = page->data_size - 1;

	for (size_t i = 0; i < size; i++)
		((unsigned char *)to)[i] = data[(from + i) & mask];
}

void ring_drain(struct perf_event_mmap_page *page)
{
	for (uint64_t tail = page->data_tail; tail != READ_ONCE(page->data_head);) {
		struct perf_event_header header;

		smp_rmb();
		copy_out(page, tail, &header, sizeof(header));

		void *record = kzalloc(header.size);
		const struct sample_record *sample = record;
		const struct lost_record *lost = record;

		copy_out(page, tail, record, header.size);
		tail += header.size;
		smp_mb();
		WRITE_ONCE(page->data_tail, tail);

		if (header.type == PERF_RECORD_SAMPLE)
			got_sample(sample->payload, sample->size);
		if (header.type == PERF_RECORD_LOST)
			got_lost(lost->lost);
		kfree(record);
	}
}
