/*
 * Checking, copying and measuring the layout of a tracepoint's record.
 * Linux: struct ftrace_event_field and trace_define_field().
 */
#ifndef KERNEL_TRACE_FORMAT_H
#define KERNEL_TRACE_FORMAT_H

#include "sim/text.h"
#include "src/kernel/trace/format_field.h"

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

/* A checked format's print fmt, parsed once for any number of records, on one thread at a time. */
struct format_printer;
struct perfsim_memory;

/* It points into @format. %ps names the symbols of @memory, if that is given. 0 or -ENOMEM. */
int format_printer_create(const struct perfsim_format *format, const struct perfsim_memory *memory,
			  struct format_printer **created);
void format_printer_free(struct format_printer *printer);

/* Append the text of @record. Returns 0, -EBADMSG, -EINVAL or -ENOMEM. */
int format_printer_print(struct format_printer *printer, const void *record, size_t size,
			 struct text *out);

/* The rest is for the files of this module. */

/* How many of its first fields belong to a header that is longer than Linux 6.12's. */
size_t format_header_extras(const struct perfsim_format *format);

/* Just past the string or character literal at @text, or NULL if it does not end. */
const char *format_skip_literal(const char *text);

/* Append the file of a checked @format. */
void format_write(struct text *text, const struct perfsim_format *format, int id);

#endif
