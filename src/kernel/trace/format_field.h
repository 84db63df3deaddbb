/*
 * One field of a format: what its type says, and how its file spelled it.
 * Linux: struct ftrace_event_field.
 */
#ifndef KERNEL_TRACE_FORMAT_FIELD_H
#define KERNEL_TRACE_FORMAT_FIELD_H

#include <perfsim/format.h>

/* What it takes to write a field's line again as some kernel did. Only a file's fields have one. */
struct spelling {
	uint32_t name_at;  /* the name goes after this many bytes of the type */
	uint8_t spaces;	   /* and this many spaces */
	uint8_t in_header; /* the line is above the blank one */
} __attribute__((packed));

/* Whether @field came from a file. If so, this fills in @spelling. */
bool field_spelling(const struct perfsim_field *field, struct spelling *spelling);

/**
 * Move @field's strings to @space, with @spelling, which may be NULL.
 *
 * @return the end of the field_packed_size() bytes that they take.
 */
char *field_pack(struct perfsim_field *field, const struct spelling *spelling, char *space);
size_t field_packed_size(const struct perfsim_field *field);

/* Is @field the 32-bit length and offset of data elsewhere in the record? Relative to its end? */
bool format_is_dynamic(const struct perfsim_field *field);
bool format_is_relative(const struct perfsim_field *field);

/* The length of the run of letters, digits and underscores that @text starts with. */
size_t format_word_length(const char *text);

/* The end of such a run that may also hold @punctuation. */
const char *format_skip_words(const char *text, const char *punctuation);

/* Whether @length bytes of @type are only words, stars, and printable text in paired brackets. */
bool format_is_type(const char *type, size_t length);

#endif
