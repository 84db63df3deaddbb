/*
 * Events for a test of ftrace's ring. Every word of one is made from its serial number.
 */
#ifndef TESTS_FTRACE_RING_SERIAL_H
#define TESTS_FTRACE_RING_SERIAL_H

#include "src/kernel/ftrace_ring/write.h"

#include <perfsim/perfsim.h>

/* With its header, an event of this size goes into a page exactly four times. */
#define QUARTER (FTRACE_PAGE_ROOM / 4 - 2 * FTRACE_WORD)

static inline void fill_serial(void *data, uint32_t serial, size_t size)
{
	for (uint32_t i = 0; i < size / FTRACE_WORD; i++)
		((uint32_t *)data)[i] = serial + (i << 20);
}

/* The serial of the first @size bytes of an event, or 0 if they are not all of one. */
static inline uint32_t serial_of(const void *data, size_t size)
{
	const uint32_t *words = data;

	for (uint32_t i = 0; i < size / FTRACE_WORD; i++)
		if (words[i] != words[0] + (i << 20))
			return 0;
	return words[0];
}

/* Write from this thread's CPU, as a hit would. */
static inline bool write_serial(struct ftrace_buffer *buffer, uint32_t serial, size_t size)
{
	uint32_t words[SIM_PAGE_SIZE / FTRACE_WORD] = { 0 };

	fill_serial(words, serial, size);
	library_enter();

	const bool written = ftrace_write(buffer, words, size);

	library_leave();
	return written;
}

#endif
