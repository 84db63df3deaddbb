/*
 * Reading where a fetch gets its value: "$arg1", "%di", "@symbol", "+8(...)", "\7" or "regs->di".
 * Linux: parse_probe_arg(), parse_probe_vars() and parse_btf_arg().
 */
#include "src/kernel/filter/syntax.h"
#include "src/kernel/trace/dynamic/fetch_parse.h"

#include <string.h>

#define KERNEL_STACK_WORDS 2048

int fetch_add_step(struct parser *parser, int error)
{
	if (parser->steps == MAX_FETCH_DEPTH)
		return parser_refuse(parser, error, 0, "Dereference is too much nested");
	parser->steps++;
	return 0;
}

/* Linux keeps an offset in an int. */
int fetch_add_level(struct parser *parser, int64_t offset, bool is_user)
{
	struct fetch *fetch = parser->fetch;
	const int error = fetch_add_step(parser, EINVAL);

	if (error)
		return error;
	fetch->user_levels |= is_user << fetch->depth;
	fetch->offsets[fetch->depth++] = (int32_t)offset;
	return 0;
}

static int start_from(const struct parser *parser, enum fetch_source source, uint64_t value)
{
	parser->fetch->source = source;
	parser->fetch->value = value;
	return 0;
}

/* Cut @name at its first "->" or ".". @rest gets what follows, or NULL. Returns 1 for an arrow. */
static int cut_member(const struct parser *parser, char *name, char **rest)
{
	char *end = name + strcspn(name, ".-");
	const bool is_arrow = *end == '-';

	*rest = *end ? end + 1 + is_arrow : NULL;
	if (is_arrow && end[1] != '>')
		return parser_refuse(parser, EINVAL, end - name,
				     "Failed to parse single hyphen. Forgot '>'?");
	*end = '\0';
	return is_arrow;
}

/* No member that we know of is a struct, or points to one. */
static int parse_member(struct parser *parser, char *name)
{
	static const char no_struct[] = "This is not a pointer to union/structure.";
	char *rest;

	if (!parser->variable->members)
		return parser_refuse(parser, EINVAL, 0, no_struct);

	const int is_arrow = cut_member(parser, name, &rest);

	if (is_arrow < 0)
		return is_arrow;
	parser->variable = variable_named(parser->variable->members, name);
	if (!parser->variable)
		return parser_refuse(parser, ENOENT, 0, "This field is not found.");
	if (rest)
		return parser_refuse(parser, EINVAL, rest - name,
				     is_arrow ? no_struct : "Failed to get BTF type info.");
	/* Linux's later carets are far past the line from here on. Ours stay in it. */
	return fetch_add_level(parser, parser->variable->offset, false);
}

/* A parameter by its name, or the result, and perhaps a member of what that points to. */
static int parse_named(struct parser *parser, char *name)
{
	static const char undescribed[] = "No BTF entry for this probe point";
	const struct prototype *prototype = parser->prototype;
	char *member;
	const int is_arrow = cut_member(parser, name, &member);

	if (is_arrow < 0)
		return is_arrow;
	if (member && !is_arrow)
		return parser_refuse(parser, EOPNOTSUPP, member - name,
				     "Non pointer structure/union argument is not supported.");
	if (!strcmp(name, "$retval")) {
		start_from(parser, FROM_RESULT, 0);
		if (!prototype)
			return member ? parser_refuse(parser, ENOENT, member - name, undescribed)
				      : 0;
		if (!prototype->result.type)
			return parser_refuse(parser, ENOENT, 0,
					     "This function returns 'void' type");
		parser->variable = &prototype->result;
	} else {
		if (!prototype)
			return parser_refuse(parser, ENOENT, 0, undescribed);
		parser->variable = variable_named(prototype->parameters, name);
		if (!parser->variable)
			return parser_refuse(parser, ENOENT, 0,
					     "This variable is not found at this probe point");
		start_from(parser, FROM_ARGUMENT, 1 + (parser->variable - prototype->parameters));
	}
	if (!member)
		return 0;
	parser->column += member - name;
	return parse_member(parser, member);
}

/* What follows @prefix in @text, or NULL if it does not start so. */
static const char *after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static int parse_dollar(struct parser *parser, char *text)
{
	const char *word = after(text, "$stack"), *argument = after(text, "$arg");
	uint64_t number;

	if (after(text, "$retval")) {
		if (!parser->has_result)
			return parser_refuse(parser, EINVAL, 0,
					     "$retval is not available on probe");
		return parser->is_user ? start_from(parser, FROM_RESULT, 0)
				       : parse_named(parser, text);
	}
	if (!strcmp(text, "$comm") || !strcmp(text, "$COMM"))
		return start_from(parser, FROM_COMM, 0);
	if (word && !*word)
		return start_from(parser, FROM_STACK_POINTER, 0);
	if (word && filter_is_digit(*word) && !parse_decimal(word, &number)) {
		if (!parser->is_user && number > KERNEL_STACK_WORDS)
			return parser_refuse(parser, EINVAL, 0, "Invalid stack number");
		return start_from(parser, FROM_STACK, (uint32_t)number);
	}
	if (!argument || parse_decimal(argument, &number))
		return parser_refuse(parser, EINVAL, 0, "Invalid $-variable specified");
	if (!number || number > KERNEL_STACK_WORDS)
		return parser_refuse(parser, EINVAL, 0, "Invalid argument number");
	if (!parser->has_arguments)
		return parser_refuse(parser, EINVAL, 0,
				     "$arg* can be used only on function entry or exit");
	return start_from(parser, FROM_ARGUMENT, number);
}

