/*
 * Checking, copying and measuring the layout of a tracepoint's record.
 * Linux: trace_define_field() and trace_find_event_field() in kernel/trace/trace_events.c.
 */
#include "src/kernel/trace/format.h"

#include "sim/alloc.h"

#include <string.h>

const struct perfsim_field format_header_fields[FORMAT_HEADER_FIELDS] = {
	{ .type = "unsigned short", .name = "common_type", .offset = 0, .size = 2 },
	{ .type = "unsigned char", .name = "common_flags", .offset = 2, .size = 1 },
	{ .type = "unsigned char", .name = "common_preempt_count", .offset = 3, .size = 1 },
	{ .type = "int", .name = "common_pid", .offset = 4, .size = 4, .is_signed = true },
};

const char *format_skip_literal(const char *text)
{
	const char quote = *text++;

	for (; *text && *text != quote; text++)
		if (*text == '\\' && text[1])
			text++;
	return *text ? text + 1 : NULL;
}

static int check_name(const char *what, const char *name, const char *punctuation)
{
	if (!name || !*name)
		return refuse(EINVAL, "a %s has no name", what);
	if (strnlen(name, PERFSIM_MAX_NAME_LENGTH + 1) > PERFSIM_MAX_NAME_LENGTH)
		return refuse(E2BIG, "the name of %s '%.32s...' is longer than %d bytes", what,
			      name, PERFSIM_MAX_NAME_LENGTH);
	if (!format_word_length(name) || *format_skip_words(name, punctuation))
		return refuse(EINVAL, "the name of %s '%.*s' may hold only letters, digits and _%s",
			      what, (int)strcspn(name, "\r\n"), name, punctuation);
	return 0;
}

static int check_field(const struct perfsim_field *field)
{
	const int error = check_name("field", field->name, "");

	if (error)
		return error;
	/* An older kernel gives an array's length with its macros expanded, at any length. */
	if (field->type && strcspn(field->type, "[") > PERFSIM_MAX_NAME_LENGTH)
		return refuse(E2BIG, "the type of field %s is longer than %d bytes", field->name,
			      PERFSIM_MAX_NAME_LENGTH);
	if (!field->type || !format_is_type(field->type, strlen(field->type)))
		return refuse(EINVAL, "field %s needs a type such as u32, void * or char[16]",
			      field->name);
	if (field->offset < sizeof(struct perfsim_trace_header))
		return refuse(EINVAL, "field %s is at offset %u, inside the 8-byte header",
			      field->name, field->offset);
	if ((uint64_t)field->offset + field->size > PERFSIM_MAX_RECORD_SIZE)
		return refuse(E2BIG, "field %s ends past the %d bytes that a record can hold",
			      field->name, PERFSIM_MAX_RECORD_SIZE);
	if (format_is_dynamic(field) && (field->size < sizeof(uint32_t) || field->length))
		return refuse(EINVAL, "dynamic field %s must have size 4 and length 0",
			      field->name);
	if (field->length && !strchr(field->type, '['))
		return refuse(EINVAL, "field %s has a length, but its type is not an array",
			      field->name);
	if (field->length && (!field->size || field->size % field->length))
		return refuse(EINVAL, "the %u bytes of field %s do not make %u equal elements",
			      field->size, field->name, field->length);
	return 0;
}

static const struct perfsim_field *find_in(const struct perfsim_field *fields, size_t count,
					   const char *name)
{
	while (count--)
		if (strcmp(fields[count].name, name) == 0)
			return &fields[count];
	return NULL;
}

/* Real kernels' files have each of these. In a table that someone wrote, it is a slip. */
static int check_for_slips(const struct perfsim_format *format, size_t index)
{
	const struct perfsim_field *field = &format->fields[index];

	if (!format_is_type(field->type, strcspn(field->type, "[")))
		return refuse(EINVAL, "the type of field %s has [ inside parentheses", field->name);
	if (format_is_dynamic(field) && field->size != sizeof(uint32_t))
		return refuse(EINVAL, "dynamic field %s must have size 4", field->name);
	if (!field->size && !strchr(field->type, '['))
		return refuse(EINVAL, "field %s has size 0", field->name);
	if (find_in(format->fields, index, field->name) ||
	    find_in(format_header_fields, FORMAT_HEADER_FIELDS, field->name))
		return refuse(EINVAL, "%s has two fields called %s", format->name, field->name);
	return 0;
}

/*
 * Linux writes the string of a print fmt with nothing escaped, so its quotes need not pair. It ends
 * that string with a quote and a comma, on the last line.
 */
static bool is_inside_the_string(const char *rest)
{
	return strstr(strrchr(rest, '\n'), "\",") && !strstr(rest, "print fmt:");
}

