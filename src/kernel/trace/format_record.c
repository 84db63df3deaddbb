/*
 * Printing a record by its print fmt. libtraceevent does that, and believes whatever the print fmt
 * and the record say, so both are vetted first. Linux: trace_raw_output_*().
 */
#include "sim/alloc.h"
#include "sim/memory.h"
#include "src/kernel/trace/format.h"
#include "src/kernel/trace/format_tep.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	MAX_NESTING = 64,
	MAX_TOKENS = 4096, /* it recurses once for each operator */
	MAX_ELEMENTS = PERFSIM_MAX_RECORD_SIZE,
	/* Zeros follow our copy of the record: the longest array fits at the furthest offset. */
	PADDED_SIZE = PERFSIM_MAX_RECORD_SIZE + (MAX_ELEMENTS + 1) * sizeof(uint64_t),
	UNPRINTABLE = 1,
};

/* The ways to print a record, in the order that they are tried. */
enum way {
	BY_PRINT_FMT,
	FIELD_BY_FIELD,
	WAYS,
};

struct format_printer {
	const struct perfsim_format *format;
	const struct perfsim_memory *memory;
	bool is_parsed[WAYS];
	struct tep_event *events[WAYS]; /* NULL for a way that cannot be used */
	uint64_t padded[PADDED_SIZE / sizeof(uint64_t) + 1];
};

static bool names_a_field(const struct perfsim_format *format, const char *text)
{
	char name[PERFSIM_MAX_NAME_LENGTH + 2];

	snprintf(name, sizeof(name), "%.*s", (int)format_word_length(text), text);
	return perfsim_format_field(format, name);
}

static bool follows(const struct perfsim_format *format, const char *token, const char *text)
{
	const size_t length = strlen(text);

	return (size_t)(token - format->print_fmt) > length &&
	       strncmp(token - length, text, length) == 0 &&
	       !format_word_length(token - length - 1);
}

/*
 * Its parser divides constants as it goes, follows a null pointer for an unknown field, and frees
 * twice after a sizeof that ends no call. It leaks at an arrow that is not the record's, and at a
 * sign before a string or an index.
 */
static bool trips_the_parser(const struct perfsim_format *format, const char *token)
{
	const char *next = token + 1 + strspn(token + 1, " ");

	if (token[0] == '-' && token[1] == '>')
		return !(follows(format, token, "REC") || follows(format, token, "REC)")) ||
		       !names_a_field(format, token + 2);
	if (strchr("+-!~", *token) && *next == '"')
		return true;
	if (*token == '[')
		return strchr("+-!~", *next);
	if (*token == '/' || *token == '%')
		return strncmp(next, "REC->", strlen("REC->")) != 0 &&
		       (*next < '0' || *next > '9' || !strtoull(next, NULL, 0));
	if (strncmp(token, "sizeof", strlen("sizeof")) != 0)
		return false;
	next = strchrnul(token, ')');
	return !*next || next[1] != ')';
}

/* Just past the cast at @text, or NULL. A lone name in parentheses looks the same. */
static const char *skip_cast(const char *text)
{
	if (*text++ != '(')
		return NULL;
	text += strspn(text, " ");
	if (!format_word_length(text) || (*text >= '0' && *text <= '9'))
		return NULL;
	text = format_skip_words(text, " *");
	return *text == ')' ? text + 1 : NULL;
}

/* Two operands in a row crash its parser. Only a cast, a call and joined strings look like that. */
static bool lacks_an_operator(const char *previous, const char *token)
{
	if (!format_word_length(token) && !strchr("\"'({", *token))
		return false;
	if (*previous == '(' || (*previous == '"' && *token == '"'))
		return false;
	return *token != '(' || (strncmp(previous, "__", 2) != 0 &&
				 strncmp(previous, "sizeof", strlen("sizeof")) != 0);
}

