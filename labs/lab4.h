/* Lab 4: what you write, and what it calls. The check uses its own copy of this file. */
#ifndef LAB4_H
#define LAB4_H

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

/* PERF_RECORD_SAMPLE, for an event that asks for the time and the raw data. */
struct sample_record {
	struct perf_event_header header;
	uint64_t time;
	uint32_t size; /* of the payload */
	unsigned char payload[];
};

/* PERF_RECORD_LOST: the ring was full, and the kernel dropped @lost records. */
struct lost_record {
	struct perf_event_header header;
	uint64_t id;
	uint64_t lost;
	uint64_t time;
};

/* Take what is in the ring that is mapped at @page. One thread calls it, again and again. */
void ring_drain(struct perf_event_mmap_page *page);

/* These two are given. @payload is not needed after the call. */
void got_sample(const void *payload, size_t size);
void got_lost(uint64_t count);

#endif
