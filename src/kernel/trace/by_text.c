/*
 * Defining and firing a tracepoint by a line of text, for a program that has no C API.
 * Linux: kernel/trace/trace_events_synth.c and trace_events_inject.c.
 */
#include "src/kernel/trace/by_text.h"
#include "src/kernel/trace/format.h"
#include "src/kernel/trace/registry.h"
#include "src/kernel/trace/tracepoint.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"
#define MAX_FIELDS 64
#define STRING_TYPE "__data_loc char[]"

static const struct {
	const char *name;
	uint32_t size;
	bool is_signed;
} types[] = {
	{ "u8", 1, false }, { "u16", 2, false }, { "u32", 4, false },  { "u64", 8, false },
	{ "s8", 1, true },  { "s16", 2, true },	 { "s32", 4, true },   { "s64", 8, true },
	{ "int", 4, true }, { "long", 8, true }, { "pid_t", 4, true },
};

/* The next word of *@rest, or "". Double quotes, which are dropped, let it hold blanks. */
static char *take_word(char **rest)
{
	char *word = *rest + strspn(*rest, BLANKS), *from = word, *to = word;

	for (bool is_quoted = false; *from && (is_quoted || !strchr(BLANKS, *from)); from++) {
		if (*from == '"')
			is_quoted = !is_quoted;
		else
			*to++ = *from;
	}
	*rest = from + (*from != '\0');
	*to = '\0';
	return word;
}

static bool has_open_quote(const char *text)
{
	bool is_open = false;

	for (; *text; text++)
		is_open ^= *text == '"';
	return is_open;
}

/* @array_type is room for the type's text, if the field is an array. */
static int read_field(char *text, struct perfsim_field *field, char array_type[16])
{
	const char *type = take_word(&text);
	char *name = take_word(&text), *bracket = strchrnul(name, '[');
	int end = 0;

	*field = (struct perfsim_field){ .type = type, .name = name };
	sscanf(bracket, "[%4u]%n", &field->length, &end);
	if (!strcmp(type, "char") && end && !bracket[end]) {
		snprintf(array_type, 16, "char[%u]", field->length);
		*bracket = '\0';
		field->type = array_type;
		field->size = field->length;
	} else if (!strcmp(type, "string")) {
		field->type = STRING_TYPE;
		field->size = sizeof(uint32_t);
	}
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		if (!strcmp(type, types[i].name)) {
			field->size = types[i].size;
			field->is_signed = types[i].is_signed;
		}
	}
	if (!field->size || !*name || *bracket || *take_word(&text))
		return refuse(EINVAL,
			      "a field is u8 to u64, s8 to s64, int, long, pid_t or string and "
			      "then a name, or char NAME[N]; not '%.20s %.40s'",
			      type, name);
	return 0;
}

static int take_name(char **line, const char **system, const char **name)
{
	char *word = take_word(line);

	*system = strsep(&word, ":");
	*name = word;
	return word ? 0
		    : refuse(EINVAL, "a tracepoint's name is system:name, not '%.40s'", *system);
}

int tracepoint_from_text(char *line, struct perfsim_tracepoint **tracepoint)
{
	struct perfsim_field fields[MAX_FIELDS];
	char array_types[MAX_FIELDS][16];
	struct perfsim_format format = { .fields = fields };
	uint32_t offset = sizeof(struct perfsim_trace_header);

	if (take_name(&line, &format.system, &format.name))
		return -EINVAL;
	for (char *text; (text = strsep(&line, ";"));) {
		struct perfsim_field *field = &fields[format.field_count];

		if (!text[strspn(text, BLANKS)])
			continue;
		if (format.field_count == MAX_FIELDS)
			return refuse(E2BIG, "a line defines at most %d fields", MAX_FIELDS);
		if (read_field(text, field, array_types[format.field_count++]))
			return -EINVAL;
		field->offset = round_up(offset, field->length ? 1 : field->size);
		offset = field->offset + field->size;
	}
	return perfsim_tracepoint_define(&format, tracepoint);
}

