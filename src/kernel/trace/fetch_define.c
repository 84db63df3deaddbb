/*
 * From a table of fetches to a tracepoint's format.
 * Linux: traceprobe_parse_probe_arg() and traceprobe_set_print_fmt() in trace_probe.c.
 */
#include "sim/alloc.h"
#include "src/kernel/trace/fetch.h"
#include "src/kernel/trace/format.h"

#include <stdio.h>
#include <string.h>

#define MAX_FETCH_NAME 32
#define MAX_EVENT_NAME 63
#define MAX_SITE_FIELDS 2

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
	{ "symbol", "u64", "%pS", .size = 8 },
	{ "string", "__data_loc char[]", "\\\"%s\\\"", .size = 4, .is_signed = true,
	  .is_string = true },
	{ "ustring", "__data_loc char[]", "\\\"%s\\\"", .size = 4, .is_signed = true,
	  .is_string = true, .is_user = true },
};

/* Too large for the stack. */
struct draft {
	struct perfsim_format format;
	struct perfsim_field fields[MAX_SITE_FIELDS + PERFSIM_MAX_FETCHES];
	char names[PERFSIM_MAX_FETCHES][sizeof("arg128")];
	char name[MAX_EVENT_NAME + 1];
	char print_fmt[(1 + PERFSIM_MAX_FETCHES) * (2 * MAX_FETCH_NAME + 32)];
	uint32_t size;
};

static const struct fetch_type *find_type(const struct perfsim_fetch *fetch)
{
	const char *name = fetch->type ?: fetch->source == PERFSIM_FETCH_COMM ? "string" : "x64";

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (strcmp(types[i].name, name) == 0)
			return &types[i];
	return NULL;
}

static int check_source(const struct perfsim_machine *machine, const struct fetch *fetch,
			const char *name, bool on_return)
{
	const struct perfsim_fetch *given = &fetch->given;
	const unsigned int registers = fetch_convention(machine)->register_count;

	switch (given->source) {
	case PERFSIM_FETCH_ARGUMENT:
		if (given->value < 1 || given->value > PERFSIM_CALL_ARGUMENTS)
			return refuse(EINVAL, "%s: arguments are numbered 1 to %d", name,
				      PERFSIM_CALL_ARGUMENTS);
		return 0;
	case PERFSIM_FETCH_REGISTER:
		if (given->value >= registers)
			return refuse(EINVAL, "%s: registers are numbered 0 to %u", name,
				      registers - 1);
		return 0;
	case PERFSIM_FETCH_RETURN_VALUE:
		return on_return ? 0 : refuse(EINVAL, "%s: only a kretprobe has a result", name);
	case PERFSIM_FETCH_CONSTANT:
		return 0;
	case PERFSIM_FETCH_COMM:
		if (given->depth || !fetch->type->is_string || fetch->type->is_user)
			return refuse(EINVAL, "%s: a task's name is a string, with no depth", name);
		return 0;
	}
	return refuse(EINVAL, "%s: there is no source %d", name, given->source);
}

/* Linux keeps these for itself in either kind of probe. format_check() knows the header's. */
static bool is_reserved(const char *name)
{
	return !strcmp(name, "common_tgid") || !strcmp(name, "__probe_ip") ||
	       !strcmp(name, "__probe_func") || !strcmp(name, "__probe_ret_ip");
}

static int check_fetch(const struct fetch *fetch, const char *name)
{
	if (strnlen(name, MAX_FETCH_NAME + 1) > MAX_FETCH_NAME)
		return refuse(EINVAL, "the name '%.32s...' is longer than %d bytes", name,
			      MAX_FETCH_NAME);
	if (is_reserved(name) || (*name >= '0' && *name <= '9'))
		return refuse(EINVAL, "a fetch cannot be called %s", name);
	if (!fetch->type)
		return refuse(EINVAL, "%s: there is no type '%.32s'", name, fetch->given.type);
	if (fetch->given.depth > PERFSIM_MAX_FETCH_DEPTH)
		return refuse(E2BIG, "%s: a fetch reads memory at most %d times", name,
			      PERFSIM_MAX_FETCH_DEPTH);
	return 0;
}