static int parse_register(const struct parser *parser, const char *name)
{
	const char *const *names = fetch_convention(parser->machine)->names;

	for (size_t i = 0; *name && names[i]; i++)
		if (!strcmp(name, names[i]))
			return start_from(parser, FROM_REGISTER, i);
	return parser_refuse(parser, EINVAL, 0, "Invalid register name");
}

uint64_t kernel_symbol(const struct perfsim_machine *machine, const char *name)
{
	const struct memory_symbol *symbol =
		memory_symbol_named(machine->memory, name, strlen(name));

	if (symbol)
		return symbol->start;
	return !strcmp(name, "_text") || !strcmp(name, "_stext") ? KERNEL_TEXT : 0;
}

static int parse_symbol(struct parser *parser, char *name)
{
	int64_t offset = 0;
	const int error = cut_offset(name, &offset);
	const uint64_t address = kernel_symbol(parser->machine, name);

	if (!parser->symbol_error)
		parser->symbol_error = error ?: address ? 0 : -ENOENT;
	start_from(parser, FROM_CONSTANT, address + offset);
	return fetch_add_step(parser, EINVAL);
}

/* What follows an "@". */
static int parse_address(struct parser *parser, char *text)
{
	uint64_t address;
	int64_t offset;
	int error;

	if (filter_is_digit(*text)) {
		error = parse_unsigned(text, &address);
		return error ? parser_refuse(parser, -error, 0, "Invalid memory address")
			     : start_from(parser, FROM_CONSTANT, address);
	}
	if (*text != '+')
		return parser->is_user ? parser_refuse(parser, EINVAL, 0,
						       "Symbol is not available with uprobe")
				       : parse_symbol(parser, text);
	if (!parser->is_user)
		return parser_refuse(parser, EINVAL, 0, "File offset is not available with kprobe");
	error = parse_signed(text + 1, &offset);
	return error ? parser_refuse(parser, -error, 0, "Invalid file offset value")
		     : start_from(parser, FROM_FILE, offset);
}

/* "+8(VALUE)" or "-u8(VALUE)". Linux's columns leave out the "u". */
/* NOLINTNEXTLINE(misc-no-recursion): a fetch has at most 63 characters */
static int parse_dereference(struct parser *parser, char *text)
{
	const bool is_user = text[1] == 'u';
	char *inner = strchr(text, '(');
	int64_t offset;

	if (is_user) {
		text[1] = text[0];
		text++;
	}
	if (!inner)
		return parser_refuse(parser, EINVAL, 0, "Dereference needs a brace");
	*inner++ = '\0';

	const char *number = text + (*text == '+');
	int error = parse_signed(number, &offset);

	if (error)
		return parser_refuse(parser, -error, 0, "Invalid dereference offset");

	const size_t column = parser->column += inner - number + (*number != '-');
	char *close = strrchr(inner, ')');

	if (!close)
		return parser_refuse(parser, EINVAL, strlen(inner),
				     "Dereference brace is not closed");
	*close = '\0';
	error = fetch_parse_value(parser, inner);
	if (error)
		return error;
	parser->column = column;
	parser->variable = NULL;
	if (parser->fetch->source >= FROM_COMM)
		return parser_refuse(parser, EINVAL, 0, "$comm can not be dereferenced");
	return fetch_add_level(parser, offset, is_user);
}

/* What follows a backslash. */
static int parse_constant(const struct parser *parser, const char *text)
{
	const size_t length = strlen(text);
	uint64_t number = 0;
	int error = -EINVAL;

	if (*text == '"') {
		if (length < 2 || text[length - 1] != '"')
			return parser_refuse(parser, EINVAL, 1 + length,
					     "String is not closed with '\"'");
		return start_from(parser, FROM_TEXT, length - 2);
	}
	if (filter_is_digit(*text))
		error = parse_unsigned(text, &number);
	else if (*text == '-' || *text == '+')
		error = parse_signed(text + (*text == '+'), (int64_t *)&number);
	return error ? parser_refuse(parser, -error, 1, "Invalid immediate value")
		     : start_from(parser, FROM_CONSTANT, number);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
int fetch_parse_value(struct parser *parser, char *text)
{
	switch (*text) {
	case '$':
		return parse_dollar(parser, text);
	case '%':
		return parse_register(parser, text + 1);
	case '@':
		return parse_address(parser, text + 1) ?: fetch_add_level(parser, 0, false);
	case '+':
	case '-':
		return parse_dereference(parser, text);
	case '\\':
		return parse_constant(parser, text + 1);
	default:
		if (!is_good_name((const char[]){ *text, '\0' }, '\0'))
			return parser_refuse(parser, EINVAL, 0, "Invalid fetch argument");
		if (!parser->has_arguments)
			return parser_refuse(parser, EINVAL, 0,
					     "BTF is not available or not supported");
		return parse_named(parser, text);
	}
}
