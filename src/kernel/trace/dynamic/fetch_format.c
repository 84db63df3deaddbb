/*
 * The types of fetches, and from a probe's fetches to its tracepoint's format and to its text.
 * Linux: traceprobe_define_arg_fields(), traceprobe_set_print_fmt() and trace_probe_print_args().
 */
#include "sim/alloc.h"
#include "sim/memory.h"
#include "src/kernel/trace/dynamic/fetch.h"
#include "src/kernel/trace/format.h"
#include "src/kernel/trace/tracepoint.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MAX_SITE_FIELDS 2
#define STRING(name, ...)                                                               \
	{                                                                               \
		name, "__data_loc char[]", "\\\"%s\\\"", .size = 4, .is_signed = true,  \
							 .is_string = true, __VA_ARGS__ \
	}

static const struct fetch_type types[] = {
	{ "u8", "u8", "%u", .size = 1 },
	{ "u16", "u16", "%u", .size = 2 },
	{ "u32", "u32", "%u", .size = 4 },
	{ "u64", "u64", "%Lu", .size = 8 },
	{ "s8", "s8", "%d", .size = 1, .is_signed = true },
	{ "s16", "s16", "%d", .size = 2, .is_signed = true },
	{ "s32", "s32", "%d", .size = 4, .is_signed = true },
	{ "s64", "s64", "%Ld", .size = 8, .is_signed = true },
	{ "x8", "u8", "0x%x", .size = 1 },
	{ "x16", "u16", "0x%x", .size = 2 },
	{ "x32", "u32", "0x%x", .size = 4 },
	{ "x64", "u64", "0x%Lx", .size = 8 },
	{ "char", "u8", "'%c'", .size = 1 },
	{ "symbol", "u64", "%pS", .size = 8, .is_symbol = true },
	STRING("string"),
	STRING("ustring", .is_user = true),
	STRING("symstr", .is_symbol = true),
};

const struct fetch_type *fetch_type_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (strcmp(types[i].name, name) == 0)
			return &types[i];
	return NULL;
}

bool fetch_name_is_reserved(const char *name)
{
	static const char *const names[] = { "common_tgid", "__probe_ip", "__probe_func",
					     "__probe_ret_ip" };

	for (size_t i = 0; i < FORMAT_HEADER_FIELDS; i++)
		if (!strcmp(name, format_header_fields[i].name))
			return true;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(name, names[i]))
			return true;
	return false;
}

/* A record starts with the probe's address. At a return, where that goes to comes next. */
static size_t site_fields(const struct fetches *fetches)
{
	return 1 + fetches->on_return;
}

/* Fields follow each other with no padding. */
void fetches_lay_out(struct fetches *fetches)
{
	fetches->fixed_size =
		sizeof(struct perfsim_trace_header) + site_fields(fetches) * sizeof(uint64_t);
	for (size_t i = 0; i < fetches->count; i++) {
		fetches->each[i].offset = fetches->fixed_size;
		fetches->fixed_size += fetch_size(&fetches->each[i]);
	}
}

static void write_print_fmt(struct text *text, const struct fetches *fetches)
{
	const struct fetch *const end = fetches->each + fetches->count;

	text_printf(text, "\"%s", fetches->on_return ? "(%lx <- %lx)" : "(%lx)");
	for (const struct fetch *fetch = fetches->each; fetch < end; fetch++) {
		text_printf(text, " %s=%s%s", fetch->name, fetch->count ? "{" : "",
			    fetch->type->conversion);
		for (unsigned int i = 1; i < fetch->count; i++)
			text_printf(text, ",%s", fetch->type->conversion);
		text_printf(text, "%s", fetch->count ? "}" : "");
	}
	text_printf(text, "\", REC->%s",
		    fetches->on_return ? "__probe_func, REC->__probe_ret_ip" : "__probe_ip");
	for (const struct fetch *fetch = fetches->each; fetch < end; fetch++) {
		for (unsigned int i = 0; i < fetch_elements(fetch); i++) {
			text_printf(text, ", %s%s", fetch->type->is_string ? "__get_str(" : "REC->",
				    fetch->name);
			if (fetch->count)
				text_printf(text, "[%u]", i);
			text_printf(text, "%s", fetch->type->is_string ? ")" : "");
		}
	}
}

/* Too large for the stack. */
struct draft {
	struct perfsim_field fields[MAX_SITE_FIELDS + PERFSIM_MAX_FETCHES];
	char array_types[PERFSIM_MAX_FETCHES][sizeof("__data_loc char[][255]")];
	char print_fmt[];
};

