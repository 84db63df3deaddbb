/*
 * Reading a tracefs format file. libtraceevent does the parsing, but it trusts its input, so it
 * gets only lines that are known to be whole, spaced as the kernel spaces them.
 */
#include "sim/alloc.h"
#include "src/kernel/trace/format.h"
#include "src/kernel/trace/format_tep.h"

#include <stdio.h>
#include <string.h>

#define BLANKS " \t"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct parser {
	char *rest; /* of our copy of the file */
	int line_number;
	struct text clean; /* what libtraceevent will read */
	/* libtraceevent respaces types, so each one's spelling is taken from its line. */
	char (*types)[PERFSIM_MAX_NAME_LENGTH + 1];
	struct perfsim_field *fields; /* the header's first */
	size_t count;
	struct perfsim_format format;
	struct perfsim_format **out;
};

static void trim_end(char *text)
{
	size_t length = strlen(text);

	while (length && strchr(BLANKS "\n", text[length - 1]))
		text[--length] = '\0';
}

/* Copy @text with every line ending as "\n". */
static void copy_lines(char *to, const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (text[i] != '\r')
			*to++ = text[i];
		else if (i + 1 == length || text[i + 1] != '\n')
			*to++ = '\n';
}

/* Move to the next word, on whichever line. If it is @label, step over that too. */
static bool take_label(struct parser *parser, const char *label)
{
	for (; *parser->rest && strchr(BLANKS "\n", *parser->rest); parser->rest++)
		parser->line_number += *parser->rest == '\n';
	if (strncmp(parser->rest, label, strlen(label)) != 0)
		return false;
	parser->rest += strlen(label);
	parser->rest += strspn(parser->rest, BLANKS);
	return true;
}

static int expected(const struct parser *parser, const char *what)
{
	if (!strchr(parser->rest, '\n'))
		return refuse(EINVAL, "the format is cut short at line %d, before its print fmt",
			      parser->line_number);
	return refuse(EINVAL, "line %d of the format: expected %s, found '%.*s'",
		      parser->line_number, what, (int)min_u64(strcspn(parser->rest, "\n"), 80),
		      parser->rest);
}

/* Step over @length bytes, if they are the last on a line that has its newline. */
static bool take_last(struct parser *parser, size_t length)
{
	char *end = parser->rest + length;

	end += strspn(end, BLANKS);
	if (*end == '\n')
		parser->rest = end;
	return *end == '\n';
}

static int read_heading(struct parser *parser)
{
	if (!take_label(parser, "name:"))
		return expected(parser, "'name:'");

	const char *name = parser->rest;
	const size_t length = format_word_length(name);

	if (!length || !take_last(parser, length))
		return expected(parser, "a name of letters, digits and _");
	if (!take_label(parser, "ID:") || !take_last(parser, strspn(parser->rest, "0123456789")))
		return expected(parser, "'ID:' and a number");
	if (!take_label(parser, "format:") || !take_last(parser, 0))
		return expected(parser, "'format:'");
	text_printf(&parser->clean, "name: %.*s\nID: 1\nformat:\n", (int)length, name);
	return 0;
}

/* "char comm[16]" has the type "char[16]". @declaration is cut up on the way. */
static bool find_type(char *declaration, char *type, size_t size)
{
	char *end = strchr(declaration, '\0');
	char *brackets = end > declaration && end[-1] == ']' ? strrchr(declaration, '[') : end;
	char *name = brackets;

	if (!brackets)
		return false;
	while (name > declaration && format_word_length(name - 1))
		name--;
	if (name == brackets)
		return false;
	*name = '\0';
	trim_end(declaration);
	return (size_t)snprintf(type, size, "%s%s", declaration, brackets) < size &&
	       format_is_type(type);
}

static int read_field(struct parser *parser)
{
	char declaration[512], offset[10], size[10], sign[2];
	char *const newline = strchr(parser->rest, '\n');
	int length = 0;

	if (parser->count == FORMAT_HEADER_FIELDS + PERFSIM_MAX_FIELDS)
		return refuse(E2BIG, "the format has more than %d fields", PERFSIM_MAX_FIELDS);
	if (newline) {
		*newline = '\0';
		sscanf(parser->rest, "%511[^;]; offset: %9[0-9]; size: %9[0-9]; signed: %1[01];%n",
		       declaration, offset, size, sign, &length);
		*newline = '\n';
	}
	if (!length)
		return expected(parser, "'TYPE NAME; offset:N; size:N; signed:N;'");
	trim_end(declaration);
	text_printf(&parser->clean, "\tfield:%s;\toffset:%s;\tsize:%s;\tsigned:%s;\n", declaration,
		    offset, size, sign);
	if (!find_type(declaration, parser->types[parser->count], sizeof(*parser->types)) ||
	    !take_last(parser, length))
		return expected(parser, "a field such as 'u32 count' or 'char comm[16]'");
	if (++parser->count == FORMAT_HEADER_FIELDS)
		text_printf(&parser->clean, "\n");
	return 0;
}

