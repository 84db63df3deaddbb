/*
 * The format of a page of ftrace's ring, as trace_pipe_raw gives it and events/header_page and
 * events/header_event describe it. Linux: struct buffer_data_page and struct ring_buffer_event.
 *
 * An entry starts with a word: 5 bits of type_len, then 27 of time since the entry before.
 *
 *     type_len  is                then comes
 *     1 to 28   an event          that many words of data
 *     0         a large event     a word with the bytes that follow the first; the data
 *     29        padding           a word with the bytes that follow the first
 *     30        a time extension  a word with the higher bits of the delta
 *     31        an absolute time  a word with the higher bits of the time
 */
#ifndef KERNEL_FTRACE_RING_PAGE_H
#define KERNEL_FTRACE_RING_PAGE_H

#include "sim/compiler.h"

#define FTRACE_WORD sizeof(uint32_t)
#define FTRACE_PAGE_HEADER (2 * sizeof(uint64_t))
#define FTRACE_PAGE_ROOM (SIM_PAGE_SIZE - FTRACE_PAGE_HEADER)
#define FTRACE_MAX_EVENT (FTRACE_PAGE_ROOM - 2 * FTRACE_WORD) /* bytes of data */
#define FTRACE_TIME_SIZE (2 * FTRACE_WORD)

#define FTRACE_TYPE_BITS 5
#define FTRACE_DELTA_BITS 27
#define FTRACE_TIME_BITS 59 /* in an extension, or an absolute time */

enum ftrace_type {
	FTRACE_LARGE = 0,
	FTRACE_MAX_WORDS = 28,
	FTRACE_PADDING = 29,
	FTRACE_TIME_EXTEND = 30,
	FTRACE_TIME_STAMP = 31,
};

/* Flags in the commit word of a page that has been read out. */
#define FTRACE_MISSED_EVENTS (1ULL << 31)
#define FTRACE_MISSED_STORED (1ULL << 30) /* their number follows the last entry, in 8 bytes */

struct ftrace_page {
	uint64_t time;	 /* that the first delta counts from */
	uint64_t commit; /* bytes of entries */
	uint32_t words[FTRACE_PAGE_ROOM / FTRACE_WORD];
};

ALWAYS_INLINE uint32_t ftrace_header(uint32_t type_len, uint64_t delta)
{
	return type_len | (uint32_t)delta << FTRACE_TYPE_BITS;
}

ALWAYS_INLINE uint32_t ftrace_type(const uint32_t *entry)
{
	return entry[0] & ((1 << FTRACE_TYPE_BITS) - 1);
}

/* The bytes that an event with @size bytes of data takes. */
ALWAYS_INLINE size_t ftrace_event_length(size_t size)
{
	const size_t data = round_up(size ?: 1, FTRACE_WORD);

	/* Linux never makes one of 12 bytes, which it could take for a bare extension. */
	if (unlikely(data > FTRACE_MAX_WORDS * FTRACE_WORD || data == 2 * FTRACE_WORD))
		return data + 2 * FTRACE_WORD;
	return data + FTRACE_WORD;
}

static inline bool ftrace_is_event(const uint32_t *entry)
{
	return ftrace_type(entry) <= FTRACE_MAX_WORDS;
}

static inline bool ftrace_is_time(const uint32_t *entry)
{
	return ftrace_type(entry) >= FTRACE_TIME_EXTEND;
}

/* The bytes that @entry takes. */
static inline size_t ftrace_entry_length(const uint32_t *entry)
{
	const uint32_t type = ftrace_type(entry);

	if (ftrace_is_time(entry))
		return FTRACE_TIME_SIZE;
	return FTRACE_WORD +
	       (type == FTRACE_LARGE || type == FTRACE_PADDING ? entry[1] : type * FTRACE_WORD);
}

/* The time of @entry, if that of the one before is @before. */
static inline uint64_t ftrace_entry_time(const uint32_t *entry, uint64_t before)
{
	uint64_t time = entry[0] >> FTRACE_TYPE_BITS;

	if (ftrace_is_time(entry))
		time |= (uint64_t)entry[1] << FTRACE_DELTA_BITS;
	if (ftrace_type(entry) != FTRACE_TIME_STAMP)
		return before + time;
	/* An absolute time lacks the top bits. They are as before, unless the rest has wrapped. */
	time |= before >> FTRACE_TIME_BITS << FTRACE_TIME_BITS;
	return time < before && before >> FTRACE_TIME_BITS ? time + (1ULL << FTRACE_TIME_BITS)
							   : time;
}

#endif
