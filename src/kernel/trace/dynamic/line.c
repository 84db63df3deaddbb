/*
 * One line that defines or removes a probe: its words, its numbers, and what is wrong with it.
 * Linux: argv_split(), kstrtoul() and traceprobe_parse_event_name().
 */
#include "src/kernel/trace/dynamic/line.h"
#include "src/kernel/filter/syntax.h"

#include <stdlib.h>
#include <string.h>

void line_split(struct line *line, const char *text, size_t length)
{
	const char *end = memchr(text, '#', length) ?: text + length;
	size_t used = 0;

	line->count = line->word = 0;
	line->problem = NULL;
	for (const char *at = text; at < end; at++) {
		if (filter_is_space(*at))
			continue;
		if (at == text || filter_is_space(at[-1])) {
			if (used) {
				line->command[used] = ' ';
				line->cut[used++] = '\0';
			}
			line->words[line->count++] = &line->cut[used];
		}
		line->command[used] = line->cut[used] = *at;
		used++;
	}
	line->command[used] = line->cut[used] = '\0';
}

static size_t column_of(const struct line *line, size_t word)
{
	size_t column = 0;

	while (word--)
		column += strcspn(line->command + column, " ") + 1;
	return column;
}

void line_show_as(struct line *line, size_t word, const char *text)
{
	char *start = line->command + column_of(line, word);
	const char *rest = start + strcspn(start, " ");
	const size_t length = strlen(text);

	memmove(start + length, rest, strlen(rest) + 1);
	memcpy(start, text, length); /* NOLINT(bugprone-not-null-terminated-result) */
}

int line_refuse(struct line *line, int error, size_t offset, const char *problem)
{
	line->problem = problem;
	line->caret = line->word < line->count ? column_of(line, line->word) + offset
					       : strlen(line->command) + 1;
	return refuse(error, "%s, at column %zu of '%.200s'", problem, line->caret + 1,
		      line->command);
}

/* strtoull() also takes spaces, signs, and in some versions binary. */
static int parse_digits(const char *text, int base, uint64_t *number)
{
	const int saved_errno = errno;
	char *end;

	if (!filter_is_digit(text[0]) || (text[1] | 0x20) == 'b')
		return -EINVAL;
	errno = 0;
	*number = strtoull(text, &end, base);

	const int error = errno ? -ERANGE : *end ? -EINVAL : 0;

	errno = saved_errno;
	return error;
}

int parse_unsigned(const char *text, uint64_t *number)
{
	return parse_digits(text + (*text == '+'), 0, number);
}

int parse_decimal(const char *text, uint64_t *number)
{
	return parse_digits(text + (*text == '+'), 10, number);
}

int parse_signed(const char *text, int64_t *number)
{
	const bool is_negative = *text == '-';
	uint64_t size;
	const int error =
		is_negative ? parse_digits(text + 1, 0, &size) : parse_unsigned(text, &size);

	if (error)
		return error;
	*number = (int64_t)(is_negative ? -size : size);
	return size > (uint64_t)INT64_MAX + is_negative ? -ERANGE : 0;
}

int cut_offset(char *symbol, int64_t *offset)
{
	char *sign = symbol + strcspn(symbol, "+-");
	const int error = parse_signed(*sign ? sign : "0", offset);

	*sign = '\0';
	return error;
}

bool is_good_name(const char *name, char also)
{
	if (!*name || filter_is_digit(*name))
		return false;
	while (*name && (filter_is_alnum(*name) || *name == '_' || *name == also))
		name++;
	return !*name;
}

int line_event_name(struct line *line, const char *text, struct event_name *event)
{
	const char *divide = strchr(text, '/') ?: strchr(text, '.');
	size_t at = text - line->words[WORD_EVENT];

	line->word = WORD_EVENT;
	if (divide) {
		const size_t length = divide - text;

		if (!length)
			return line_refuse(line, EINVAL, at, "Group name is not specified");
		if (length > MAX_EVENT_NAME)
			return line_refuse(line, EINVAL, at, "Group name is too long");
		*(char *)mempcpy(event->system, text, length) = '\0';
		if (!is_good_name(event->system, '-'))
			return line_refuse(
				line, EINVAL, at,
				"Group name must follow the same rules as C identifiers");
		text += length + 1;
		at += length + 1;
	}
	if (!*text)
		return divide ? 0 : line_refuse(line, EINVAL, at, "Event name is not specified");
	if (strlen(text) > MAX_EVENT_NAME)
		return line_refuse(line, EINVAL, at, "Event name is too long");
	if (!is_good_name(text, '\0'))
		return line_refuse(line, EINVAL, at,
				   "Event name must follow the same rules as C identifiers");
	stpcpy(event->name, text);
	return 0;
}

int line_cut_return(struct line *line, char *text)
{
	char *suffix = strchr(text, '%');

	if (!suffix)
		return 0;
	if (strcmp(suffix, "%return") != 0)
		return line_refuse(line, EINVAL, suffix - line->words[line->word],
				   "Invalid probed address suffix");
	*suffix = '\0';
	return 1;
}
