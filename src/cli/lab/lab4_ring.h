/*
 * The ring of lab 4, and a log of all that the kernel has published in it. A place is an offset in
 * the log, and a position is what data_head and data_tail count.
 */
#ifndef CLI_LAB_LAB4_RING_H
#define CLI_LAB_LAB4_RING_H

#include "labs/lab4.h"
#include "src/cli/cli.h"

enum {
	WORD = 8,
	SMALLEST_SAMPLE = 24,
	LARGEST_SAMPLE = 65528,
	LOG_SIZE = 512 << 10,
};

extern struct logged_ring {
	struct perfsim_event *event;
	struct perf_event_mmap_page *page;
	const uint8_t *data;
	size_t size;
	uint64_t age;	   /* what is added to the kernel's positions, for the answer to see */
	uint64_t origin;   /* the position of the place 0 */
	size_t head, tail; /* places; the checker moves the tail when the answer does */
	uint32_t samples;
} ring;

/* In a set-up: make an empty ring, whose head and tail are at @start plus @age, in whole laps. */
void ring_open(size_t size, size_t start, uint64_t age);

const struct perf_event_header *record_at(size_t place);
uint64_t position_of(size_t place);
size_t offset_of(size_t place); /* in the ring's data */

/* Write a sample of @size bytes, with its header. */
void ring_sample(size_t size);

/* Write samples of @size bytes until no more fit. */
void ring_fill(size_t size);

/* Drop @count samples, so that a LOST record comes before the next record. */
void ring_lose(size_t count);

/* Write a COMM record, which has 32 bytes. */
void ring_rename(void);

/* Handlers. The second overwrites all that has been given back. */
void ring_add_small_sample(void *data);
void ring_take_all_room(void *data);

#endif