static void list_fields(struct draft *draft, const struct fetches *fetches)
{
	struct perfsim_field *field = draft->fields;

	*field++ = (struct perfsim_field){ "unsigned long",
					   fetches->on_return ? "__probe_func" : "__probe_ip", 8,
					   .size = 8 };
	if (fetches->on_return)
		*field++ =
			(struct perfsim_field){ "unsigned long", "__probe_ret_ip", 16, .size = 8 };
	for (size_t i = 0; i < fetches->count; i++) {
		const struct fetch *fetch = &fetches->each[i];
		char *array_type = draft->array_types[i];

		snprintf(array_type, sizeof(draft->array_types[i]), "%s[%u]",
			 fetch->type->field_type, fetch->count);
		*field++ =
			(struct perfsim_field){ fetch->count ? array_type : fetch->type->field_type,
						fetch->name, fetch->offset, fetch_size(fetch),
						.is_signed = fetch->type->is_signed };
	}
}

int fetches_define(const struct fetches *fetches, const char *system, const char *name,
		   struct perfsim_tracepoint **tracepoint)
{
	struct text text = text_start(NULL, 0);

	write_print_fmt(&text, fetches);

	struct draft *draft = sim_alloc(sizeof(*draft) + text.length + 1);

	if (!draft)
		return -ENOMEM;
	text = text_start(draft->print_fmt, text.length + 1);
	write_print_fmt(&text, fetches);
	list_fields(draft, fetches);

	const int error = tracepoint_define(
		&(struct perfsim_format){ system, name, draft->fields,
					  site_fields(fetches) + fetches->count, draft->print_fmt },
		tracepoint);

	sim_free(draft);
	return error;
}

void fetch_print_symbol(struct text *text, const struct perfsim_memory *memory, uint64_t address)
{
	const struct memory_symbol *symbol = memory_symbol_at(memory, address);

	if (symbol)
		text_printf(text, "%s+0x%" PRIx64 "/0x%" PRIx64, symbol->name,
			    address - symbol->start, symbol->size);
	else
		text_printf(text, "0x%" PRIx64, address);
}

/* A kprobe's own addresses. Of a function that returns, Linux prints only the name. */
static void print_address(struct text *text, const struct perfsim_memory *memory, uint64_t address,
			  bool with_offset)
{
	const struct memory_symbol *symbol = memory_symbol_at(memory, address);

	if (!symbol)
		text_printf(text, address ? "0x%08" PRIx64 : "%" PRIx64, address);
	else if (with_offset)
		fetch_print_symbol(text, memory, address);
	else
		text_printf(text, "%s", symbol->name);
}

static void print_site(struct text *text, const struct fetches *fetches,
		       const struct perfsim_memory *memory, const char *record)
{
	uint64_t addresses[MAX_SITE_FIELDS];

	memcpy(addresses, record + sizeof(struct perfsim_trace_header),
	       site_fields(fetches) * sizeof(addresses[0]));
	text_printf(text, "(");
	for (size_t i = site_fields(fetches); i--;) {
		if (fetches->is_user)
			text_printf(text, "0x%" PRIx64, addresses[i]);
		else
			print_address(text, memory, addresses[i], i || !fetches->on_return);
		text_printf(text, i ? " <- " : ")");
	}
}

static void print_value(struct text *text, const struct fetch_type *type,
			const struct perfsim_memory *memory, uint64_t value)
{
	const unsigned int spare_bits = 64 - 8 * type->size;

	if (type->is_symbol)
		fetch_print_symbol(text, memory, value);
	else if (type->is_signed)
		text_printf(text, "%" PRId64, (int64_t)(value << spare_bits) >> spare_bits);
	else if (type->name[0] == 'c')
		text_append(text, (const char[]){ '\'', (char)value, '\'' }, 3);
	else
		text_printf(text, type->name[0] == 'x' ? "0x%" PRIx64 : "%" PRIu64, value);
}

static void print_string(struct text *text, uint32_t location, const char *record, size_t size)
{
	const size_t start = min_u64(location & UINT16_MAX, size);

	if (location >> 16)
		text_printf(text, "\"%.*s\"", (int)(size - start), record + start);
	else
		text_printf(text, "(fault)");
}

void fetches_print(struct text *text, const struct fetches *fetches,
		   const struct perfsim_memory *memory, const char *record, size_t size)
{
	if (size < fetches->fixed_size)
		return;
	print_site(text, fetches, memory, record);
	for (const struct fetch *fetch = fetches->each; fetch < fetches->each + fetches->count;
	     fetch++) {
		text_printf(text, " %s=%s", fetch->name, fetch->count ? "{" : "");
		for (size_t i = 0; i < fetch_elements(fetch); i++) {
			uint64_t value = 0;

			memcpy(&value, record + fetch->offset + i * fetch->type->size,
			       fetch->type->size);
			if (fetch->type->is_string)
				print_string(text, value, record, size);
			else
				print_value(text, fetch->type, memory, value);
			if (fetch->count)
				text_printf(text, i + 1 < fetch->count ? "," : "}");
		}
	}
}
