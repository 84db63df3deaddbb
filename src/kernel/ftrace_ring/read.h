/*
 * Reading ftrace's ring: by event, by page, or with an iterator that consumes nothing.
 * Linux: the second half of kernel/trace/ring_buffer.c.
 *
 * Any thread may call these, on a CPU or not, from inside the library and outside an NMI. None
 * sleeps, or holds up a writer. A ring that has no memory yet reads as empty.
 */
#ifndef KERNEL_FTRACE_RING_READ_H
#define KERNEL_FTRACE_RING_READ_H

#include "src/kernel/ftrace_ring/buffer.h"
#include "src/kernel/ftrace_ring/page.h"

#define FTRACE_LOST_SOME UINT64_MAX

struct ftrace_event {
	const void *data; /* aligned to 4 bytes only */
	size_t size;	  /* what was reserved, rounded up to 4 */
	uint64_t time;
	/* Events overwritten just before this one. An iterator says 0 or FTRACE_LOST_SOME. */
	uint64_t lost;
};

/**
 * Find @cpu's oldest event, for trace_pipe. Its data is in the reader's page: the caller's own
 * lock must keep out other consumers, resizes and resets for as long as it uses that.
 *
 * @return false if there is none.
 */
bool ftrace_peek(struct ftrace_buffer *buffer, int cpu, struct ftrace_event *event);

/* The same, and move past it. */
bool ftrace_consume(struct ftrace_buffer *buffer, int cpu, struct ftrace_event *event);

/**
 * Consume up to a page of @cpu's events into @page, for trace_pipe_raw. All of @page is written:
 * what follows the events is the count of those lost, if any were, and then zeros.
 *
 * @size: the most bytes to use, with the header. Linux's read() passes its count here.
 * @whole: refuse a page that the writer is still on, as splice() does.
 * @return false if there is no event, or the first does not fit in @size.
 */
bool ftrace_read_page(struct ftrace_buffer *buffer, int cpu, struct ftrace_page *page, size_t size,
		      bool whole);

/* For `trace`. It starts again at the oldest event after anything is consumed, or a reset. */
struct ftrace_iterator;

/* Returns NULL when memory runs out. Free each before the buffer. */
struct ftrace_iterator *ftrace_iterator_create(struct ftrace_buffer *buffer, int cpu);
void ftrace_iterator_free(struct ftrace_iterator *iterator);
void ftrace_iterator_rewind(struct ftrace_iterator *iterator);

/* Returns false at the end, for now. The data is a copy, which lasts until the next peek. */
bool ftrace_iterator_peek(struct ftrace_iterator *iterator, struct ftrace_event *event);

/* Move past the event that was peeked at. */
void ftrace_iterator_advance(struct ftrace_iterator *iterator);

/* per_cpu/cpuN/stats, in its order. Its "now ts" is ftrace_buffer_now(). */
struct ftrace_stats {
	uint64_t entries, overrun, commit_overrun, bytes, oldest_time, dropped, read;
};

struct ftrace_stats ftrace_stats(struct ftrace_buffer *buffer, int cpu);

/**
 * Whether the ring of @cpu, or any, has an event, and is @percent full (buffer_percent; 0 for any
 * event, and always so for FTRACE_ALL_CPUS). If not, the buffer's wake function is called once,
 * when that may have changed. So a waiter calls this again after each wakeup.
 */
bool ftrace_poll(struct ftrace_buffer *buffer, int cpu, unsigned int percent);

#endif
