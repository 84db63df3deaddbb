/*
 * Numbers and CPU lists, by the kernel's rules rather than libc's.
 * Linux: kstrtoll(), kstrtoull() and bitmap_parselist().
 */
#include "src/kernel/filter/syntax.h"

struct reader {
	const char *at;
	const char *end;
};

static char peek(const struct reader *reader)
{
	return reader->at < reader->end ? *reader->at : '\0';
}

static bool take(struct reader *reader, char wanted)
{
	if (peek(reader) != wanted)
		return false;
	reader->at++;
	return true;
}

/* Take @word, which is in lower case, in either case. */
static bool take_word(struct reader *reader, const char *word)
{
	struct reader ahead = *reader;

	for (; *word; word++)
		if (!take(&ahead, *word) && !take(&ahead, *word - 'a' + 'A'))
			return false;
	*reader = ahead;
	return true;
}

static unsigned int digit_value(char c)
{
	if (filter_is_digit(c))
		return c - '0';
	c |= 0x20;
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : 16;
}

/* At least one digit, and no more than fit in 64 bits. */
static bool take_digits(struct reader *reader, unsigned int base, uint64_t *number)
{
	const char *first = reader->at;

	for (*number = 0; digit_value(peek(reader)) < base; reader->at++)
		if (__builtin_mul_overflow(*number, base, number) ||
		    __builtin_add_overflow(*number, digit_value(*reader->at), number))
			return false;
	return reader->at > first;
}

bool filter_parse_number(struct filter_span text, bool is_signed, uint64_t *number)
{
	struct reader reader = { text.start, text.start + text.length };
	const bool negative = is_signed && take(&reader, '-');
	unsigned int base = 10;

	/* The 0 of an octal number is also a digit of it. */
	if (peek(&reader) == '0') {
		struct reader ahead = { reader.at + 1, reader.end };

		base = take_word(&ahead, "x") ? 16 : 8;
		if (base == 16)
			reader = ahead;
	}
	if (!take_digits(&reader, base, number) || reader.at != reader.end)
		return false;
	if (is_signed && *number > (uint64_t)INT64_MAX + negative)
		return false;
	if (negative)
		*number = -*number;
	return true;
}

/* FIRST-LAST:USED/GROUP, which is the first USED of every GROUP CPUs in that range. */
struct cpu_range {
	uint64_t first, last, used, group;
};

static bool is_separator(char c)
{
	return c == ',' || filter_is_space(c);
}

static bool at_range_end(const struct reader *reader)
{
	return !peek(reader) || is_separator(peek(reader));
}

static bool take_cpu(struct reader *reader, int possible, uint64_t *number)
{
	*number = possible - 1;
	return take(reader, 'N') || (take_digits(reader, 10, number) && *number <= UINT32_MAX);
}

static bool take_range(struct reader *reader, int possible, struct cpu_range *range)
{
	*range = (struct cpu_range){ .last = possible - 1, .used = 1, .group = 1 };
	if (!take_word(reader, "all")) {
		if (!take_cpu(reader, possible, &range->first))
			return false;
		range->last = range->first;
		if (at_range_end(reader))
			return true;
		if (!take(reader, '-') || !take_cpu(reader, possible, &range->last))
			return false;
	}
	if (take(reader, ':') && !(take_cpu(reader, possible, &range->used) && take(reader, '/') &&
				   take_cpu(reader, possible, &range->group)))
		return false;
	return at_range_end(reader);
}

bool filter_parse_cpus(struct filter_span text, int possible, uint8_t *cpus)
{
	struct reader reader = { text.start, text.start + text.length };
	struct cpu_range range;

	/* A newline that touches a range ends the list. Anywhere else it is a separator. */
	do {
		while (is_separator(peek(&reader)))
			reader.at++;
		if (!peek(&reader))
			break;
		if (!take_range(&reader, possible, &range) || range.first > range.last ||
		    range.last >= (uint64_t)possible || !range.group || range.used > range.group)
			return false;
		for (uint64_t cpu = range.first, place = 0; cpu <= range.last; cpu++) {
			cpus[cpu / 8] |= (place < range.used) << cpu % 8;
			if (++place == range.group)
				place = 0;
		}
	} while (peek(&reader) != '\n');
	return true;
}