/* Has the print fmt the shape of a C argument list: brackets paired, no operand missing? */
static bool is_well_formed(const struct perfsim_format *format)
{
	static const char openers[] = "([{?";
	const char *text = format->print_fmt, *previous = text;
	char closers[MAX_NESTING];
	size_t depth = 0;
	bool after_operand = false;

	if (*text != '"')
		return false;
	for (size_t tokens = 0; *(text += strspn(text, " \t")); tokens++) {
		const char *const start = text++;
		const char *const opener = strchr(openers, *start);

		if (tokens == MAX_TOKENS || trips_the_parser(format, start) ||
		    (after_operand && lacks_an_operator(previous, start)))
			return false;
		previous = start;
		if (skip_cast(start)) {
			text = skip_cast(start);
			after_operand = true;
		} else if (*start == '"' || *start == '\'') {
			text = format_skip_literal(start);
			if (!text)
				return false;
			for (const char *at = start; at < text; at++)
				if (*at != '\n' && (*at < ' ' || *at > '~'))
					return false;
			after_operand = true;
		} else if (format_word_length(start)) {
			text = start + format_word_length(start);
			after_operand = true;
		} else if (opener) {
			if (depth == MAX_NESTING || (strchr("[?", *start) && !after_operand))
				return false;
			closers[depth++] = ")]}:"[opener - openers];
			after_operand = false;
		} else if (strchr(")]}:", *start)) {
			if (!depth || closers[--depth] != *start || !after_operand)
				return false;
			after_operand = *start != ':';
		} else if (strchr("+-*/%&|^<>=!~,", *start)) {
			if (!after_operand && !strchr("+-!~", *start))
				return false;
			if (after_operand && *start != ',' && *text && strchr("&|<>=", *text))
				text++;
			after_operand = false;
		} else {
			return false;
		}
	}
	return !depth && after_operand;
}

/* The value of @arg if it is a number, a field or a quotient of them, otherwise UINT64_MAX. */
static uint64_t plain_value(struct tep_event *event, const struct tep_print_arg *arg,
			    const void *record)
{
	struct tep_format_field *field;
	unsigned long long value, right;

	switch (arg->type) {
	case TEP_PRINT_ATOM:
		return strtoull(arg->atom.atom, NULL, 0);
	case TEP_PRINT_FIELD:
		field = tep_find_any_field(event, arg->field.name);
		return field && !tep_read_number_field(field, record, &value) ? value : UINT64_MAX;
	case TEP_PRINT_DYNAMIC_ARRAY_LEN:
		return tep_read_number_field(arg->dynarray.field, record, &value) ? UINT64_MAX
										  : value >> 16;
	case TEP_PRINT_OP:
		value = plain_value(event, arg->op.left, record);
		right = plain_value(event, arg->op.right, record);
		if (value == UINT64_MAX || right == UINT64_MAX)
			return UINT64_MAX;
		if (strcmp(arg->op.op, ">>") == 0 && right < 64)
			return value >> right;
		return strcmp(arg->op.op, "/") == 0 && right ? value / right : UINT64_MAX;
	default:
		return UINT64_MAX;
	}
}

static bool is_dynamic(const struct tep_format_field *field)
{
	return field && field->flags & TEP_FIELD_IS_DYNAMIC;
}