/* Fields follow each other with no padding. */
static void add_field(struct draft *draft, const char *type, const char *name, uint32_t size,
		      bool is_signed)
{
	draft->fields[draft->format.field_count++] =
		(struct perfsim_field){ type, name, draft->size, size, 0, is_signed };
	draft->size += size;
}

static int lay_out(struct draft *draft, const struct perfsim_machine *machine,
		   const struct perfsim_kprobe_options *options, struct fetch *fetches)
{
	draft->size = sizeof(struct perfsim_trace_header);
	add_field(draft, "unsigned long", options->on_return ? "__probe_func" : "__probe_ip", 8,
		  false);
	if (options->on_return)
		add_field(draft, "unsigned long", "__probe_ret_ip", 8, false);

	for (size_t i = 0; i < options->fetch_count; i++) {
		const struct perfsim_fetch *given = &options->fetches[i];
		const char *name = given->name ?: draft->names[i];
		struct fetch *fetch = &fetches[i];

		snprintf(draft->names[i], sizeof(draft->names[i]), "arg%u", (uint8_t)(i + 1));
		*fetch = (struct fetch){ *given, find_type(given), draft->size };

		const int error = check_fetch(fetch, name)
					  ?: check_source(machine, fetch, name, options->on_return);

		if (error)
			return error;
		fetch->given.name = fetch->given.type = NULL;
		add_field(draft, fetch->type->field_type, name, fetch->type->size,
			  fetch->type->is_signed);
	}
	return 0;
}

static void write_print_fmt(struct draft *draft, const struct fetch *fetches, size_t count)
{
	const size_t site_fields = draft->format.field_count - count;
	struct text text = text_start(draft->print_fmt, sizeof(draft->print_fmt));

	text_printf(&text, "\"%s", site_fields == 1 ? "(%lx)" : "(%lx <- %lx)");
	for (size_t i = 0; i < count; i++)
		text_printf(&text, " %s=%s", draft->fields[site_fields + i].name,
			    fetches[i].type->conversion);
	text_printf(&text, "\"");
	for (size_t i = 0; i < draft->format.field_count; i++)
		text_printf(&text,
			    format_is_dynamic(&draft->fields[i]) ? ", __get_str(%s)" : ", REC->%s",
			    draft->fields[i].name);
}

static void write_default_name(struct draft *draft, const struct perfsim_kprobe_options *options)
{
	snprintf(draft->name, sizeof(draft->name), "%c_%s_0", options->on_return ? 'r' : 'p',
		 options->symbol);
	for (char *rest = draft->name; *(rest += format_word_length(rest));)
		*rest = '_';
}

/* Linux is stricter with a probe's names than with a tracepoint's. NULL is the default name. */
static int check_given_name(const char *what, const char *name)
{
	if (name &&
	    (strnlen(name, MAX_EVENT_NAME + 1) > MAX_EVENT_NAME || (*name >= '0' && *name <= '9')))
		return refuse(EINVAL, "a kprobe's %s has at most %d bytes, and no digit first",
			      what, MAX_EVENT_NAME);
	return 0;
}

int fetch_define(const struct perfsim_machine *machine,
		 const struct perfsim_kprobe_options *options, struct fetch *fetches,
		 struct perfsim_tracepoint **tracepoint)
{
	int error = check_given_name("system", options->system)
			    ?: check_given_name("name", options->name);

	if (error)
		return error;

	struct draft *draft = sim_alloc(sizeof(*draft));

	if (!draft)
		return -ENOMEM;
	write_default_name(draft, options);
	draft->format = (struct perfsim_format){ .system = options->system ?: "kprobes",
						 .name = options->name ?: draft->name,
						 .fields = draft->fields,
						 .print_fmt = draft->print_fmt };
	error = lay_out(draft, machine, options, fetches);
	if (!error) {
		write_print_fmt(draft, fetches, options->fetch_count);
		error = perfsim_tracepoint_define(&draft->format, tracepoint);
	}
	sim_free(draft);
	return error;
}