static int read_lines(struct parser *parser)
{
	int error = read_heading(parser);

	while (!error && take_label(parser, "field:"))
		error = read_field(parser);
	if (error)
		return error;
	if (!take_label(parser, "print fmt:"))
		return expected(parser, "'field:' or 'print fmt:'");
	trim_end(parser->rest);
	if (!*parser->rest)
		return expected(parser, "a print fmt");
	if (parser->count < FORMAT_HEADER_FIELDS)
		return refuse(EINVAL, "the format lacks the four common_ fields");

	/* The real one is only kept: nothing in it can then stop the fields from being read. */
	parser->format.print_fmt = parser->rest;
	text_printf(&parser->clean, "\nprint fmt: \"\"\n");
	return 0;
}

/* Older kernels leave a length as it was written, such as [TASK_COMM_LEN] or [32 + 2]. */
static uint32_t array_length(const struct tep_format_field *field)
{
	const char *brackets = strchr(field->type, '[');

	if (!brackets || brackets[1] == ']')
		return 0;
	if (brackets[1 + strspn(brackets + 1, "0123456789")] == ']')
		return field->arraylen;
	return field->flags & TEP_FIELD_IS_STRING ? field->size : 0;
}

static size_t take_fields(struct parser *parser, size_t at, const struct tep_format_field *field)
{
	for (; field && at < parser->count; field = field->next, at++)
		parser->fields[at] = (struct perfsim_field){
			.type = parser->types[at],
			.name = field->name,
			.offset = field->offset,
			.size = field->size,
			.length = array_length(field),
			.is_signed = field->flags & TEP_FIELD_IS_SIGNED,
		};
	return at;
}

static int take_event(struct tep_event *event, void *data)
{
	struct parser *parser = data;
	const size_t common = take_fields(parser, 0, event->format.common_fields);

	if (take_fields(parser, common, event->format.fields) != parser->count)
		return refuse(EINVAL, "libtraceevent cannot read every field of the format");
	for (size_t i = 0; i < FORMAT_HEADER_FIELDS; i++) {
		const struct perfsim_field *found = &parser->fields[i];
		const struct perfsim_field *wanted = &format_header_fields[i];

		if (strcmp(found->name, wanted->name) != 0 || found->offset != wanted->offset ||
		    found->size != wanted->size)
			return refuse(EINVAL, "field %zu must be %s, at offset %u with size %u",
				      i + 1, wanted->name, wanted->offset, wanted->size);
	}
	parser->format.name = event->name;
	parser->format.fields = parser->fields + FORMAT_HEADER_FIELDS;
	parser->format.field_count = parser->count - FORMAT_HEADER_FIELDS;
	return format_check(&parser->format) ?: format_copy(&parser->format, parser->out);
}

int perfsim_format_parse(const char *system, const char *text, size_t length,
			 struct perfsim_format **out)
{
	const size_t mark = strlen(BYTE_ORDER_MARK);

	if (!text || !out)
		return refuse(EINVAL, "there is no text, or no place for the format");
	if (length > PERFSIM_MAX_FORMAT_SIZE)
		return refuse(E2BIG, "the format is over the limit of %d bytes",
			      PERFSIM_MAX_FORMAT_SIZE);
	if (memchr(text, '\0', length))
		return refuse(EINVAL, "the format holds a NUL byte: it is binary, or UTF-16");
	if (length >= mark && memcmp(text, BYTE_ORDER_MARK, mark) == 0) {
		text += mark;
		length -= mark;
	}

	/* No field is written in fewer bytes than this, and cleaning adds only a few to each. */
	const size_t most_fields = length / strlen("field:a b;offset:8;size:1;signed:0;") + 1;
	const size_t clean_size = 2 * length + 64;
	char *const copy = sim_alloc(length + 1 + clean_size);
	struct parser parser = {
		.rest = copy,
		.line_number = 1,
		.types = sim_alloc_array(most_fields, sizeof(*parser.types)),
		.fields = sim_alloc_array(most_fields, sizeof(*parser.fields)),
		.format.system = system,
		.out = out,
	};
	int error = -ENOMEM;

	if (copy && parser.types && parser.fields) {
		copy_lines(copy, text, length);
		parser.clean = text_start(copy + length + 1, clean_size);
		error = read_lines(&parser)
				?: format_with_tep(parser.clean.buffer, take_event, &parser);
	}
	sim_free(parser.fields);
	sim_free(parser.types);
	sim_free(copy);
	return error;
}