/* Can @arg be worked out for @record with no division by zero and no read past our copy? */
static bool is_safe(struct tep_event *event, const struct tep_print_arg *arg, const void *record)
{
	uint64_t right;

	if (!arg)
		return false;
	switch (arg->type) {
	case TEP_PRINT_NULL:
	case TEP_PRINT_ATOM:
		return true;
	case TEP_PRINT_FIELD:
		return tep_find_any_field(event, arg->field.name);
	case TEP_PRINT_STRING:
		return is_dynamic(tep_find_any_field(event, arg->string.string));
	case TEP_PRINT_BITMASK:
	case TEP_PRINT_CPUMASK:
		return is_dynamic(tep_find_any_field(event, arg->bitmask.bitmask));
	case TEP_PRINT_DYNAMIC_ARRAY:
		return is_dynamic(arg->dynarray.field);
	case TEP_PRINT_DYNAMIC_ARRAY_LEN:
		return is_dynamic(arg->dynarray.field) &&
		       !(arg->dynarray.field->flags & TEP_FIELD_IS_RELATIVE);
	case TEP_PRINT_TYPE:
		return is_safe(event, arg->typecast.item, record);
	case TEP_PRINT_FLAGS:
		return is_safe(event, arg->flags.field, record);
	case TEP_PRINT_SYMBOL:
		return is_safe(event, arg->symbol.field, record);
	case TEP_PRINT_HEX:
	case TEP_PRINT_HEX_STR:
		return is_safe(event, arg->hex.field, record) &&
		       is_safe(event, arg->hex.size, record) &&
		       (arg->hex.field->type == TEP_PRINT_FIELD ||
			arg->hex.field->type == TEP_PRINT_DYNAMIC_ARRAY) &&
		       plain_value(event, arg->hex.size, record) <= MAX_ELEMENTS;
	case TEP_PRINT_INT_ARRAY:
		return is_safe(event, arg->int_array.field, record) &&
		       is_safe(event, arg->int_array.count, record) &&
		       is_safe(event, arg->int_array.el_size, record) &&
		       (arg->int_array.field->type == TEP_PRINT_FIELD ||
			arg->int_array.field->type == TEP_PRINT_DYNAMIC_ARRAY) &&
		       plain_value(event, arg->int_array.count, record) <= MAX_ELEMENTS &&
		       plain_value(event, arg->int_array.el_size, record) <= sizeof(uint64_t);
	case TEP_PRINT_OP:
		if (!is_safe(event, arg->op.left, record) || !is_safe(event, arg->op.right, record))
			return false;
		right = plain_value(event, arg->op.right, record);
		if (strchr("/%", arg->op.op[0]))
			return right && right != UINT64_MAX;
		if (arg->op.op[0] == '?')
			return arg->op.right->type == TEP_PRINT_OP &&
			       arg->op.right->op.op[0] == ':';
		return arg->op.op[0] != '[' || right <= MAX_ELEMENTS;
	default:
		return false;
	}
}

/* A width of billions, written out or given for a '*', would take minutes to fill. */
static bool has_modest_widths(struct tep_event *event, const void *record)
{
	const struct tep_print_arg *arg = event->print_fmt.args;

	for (const char *at = event->print_fmt.format; arg && (at = strchr(at, '%'));) {
		if (*++at == '%') {
			at++;
			continue;
		}
		for (; arg && *at && strchr("#+- .*0123456789hlLzZ", *at); at++) {
			if (*at == '*' ? plain_value(event, arg, record) > MAX_ELEMENTS
				       : strtoull(at, NULL, 10) > MAX_ELEMENTS && *at != '-')
				return false;
			arg = *at == '*' ? arg->next : arg;
		}
		arg = arg ? arg->next : NULL;
	}
	return true;
}

/* Returns 0, UNPRINTABLE or -ENOMEM. */
static int print_event(struct tep_event *event, struct tep_record *record, struct text *out)
{
	struct trace_seq line;
	int result = 0;

	for (const struct tep_print_arg *arg = event->print_fmt.args; arg; arg = arg->next)
		if (!is_safe(event, arg, record->data))
			return UNPRINTABLE;
	if (!has_modest_widths(event, record->data))
		return UNPRINTABLE;

	/* It finds the event by the record's type, whichever that is. */
	event->id = ((const struct perfsim_trace_header *)record->data)->common_type;
	trace_seq_init(&line);
	tep_print_event(event->tep, &line, record, "%s", TEP_PRINT_INFO);
	if (line.state != TRACE_SEQ__GOOD)
		result = refuse(ENOMEM, "out of memory in libtraceevent");
	else if (event->flags & TEP_EVENT_FL_FAILED)
		result = UNPRINTABLE;
	else
		text_printf(out, "%.*s", (int)line.len, line.buffer);
	event->flags &= ~TEP_EVENT_FL_FAILED; /* the next record may fare better */
	trace_seq_destroy(&line);
	return result;
}

static char *name_symbol(void *memory, unsigned long long *address, char **module)
{
	const struct memory_symbol *symbol = memory_symbol_at(memory, *address);

	*module = NULL;
	if (symbol)
		*address = symbol->start;
	return symbol ? (char *)symbol->name : NULL;
}

/* Returns 0 or -ENOMEM. It leaves *@event NULL if the print fmt of @format cannot be used. */
static int parse_print_fmt(const struct perfsim_format *format, const struct perfsim_memory *memory,
			   struct tep_event **event)
{
	struct text file = text_start(NULL, 0);

