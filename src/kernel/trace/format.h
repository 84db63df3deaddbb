/*
 * Checking, copying and measuring the layout of a tracepoint's record.
 * Linux: struct ftrace_event_field and trace_define_field().
 */
#ifndef KERNEL_TRACE_FORMAT_H
#define KERNEL_TRACE_FORMAT_H

#include "sim/text.h"

#include <perfsim/format.h>

enum {
	FORMAT_HEADER_FIELDS = 4
};

/* The members of struct perfsim_trace_header. */
extern const struct perfsim_field format_header_fields[FORMAT_HEADER_FIELDS];

/**
 * Is @format sound, and does its file read back as the same fields?
 *
 * @return 0, -EINVAL, or -E2BIG past one of the limits in <perfsim/format.h>.
 */
int format_check(const struct perfsim_format *format);

/* Copy a checked @format and all that it points to, for perfsim_format_free(). 0 or -ENOMEM. */
int format_copy(const struct perfsim_format *format, struct perfsim_format **out);

/* The size of the record as a C struct: header and tail padding, but no dynamic data. */
size_t format_fixed_size(const struct perfsim_format *format);

/* Where its last field ends. */
size_t format_fields_end(const struct perfsim_format *format);

/* The rest is for the files of this module. */

/* Is @field the 32-bit length and offset of data elsewhere in the record? Relative to its end? */
bool format_is_dynamic(const struct perfsim_field *field);
bool format_is_relative(const struct perfsim_field *field);

/* The length of the run of letters, digits and underscores that @text starts with. */
size_t format_word_length(const char *text);

/* Is @type words and stars, then at most one pair of square brackets? */
bool format_is_type(const char *type);

/* Just past the string or character literal at @text, or NULL if it does not end. */
const char *format_skip_literal(const char *text);

/* Append the file of a checked @format. */
void format_write(struct text *text, const struct perfsim_format *format, int id);

#endif
