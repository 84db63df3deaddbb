/*
 * Text written into a caller's buffer, with snprintf()'s rules. Linux: seq_buf.
 */
#include "sim/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct text text_start(char *buffer, size_t size)
{
	size = buffer ? size : 0;
	if (size)
		buffer[0] = '\0';
	return (struct text){ .buffer = buffer, .size = size };
}

void text_printf(struct text *text, const char *format, ...)
{
	const size_t room = text->length < text->size ? text->size - text->length : 0;
	va_list arguments;

	va_start(arguments, format);
	text->length +=
		vsnprintf(room ? text->buffer + text->length : NULL, room, format, arguments);
	va_end(arguments);
}

void text_append(struct text *text, const char *bytes, size_t length)
{
	if (text->length < text->size) {
		const size_t fits = min_u64(length, text->size - text->length - 1);

		memcpy(text->buffer + text->length, bytes, fits);
		text->buffer[text->length + fits] = '\0';
	}
	text->length += length;
}