	if (format->print_fmt && !is_well_formed(format))
		return 0;
	format_write(&file, format, 0);
	file = text_start(sim_alloc(file.length + 1), file.length + 1);
	if (!file.buffer)
		return -ENOMEM;
	format_write(&file, format, 0);

	int error = format_parse_with_tep(file.buffer, event);

	sim_free(file.buffer);
	if (!error && memory &&
	    tep_set_function_resolver((*event)->tep, name_symbol, (void *)memory))
		error = refuse(ENOMEM, "out of memory in libtraceevent");
	if (*event && (error || ((*event)->flags & TEP_EVENT_FL_FAILED))) {
		tep_free((*event)->tep);
		*event = NULL;
	}
	return error == -ENOMEM ? error : 0;
}

static void free_events(void *block)
{
	const struct format_printer *printer = block;

	for (size_t way = 0; way < WAYS; way++)
		if (printer->events[way])
			tep_free(printer->events[way]->tep);
}

int format_printer_create(const struct perfsim_format *format, const struct perfsim_memory *memory,
			  struct format_printer **created)
{
	struct format_printer *printer = sim_alloc(sizeof(*printer));

	if (!printer)
		return -ENOMEM;
	printer->format = format;
	printer->memory = memory;
	sim_if_abandoned(printer, free_events);
	*created = printer;
	return 0;
}

void format_printer_free(struct format_printer *printer)
{
	free_events(printer);
	sim_if_abandoned(printer, NULL);
	sim_free(printer);
}

/* Field by field leaves out those that belong to the header. */
static int parse_way(struct format_printer *printer, enum way way)
{
	const size_t extras = format_header_extras(printer->format);
	struct perfsim_format *simple = format_simplify(printer->format);

	if (!simple)
		return -ENOMEM;
	if (way == FIELD_BY_FIELD) {
		simple->print_fmt = NULL;
		simple->fields += extras;
		simple->field_count -= extras;
	}

	const int error = parse_print_fmt(simple, printer->memory, &printer->events[way]);

	printer->is_parsed[way] = !error;
	sim_free(simple);
	return error;
}

static int check_record(const struct perfsim_format *format, const char *record, size_t size)
{
	if (!record)
		return refuse_null("the record");
	if (size < sizeof(struct perfsim_trace_header) || size > PERFSIM_MAX_RECORD_SIZE)
		return refuse(EBADMSG, "no record has %zu bytes", size);
	for (size_t i = 0; i < format->field_count; i++) {
		const struct perfsim_field *field = &format->fields[i];
		size_t end = field->offset + field->size;
		uint32_t location;

		if (end <= size && format_is_dynamic(field)) {
			memcpy(&location, record + field->offset, sizeof(location));
			end = (format_is_relative(field) ? field->offset + sizeof(location) : 0) +
			      (location & UINT16_MAX) + (location >> 16);
		}
		if (end > size)
			return refuse(EBADMSG, "field %s ends at byte %zu of a %zu-byte record",
				      field->name, end, size);
	}
	return 0;
}

int format_printer_print(struct format_printer *printer, const void *record, size_t size,
			 struct text *out)
{
	struct tep_record copy = { .data = printer->padded, .size = (int)size };
	int result = check_record(printer->format, record, size);

	if (result)
		return result;
	memcpy(printer->padded, record, size);
	result = UNPRINTABLE;
	for (enum way way = printer->format->print_fmt ? BY_PRINT_FMT : FIELD_BY_FIELD;
	     result == UNPRINTABLE && way < WAYS; way++) {
		if (!printer->is_parsed[way] && parse_way(printer, way))
			result = -ENOMEM;
		else if (printer->events[way])
			result = print_event(printer->events[way], &copy, out);
	}
	memset(printer->padded, 0, size);
	if (result == UNPRINTABLE)
		return refuse(EINVAL, "libtraceevent cannot print the fields of %s",
			      printer->format->name);
	return result;
}

ssize_t perfsim_format_print_record(const struct perfsim_format *format, const void *record,
				    size_t record_size, char *buffer, size_t size)
{
	struct text out = text_start(buffer, size);
	struct format_printer *printer;
	int error = format_check(format) ?: format_printer_create(format, NULL, &printer);

	if (error)
		return error;
	error = format_printer_print(printer, record, record_size, &out);
	format_printer_free(printer);
	return error ?: (ssize_t)out.length;
}
