/*
 * Reading a tracefs format file, of any kernel since 2.6.33. libtraceevent is no help here: it
 * respaces a declaration, cannot read some that real kernels have, and leaks on a damaged one.
 * Linux: the reverse of f_show() in kernel/trace/trace_events.c.
 */
#include "sim/alloc.h"
#include "src/kernel/trace/format.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* A field's line. Its strings are in our copy of the file. */
struct line {
	struct perfsim_field field;
	struct spelling spelling;
	int blank_lines_after;
};

struct parser {
	char *rest; /* of our copy of the file */
	int line_number;
	struct line *lines; /* the header's first */
	size_t count;
	struct perfsim_format format;
};

/*
 * Copy @text with every line ending as "\n". A driver's print fmt can hold a CR of its own, which
 * stays if the line before that ends with none.
 */
static void copy_lines(char *to, const char *text, size_t length)
{
	const char *print_fmt = memmem(text, length, "print fmt:", strlen("print fmt:"));
	const char *cr = print_fmt ? memrchr(text, '\r', print_fmt - text) : NULL;
	const bool keeps_crs = print_fmt && (!cr || memchr(cr, ';', print_fmt - cr));

	for (size_t i = 0; i < length; i++)
		if (text[i] != '\r' || (keeps_crs && text + i > print_fmt))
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

	char *name = parser->rest;
	const size_t length = format_word_length(name);

	if (!length || !take_last(parser, length))
		return expected(parser, "a name of letters, digits and _");
	if (!take_label(parser, "ID:") || !take_last(parser, strspn(parser->rest, "0123456789")))
		return expected(parser, "'ID:' and a number");
	if (!take_label(parser, "format:") || !take_last(parser, 0))
		return expected(parser, "'format:'");
	name[length] = '\0';
	parser->format.name = name;
	return 0;
}

/* The size of the type that @type starts with, if it is the same in every kernel; otherwise 0. */
static uint32_t element_size(const char *type)
{
	static const char *const names[] = {
		[1] = " char bool u8 s8 uint8_t int8_t ",
		[2] = " short u16 s16 le16 be16 uint16_t int16_t ",
		[4] = " int u32 s32 le32 be32 uint32_t int32_t ",
		[8] = " long long u64 s64 le64 be64 uint64_t int64_t ",
	};
	static const char *const prefixes[] = { "const ", "unsigned ", "signed ", "__" };
	char name[16];

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (strncmp(type, prefixes[i], strlen(prefixes[i])) == 0)
			type += strlen(prefixes[i]);
	snprintf(name, sizeof(name), " %.*s ", (int)strcspn(type, "["), type);
	for (uint32_t size = 1; size < ARRAY_SIZE(names); size *= 2)
		if (strstr(names[size], name) && strcmp(name, " long ") != 0)
			return size;
	return 0;
}

/*
 * In older kernels a length stands as it was written, such as [TASK_COMM_LEN] or [32 + 2]. And a
 * driver that declares "ids[3]" as a plain field gets the size of one element, which makes no
 * array.
 */
static uint32_t array_length(const struct perfsim_field *field)
{
	const char *brackets = strchr(field->type, '[');
	const uint32_t element = element_size(field->type);
	char *end;

	if (!brackets || brackets[1] == ']' || format_is_dynamic(field) || !field->size)
		return 0;

	const unsigned long written = strtoul(brackets + 1, &end, 0);

	if (strcmp(end, "]") == 0)
		return written && field->size % written == 0 ? written : 0;
	return element && field->size % element == 0 ? field->size / element : 0;
}

/* The end of the name in the declaration from @start to @end: before any pairs of brackets. */
static char *end_of_name(const char *start, char *end)
{
	for (size_t depth = 0; end > start && (depth || end[-1] == ']' || end[-1] == ' '); end--)
		depth += (end[-1] == ']') - (end[-1] == '[');
	return end;
}

/*
 * Turn the declaration from @start to @end, such as "char comm[16]", into the two strings
 * "char[16]" and "comm". They take its place, and the two bytes after it.
 */
static bool split_declaration(struct line *line, char *start, char *end)
{
	char *const after = end_of_name(start, end);
	char name[PERFSIM_MAX_NAME_LENGTH + 2]; /* enough for format_check() to refuse */
	char *before = after;

	while (before > start && format_word_length((char[]){ before[-1], '\0' }))
		before--;
	if (before == start || before == after)
		return false;
	snprintf(name, sizeof(name), "%.*s", (int)(after - before), before);
	for (; before > start && strchr(BLANKS, before[-1]); before--)
		line->spelling.spaces += line->spelling.spaces < UINT8_MAX;
	line->spelling.name_at = before - start;
	memmove(before, after, end - after);
	before += end - after;
	*before++ = '\0';
	memcpy(before, name, strlen(name) + 1);
	line->field.type = start;
	line->field.name = before;
	return true;
}

/* Find the numbers at the end of a line. A declaration can have semicolons of its own. */
static char *read_numbers(char *text, struct perfsim_field *field)
{
	char offset[10], size[10], sign[2];

	for (; (text = strchr(text, ';')); text++) {
		int length = 0;

		sscanf(text, "; offset: %9[0-9]; size: %9[0-9]; signed: %1[01]; %n", offset, size,
		       sign, &length);
		if (!length || text[length])
			continue;
		field->offset = strtoul(offset, NULL, 10);
		field->size = strtoul(size, NULL, 10);
		field->is_signed = *sign == '1';
		break;
	}
	return text;
}

