/*
 * Writing a tracefs format file, with a print fmt of our own where the tracepoint has none.
 * Linux: f_show() in kernel/trace/trace_events.c.
 */
#include "sim/error.h"
#include "src/kernel/trace/format.h"

#include <string.h>

static void write_declaration(struct text *text, const struct perfsim_field *field)
{
	struct spelling spelling;

	if (field_spelling(field, &spelling)) {
		text_printf(text, "%.*s%*s%s%s", (int)spelling.name_at, field->type,
			    spelling.spaces, "", field->name, field->type + spelling.name_at);
		return;
	}

	/* The brackets move behind the name. Linux exempts __data_loc, but not __rel_loc. */
	const bool as_is = format_is_dynamic(field) && !format_is_relative(field);
	const size_t stem = strcspn(field->type, as_is ? "" : "[");

	text_printf(text, "%.*s %s", (int)stem, field->type, field->name);
	if (field->length)
		text_printf(text, "[%u]", field->length);
	else if (field->type[stem])
		text_printf(text, "[]");
}

static void write_fields(struct text *text, const struct perfsim_field *fields, size_t from,
			 size_t to)
{
	for (size_t i = from; i < to; i++) {
		text_printf(text, "\tfield:");
		write_declaration(text, &fields[i]);
		text_printf(text, ";\toffset:%u;\tsize:%u;\tsigned:%d;\n", fields[i].offset,
			    fields[i].size, fields[i].is_signed);
	}
}

static bool is_integer_size(size_t size)
{
	return is_power_of_2(size) && size <= sizeof(uint64_t);
}

static bool is_scalar(const struct perfsim_field *field)
{
	return !format_is_dynamic(field) && !strchr(field->type, '[') &&
	       is_integer_size(field->size);
}

static bool is_string(const struct perfsim_field *field)
{
	return strstr(field->type, "char[") && !strstr(field->type, "signed char[");
}

static const char *conversion_for(const struct perfsim_field *field)
{
	static const char *const integers[][2] = {
		[1] = { "%u", "%hhd" },
		[2] = { "%u", "%hd" },
		[4] = { "%u", "%d" },
		[8] = { "%llu", "%lld" },
	};

	if (!is_scalar(field))
		return "%s";
	return strchr(field->type, '*') ? "0x%llx" : integers[field->size][field->is_signed];
}

static void write_argument(struct text *text, const struct perfsim_field *field)
{
	const char *const name = field->name;
	const char *const rel = format_is_relative(field) ? "rel_" : "";

	if (format_is_dynamic(field) && is_string(field))
		text_printf(text, "__get_%sstr(%s)", rel, name);
	else if (*rel) /* libtraceevent 1.7 crashes on __get_rel_dynamic_array_len() */
		text_printf(text, "__print_hex(__get_rel_dynamic_array(%s), REC->%s >> 16)", name,
			    name);
	else if (format_is_dynamic(field))
		text_printf(text,
			    "__print_hex(__get_dynamic_array(%s), __get_dynamic_array_len(%s))",
			    name, name);
	else if (is_scalar(field) || is_string(field))
		text_printf(text, "REC->%s", name);
	else if (field->length && is_integer_size(field->size / field->length))
		text_printf(text, "__print_array(REC->%s, %u, %u)", name, field->length,
			    field->size / field->length);
	else
		text_printf(text, "__print_hex(REC->%s, %u)", name, field->size);
}

static void write_default_print_fmt(struct text *text, const struct perfsim_format *format)
{
	text_printf(text, "\"");
	for (size_t i = 0; i < format->field_count; i++)
		text_printf(text, "%s%s=%s", i ? " " : "", format->fields[i].name,
			    conversion_for(&format->fields[i]));
	text_printf(text, "\"");
	for (size_t i = 0; i < format->field_count; i++) {
		text_printf(text, ", ");
		write_argument(text, &format->fields[i]);
	}
}

void format_write(struct text *text, const struct perfsim_format *format, int id)
{
	const size_t extras = format_header_extras(format);

	text_printf(text, "name: %s\nID: %d\nformat:\n", format->name, id);
	write_fields(text, format_header_fields, 0, FORMAT_HEADER_FIELDS);
	write_fields(text, format->fields, 0, extras);
	text_printf(text, "\n");
	write_fields(text, format->fields, extras, format->field_count);
	text_printf(text, "\nprint fmt: ");
	if (format->print_fmt)
		text_printf(text, "%s", format->print_fmt);
	else
		write_default_print_fmt(text, format);
	text_printf(text, "\n");
}

ssize_t perfsim_format_print(const struct perfsim_format *format, int id, char *buffer, size_t size)
{
	struct text text = text_start(buffer, size);
	const int error = format_check(format);

	if (error)
		return error;
	if (id < 0 || id > UINT16_MAX)
		return refuse(EINVAL, "the id %d does not fit in a record's 16-bit type", id);
	format_write(&text, format, id);
	return (ssize_t)text.length;
}