/* A print fmt need not be valid, but it must stay the file's last item. */
static int check_print_fmt(const char *text)
{
	if (strnlen(text, PERFSIM_MAX_FORMAT_SIZE) == PERFSIM_MAX_FORMAT_SIZE)
		return refuse(E2BIG, "the print fmt is longer than a format file's %d bytes",
			      PERFSIM_MAX_FORMAT_SIZE);
	if (!text[strspn(text, " \t")])
		return refuse(EINVAL, "the print fmt is empty");
	while (text && *(text += strcspn(text, "\"'\n"))) {
		if (*text == '\n') {
			if (is_inside_the_string(text))
				break;
			text += strspn(text, "\n\t ");
			return refuse(EINVAL, "the print fmt is followed by another line: '%.*s'",
				      (int)min_u64(strcspn(text, "\n"), 64), text);
		}
		text = format_skip_literal(text);
	}
	return 0;
}

int format_check(const struct perfsim_format *format)
{
	if (!format)
		return refuse(EINVAL, "there is no format");

	int error = check_name("system", format->system, "-")
			    ?: check_name("tracepoint", format->name, "");

	if (error)
		return error;
	if (format->field_count > PERFSIM_MAX_FIELDS)
		return refuse(E2BIG, "%s has more than %d fields", format->name,
			      PERFSIM_MAX_FIELDS);
	if (format->field_count && !format->fields)
		return refuse(EINVAL, "%s has a count of fields, but no table", format->name);
	for (size_t i = 0; i < format->field_count; i++) {
		struct spelling spelling;

		error = check_field(&format->fields[i]);
		if (!error && !field_spelling(&format->fields[i], &spelling))
			error = check_for_slips(format, i);
		if (error)
			return error;
	}
	return format->print_fmt ? check_print_fmt(format->print_fmt) : 0;
}

const struct perfsim_field *perfsim_format_field(const struct perfsim_format *format,
						 const char *name)
{
	if (!format || !name)
		return NULL;
	return find_in(format->fields, format->field_count, name)
		       ?: find_in(format_header_fields, FORMAT_HEADER_FIELDS, name);
}

size_t format_header_extras(const struct perfsim_format *format)
{
	struct spelling spelling;
	size_t count = 0;

	while (count < format->field_count && field_spelling(&format->fields[count], &spelling) &&
	       spelling.in_header)
		count++;
	return count;
}

/*
 * A file does not give alignments. A scalar has its own size's, unless its offset says not. An
 * array of unknown length may be of bytes.
 */
static size_t alignment_of(const struct perfsim_field *field)
{
	const size_t element = field->size / (field->length ?: 1);

	if (!field->length && !format_is_dynamic(field) && strchr(field->type, '['))
		return 1;
	if (format_is_dynamic(field) && field->offset % sizeof(uint32_t) == 0)
		return sizeof(uint32_t);
	if (!is_power_of_2(element) || element > sizeof(uint64_t) || field->offset % element)
		return 1;
	return element;
}

size_t format_fields_end(const struct perfsim_format *format)
{
	size_t end = sizeof(struct perfsim_trace_header);

	for (size_t i = 0; i < format->field_count; i++)
		end = max_u64(end, format->fields[i].offset + format->fields[i].size);
	return end;
}

size_t format_fixed_size(const struct perfsim_format *format)
{
	size_t alignment = _Alignof(struct perfsim_trace_header);

	for (size_t i = 0; i < format->field_count; i++)
		alignment = max_u64(alignment, alignment_of(&format->fields[i]));
	return round_up(format_fields_end(format), alignment);
}

static size_t string_size(const char *text)
{
	return text ? strlen(text) + 1 : 0;
}

static const char *pack_string(char **space, const char *text)
{
	char *copy = *space;

	if (!text)
		return NULL;
	*space = stpcpy(copy, text) + 1;
	return copy;
}

/* The copy is one block: the format, its fields, then their strings. */
int format_copy(const struct perfsim_format *format, struct perfsim_format **out)
{
	const size_t count = format->field_count;
	size_t size = sizeof(*format) + count * sizeof(*format->fields) +
		      string_size(format->system) + string_size(format->name) +
		      string_size(format->print_fmt);

	for (size_t i = 0; i < count; i++)
		size += field_packed_size(&format->fields[i]);

	struct perfsim_format *copy = sim_alloc(size);

	if (!copy)
		return -ENOMEM;

	struct perfsim_field *fields = (struct perfsim_field *)(copy + 1);
	char *space = (char *)(fields + count);

	for (size_t i = 0; i < count; i++) {
		struct spelling spelling;
		const bool has_spelling = field_spelling(&format->fields[i], &spelling);

		fields[i] = format->fields[i];
		space = field_pack(&fields[i], has_spelling ? &spelling : NULL, space);
	}
	copy->system = pack_string(&space, format->system);
	copy->name = pack_string(&space, format->name);
	copy->fields = fields;
	copy->field_count = count;
	copy->print_fmt = pack_string(&space, format->print_fmt);
	*out = copy;
	return 0;
}

void perfsim_format_free(struct perfsim_format *format)
{
	sim_free(format);
}