static int read_field(struct parser *parser)
{
	char *const newline = strchr(parser->rest, '\n');
	struct line *line = &parser->lines[parser->count];
	char *end = NULL, shown[81];

	if (parser->count == FORMAT_HEADER_FIELDS + PERFSIM_MAX_FIELDS)
		return refuse(E2BIG, "the format has more than %d fields", PERFSIM_MAX_FIELDS);
	if (newline) {
		*newline = '\0';
		end = read_numbers(parser->rest, &line->field);
		snprintf(shown, sizeof(shown), "%s", parser->rest);
		*newline = '\n';
	}
	if (!end)
		return expected(parser, "'TYPE NAME; offset:N; size:N; signed:N;'");
	while (end > parser->rest && strchr(BLANKS, end[-1]))
		end--;
	if (!split_declaration(line, parser->rest, end) ||
	    !format_is_type(line->field.type, strlen(line->field.type)))
		return refuse(EINVAL,
			      "line %d of the format: expected a field such as 'u32 count' or "
			      "'char comm[16]', found '%s'",
			      parser->line_number, shown);
	line->field.length = array_length(&line->field);
	parser->rest = newline;
	parser->count++;

	const int line_number = parser->line_number;

	take_label(parser, "");
	line->blank_lines_after = parser->line_number - line_number - 1;
	return 0;
}

static int read_print_fmt(struct parser *parser)
{
	if (!take_label(parser, "print fmt:"))
		return expected(parser, "'field:' or 'print fmt:'");

	char *const text = parser->rest;
	size_t length = strlen(text);

	while (length && strchr(BLANKS "\r\n", text[length - 1]))
		length--;
	/* Where there are no arguments, Linux has still written ", " before them. */
	if (length && text[length - 1] == ',' && text[length] == ' ')
		length++;
	text[length] = '\0';
	if (!length)
		return expected(parser, "a print fmt");
	parser->format.print_fmt = text;
	return 0;
}

static int check_header(const struct parser *parser)
{
	if (parser->count < FORMAT_HEADER_FIELDS)
		return refuse(EINVAL, "the format lacks the four common_ fields");
	for (size_t i = 0; i < FORMAT_HEADER_FIELDS; i++) {
		const struct perfsim_field *found = &parser->lines[i].field;
		const struct perfsim_field *wanted = &format_header_fields[i];

		if (strcmp(found->name, wanted->name) != 0 || found->offset != wanted->offset ||
		    found->size != wanted->size)
			return refuse(EINVAL, "field %zu must be %s, at offset %u with size %u",
				      i + 1, wanted->name, wanted->offset, wanted->size);
	}
	return 0;
}

/*
 * The number of lines in the header. Their names start with "common_", but so may that of the
 * event's first field. Pasting can add or drop blank lines, so the widest gap decides.
 */
static size_t header_lines(const struct parser *parser)
{
	size_t count = 0;
	int widest = 0;

	for (size_t i = FORMAT_HEADER_FIELDS - 1; i < parser->count; i++) {
		const struct line *line = &parser->lines[i];
		/* The print fmt has a blank line of its own. */
		const int gap = line->blank_lines_after -
				(i + 1 == parser->count && line->blank_lines_after);

		if (strncmp(line->field.name, "common_", strlen("common_")) != 0)
			break;
		if (gap >= widest) {
			widest = gap;
			count = i + 1;
		}
	}
	return count;
}

static int make_format(struct parser *parser, struct perfsim_format **out)
{
	const size_t header = header_lines(parser), count = parser->count - FORMAT_HEADER_FIELDS;
	struct line *const lines = parser->lines + FORMAT_HEADER_FIELDS;
	size_t size = count * sizeof(struct perfsim_field) + 1;

	for (size_t i = 0; i < count; i++)
		size += field_packed_size(&lines[i].field);

	struct perfsim_field *fields = sim_alloc(size);

	if (!fields)
		return -ENOMEM;

	char *space = (char *)(fields + count);

	for (size_t i = 0; i < count; i++) {
		fields[i] = lines[i].field;
		lines[i].spelling.in_header = FORMAT_HEADER_FIELDS + i < header;
		space = field_pack(&fields[i], &lines[i].spelling, space);
	}
	parser->format.fields = fields;
	parser->format.field_count = count;

	const int error = format_check(&parser->format) ?: format_copy(&parser->format, out);

	sim_free(fields);
	return error;
}

static int read_lines(struct parser *parser)
{
	int error = read_heading(parser);

	while (!error && take_label(parser, "field:"))
		error = read_field(parser);
	return error ?: read_print_fmt(parser) ?: check_header(parser);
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

	/* No field is written in fewer bytes than this. */
	const size_t most_fields = length / strlen("field:a b;offset:8;size:1;signed:0;") + 1;
	char *const copy = sim_alloc(length + 1);
	struct parser parser = {
		.rest = copy,
		.line_number = 1,
		.lines = sim_alloc_array(most_fields, sizeof(*parser.lines)),
		.format.system = system,
	};
	int error = -ENOMEM;

	if (copy && parser.lines) {
		copy_lines(copy, text, length);
		error = read_lines(&parser) ?: make_format(&parser, out);
	}
	sim_free(parser.lines);
	sim_free(copy);
	return error;
}
