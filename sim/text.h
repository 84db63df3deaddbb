/*
 * Text written into a caller's buffer, with snprintf()'s rules. Linux: seq_buf.
 */
#ifndef SIM_TEXT_H
#define SIM_TEXT_H

#include "sim/compiler.h"

struct text {
	char *buffer;
	size_t size;
	size_t length; /* of the whole text, even if the buffer is too small for it */
};

/* With a NULL @buffer the text is only measured. */
struct text text_start(char *buffer, size_t size);
void text_printf(struct text *text, const char *format, ...) PRINTF(2, 3);
void text_append(struct text *text, const char *bytes, size_t length);

#endif
