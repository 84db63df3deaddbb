/*
 * The names that a filter may use, and what kind of field each is.
 * Linux: trace_find_event_field() and filter_assign_type().
 */
#include "src/kernel/filter/syntax.h"

#include <string.h>

#define HEADER_FIELD(member, signedness)                                            \
	{                                                                           \
#member,                                                            \
		{                                                                   \
			.offset = offsetof(struct perfsim_trace_header, member),    \
			.size = sizeof(((struct perfsim_trace_header *)0)->member), \
			.is_signed = (signedness)                                   \
		}                                                                   \
	}

/* Every event has these, unless a field of its own hides one. */
static const struct {
	const char *name;
	struct filter_field field;
} built_in[] = {
	{ "cpu", { .kind = FIELD_CPU, .is_signed = true } },
	{ "CPU", { .kind = FIELD_CPU, .is_signed = true } },
	{ "common_cpu", { .kind = FIELD_CPU, .is_signed = true } },
	{ "comm", { .kind = FIELD_COMM } },
	{ "COMM", { .kind = FIELD_COMM } },
	{ "stacktrace", { .kind = FIELD_STACK } },
	{ "STACKTRACE", { .kind = FIELD_STACK } },
	HEADER_FIELD(common_type, false),
	HEADER_FIELD(common_flags, false),
	HEADER_FIELD(common_preempt_count, false),
	HEADER_FIELD(common_pid, true),
};

/* The spelling alone decides: "unsigned char[2]" is a string, and "u8[2]" is not. */
static enum field_kind kind_of(const char *type)
{
	const bool of_chars = strstr(type, "char");

	if (strstr(type, "__data_loc") && (of_chars || strstr(type, "cpumask_t")))
		return of_chars ? FIELD_DATA_LOC : FIELD_CPUMASK;
	if (of_chars && strstr(type, "__rel_loc"))
		return FIELD_REL_LOC;
	if (of_chars && strchr(type, '['))
		return FIELD_ARRAY;
	if (!strcmp(type, "char *") || !strcmp(type, "const char *"))
		return FIELD_POINTER;
	return FIELD_NUMBER;
}

static struct filter_field describe(const struct perfsim_field *given)
{
	struct filter_field field = {
		.kind = kind_of(given->type),
		.offset = given->offset,
		.size = given->size,
		.is_signed = given->is_signed,
		.is_array = strchr(given->type, '['),
		.is_dynamic = strstr(given->type, "__data_loc") || strstr(given->type, "__rel_loc"),
	};

	/* A synthetic event's string has eight bytes, of which Linux reads the first four. */
	if (field.is_dynamic && field.kind != FIELD_NUMBER && field.size > sizeof(uint32_t))
		field.size = sizeof(uint32_t);
	/* A driver that declares "*name" as a char gets one byte, which holds no pointer. */
	if (field.kind == FIELD_POINTER && field.size != 8 && field.size != 4)
		field.kind = FIELD_NUMBER;
	return field;
}

/* The evaluator trusts what this has checked. */
int filter_check_format(const struct perfsim_format *format, size_t *fixed_size)
{
	if (!format || (format->field_count && !format->fields))
		return refuse(EINVAL, "a filter needs a format, with its fields");

	*fixed_size = sizeof(struct perfsim_trace_header);
	for (size_t i = 0; i < format->field_count; i++) {
		const struct perfsim_field *given = &format->fields[i];
		const uint64_t end = (uint64_t)given->offset + given->size;
		struct filter_field field;

		if (!given->name || !given->type)
			return refuse(EINVAL, "field %zu has no name or no type", i);
		field = describe(given);
		if (end > UINT16_MAX)
			return refuse(EINVAL, "field %s ends beyond any record", given->name);
		if (field.is_dynamic && field.size < sizeof(uint32_t))
			return refuse(EINVAL, "field %s cannot be a %s of %u bytes", given->name,
				      given->type, given->size);
		*fixed_size = max_u64(*fixed_size, end);
	}
	return 0;
}

static bool is_called(const char *name, struct filter_span wanted)
{
	return !strncmp(name, wanted.start, wanted.length) && !name[wanted.length];
}

/* A format file does not name its system, but only a system call's has this field. */
static bool is_system_call(const struct perfsim_format *format)
{
	for (size_t i = 0; i < format->field_count; i++)
		if (!strcmp(format->fields[i].name, "__syscall_nr"))
			return true;
	return false;
}

bool filter_find_field(const struct perfsim_format *format, struct filter_span name,
		       struct filter_field *field)
{
	/* Of two fields with one name, the kernel finds the later. */
	for (size_t i = format->field_count; i--;) {
		if (is_called(format->fields[i].name, name)) {
			*field = describe(&format->fields[i]);
			field->is_argument = is_system_call(format);
			return true;
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(built_in); i++) {
		if (is_called(built_in[i].name, name)) {
			*field = built_in[i].field;
			return true;
		}
	}
	return false;
}

const char *filter_field_name(const struct perfsim_format *format, size_t index)
{
	if (index < format->field_count)
		return format->fields[index].name;
	index -= format->field_count;
	return index < ARRAY_SIZE(built_in) ? built_in[index].name : NULL;
}