struct record {
	size_t size;
	_Alignas(uint64_t) char bytes[PERFSIM_MAX_RECORD_SIZE];
};

static int put_string(struct record *record, const struct perfsim_field *field, const char *value)
{
	const size_t size = strlen(value) + 1;
	const uint32_t place = size << 16 | record->size;

	if (size > sizeof(record->bytes) - record->size)
		return refuse(E2BIG, "a record has at most %zu bytes", sizeof(record->bytes));
	memcpy(record->bytes + field->offset, &place, sizeof(place));
	memcpy(record->bytes + record->size, value, size);
	record->size += size;
	return 0;
}

static int put_number(struct record *record, const struct perfsim_field *field, const char *value)
{
	const unsigned int spare = 64 - 8 * field->size;
	char *end;

	errno = 0;

	const uint64_t number =
		*value == '-' ? (uint64_t)strtoll(value, &end, 0) : strtoull(value, &end, 0);
	const uint64_t kept = *value == '-' ? (uint64_t)((int64_t)(number << spare) >> spare)
					    : number << spare >> spare;

	if (errno || end == value || *end || kept != number)
		return refuse(EINVAL, "%s holds a number of %u bytes, not '%.40s'", field->name,
			      field->size, value);
	memcpy(record->bytes + field->offset, &number, field->size);
	return 0;
}

static int put_field(struct record *record, const struct perfsim_format *format, char *term)
{
	const char *name = strsep(&term, "=");
	const struct perfsim_field *field = perfsim_format_field(format, name);

	if (!field || field->offset < sizeof(struct perfsim_trace_header) || !term)
		return refuse(EINVAL, "'%.40s' is not FIELD=VALUE for a field of %s", name,
			      format->name);
	if (!strcmp(field->type, STRING_TYPE))
		return put_string(record, field, term);
	if (!strncmp(field->type, "char[", 5) && strlen(term) >= field->size)
		return refuse(EINVAL, "%s holds fewer than %u characters", name, field->size);
	if (!strncmp(field->type, "char[", 5))
		return strncpy(record->bytes + field->offset, term, field->size), 0;
	if (strpbrk(field->type, "[") || !is_power_of_2(field->size) ||
	    field->size > sizeof(uint64_t))
		return refuse(EOPNOTSUPP, "%s is neither a number nor a string", name);
	return put_number(record, field, term);
}

static int fire(const struct trace_call *call, char *line)
{
	const struct perfsim_format *format = call->tracepoint->format;
	struct record record = { .size = call->fixed_size };
	int error = 0;

	if (call->tracepoint->fill != tracepoint_copy_fields)
		return refuse(EOPNOTSUPP, "%s is fired by its own function", format->name);
	if (has_open_quote(line))
		return refuse(EINVAL, "a quote is not closed");
	while (!error && line[strspn(line, BLANKS)])
		error = put_field(&record, format, take_word(&line));
	for (const struct perfsim_field *field = format->fields;
	     !error && field < format->fields + format->field_count; field++)
		if (!strcmp(field->type, STRING_TYPE) &&
		    !memcmp(record.bytes + field->offset, &(uint32_t){ 0 }, sizeof(uint32_t)))
			error = put_string(&record, field, "");
	if (!error && perfsim_tracepoint_enabled(call->tracepoint))
		perfsim_tracepoint_hit(call->tracepoint, record.bytes, record.size);
	return error;
}

/* The lock keeps the tracepoint from going while it fires. */
int tracepoint_fire_by_text(struct perfsim_machine *machine, char *line)
{
	struct kernel *kernel = kernel_of(machine);
	const char *system, *name;
	int error = take_name(&line, &system, &name) ?: registry_enter(kernel);

	if (error)
		return error;

	const struct trace_call *call =
		registry_find_name(kernel->registry, system, strlen(system), name);

	error = call ? fire(call, line)
		     : refuse(ENOENT, "there is no tracepoint %.40s:%.40s", system, name);
	registry_leave(kernel);
	return error;
}
