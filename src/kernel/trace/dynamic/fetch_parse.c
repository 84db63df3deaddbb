/*
 * Reading one fetch, "[NAME=]VALUE[:TYPE]": its name, its type, and whether they suit its value.
 * Each check comes at Linux's turn, so that a word with two faults is refused for the same one.
 * Linux: traceprobe_parse_probe_arg() and finalize_fetch_insn().
 */
#include "src/kernel/trace/dynamic/fetch_parse.h"
#include "src/kernel/filter/syntax.h"

#include <stdio.h>
#include <string.h>

#define MAX_FETCH_TEXT 63
#define MAX_ELEMENTS 64
#define MAX_FIELDS_SIZE 3072

static const char not_memory[] = "String accepts only memory argument";

/* A fetch with no name is called by its value, if that is a parameter's name, or by its number. */
static int parse_name(const struct parser *parser, const struct fetches *fetches, const char *word)
{
	const char *equals = strchr(word, '=');
	const size_t length = equals ? (size_t)(equals - word) : strcspn(word, ":");
	char name[MAX_FETCH_TEXT + 1];

	if (equals && length > MAX_FETCH_NAME)
		return parser_refuse(parser, EINVAL, 0, "Argument name is too long");
	if (equals && !length)
		return parser_refuse(parser, EINVAL, 0, "Argument name is not specified");
	snprintf(name, sizeof(name), "%.*s", (int)length, word);
	if (!is_good_name(name, '\0')) {
		if (equals)
			return parser_refuse(
				parser, EINVAL, 0,
				"Argument name must follow the same rules as C identifiers");
		snprintf(name, sizeof(name), "arg%zu", fetches->count);
	}

	bool is_used = fetch_name_is_reserved(name);

	for (const struct fetch *other = fetches->each; other < parser->fetch; other++)
		is_used |= !strcmp(other->name, name);
	memcpy(parser->fetch->name, name, strnlen(name, MAX_FETCH_NAME));
	return is_used ? parser_refuse(parser, EINVAL, 0, "This argument name is already used") : 0;
}

/* Cut "[COUNT]" off @type, which is in @text. */
static int parse_count(const struct parser *parser, const char *text, char *type)
{
	char *digits = strchr(type, '[');
	uint64_t count;

	if (!digits)
		return 0;
	*digits++ = '\0';

	char *close = digits + strcspn(digits, "]");

	if (!*close)
		return parser_refuse(parser, EINVAL, close - text, "Array is not closed");
	if (close[1])
		return parser_refuse(parser, EINVAL, close + 1 - text, "Array has wrong suffix");
	*close = '\0';
	if (parse_unsigned(digits, &count) || !count || count > UINT32_MAX)
		return parser_refuse(parser, EINVAL, digits - text, "Invalid array size");
	if (count > MAX_ELEMENTS)
		return parser_refuse(parser, EINVAL, digits - text, "Array number is too big");
	parser->fetch->count = count;
	return 0;
}

/* A bit field, "bWIDTH@OFFSET/SIZE", is stored as an unsigned number of SIZE bits. */
static const struct fetch_type *find_type(const struct parser *parser, const char *name)
{
	char container[sizeof("u18446744073709551615")];
	uint64_t bits;

	if (*name == 'b') {
		if (!strchr(name, '/') || parse_unsigned(strchr(name, '/') + 1, &bits))
			return NULL;
		snprintf(container, sizeof(container), "u%llu", (unsigned long long)bits);
		name = container;
	}

	const struct fetch_type *type = fetch_type_named(name);

	return type && type->is_symbol && parser->is_user ? NULL : type;
}

/* @type is NULL if the fetch gives none, and otherwise it lies @at bytes after @value. */
static int parse_type(const struct parser *parser, const char *value, char *type, size_t at)
{
	struct fetch *fetch = parser->fetch;
	const bool is_own_string =
		!strcmp(value, "$comm") || !strcmp(value, "$COMM") || !strncmp(value, "\\\"", 2);
	const int error = type ? parse_count(parser, value, type) : 0;

	if (error)
		return error;
	if (is_own_string && (fetch->count || (type && strcmp(type, "string") != 0)))
		return parser_refuse(parser, EINVAL, at,
				     "$comm and immediate-string only accepts string type");
	fetch->type = find_type(parser, type ?: is_own_string ? "string" : "x64");
	return fetch->type ? 0 : parser_refuse(parser, EINVAL, at, "Unknown type is specified");
}

/* A variable has a type of its own. Only one that points to characters can be read as a string. */
static int follow_variable(struct parser *parser, bool has_type)
{
	struct fetch *fetch = parser->fetch;

	if (!has_type)
		fetch->type = fetch_type_named(parser->variable->type);
	if (!fetch->type->is_string || fetch->type->is_symbol)
		return 0;
	if (!parser->variable->points_to_chars)
		return parser_refuse(parser, EINVAL, 0, "This type does not fit for string.");
	return fetch_add_level(parser, 0, fetch->type->is_user);
}

static int check_size(const struct parser *parser, const struct fetches *fetches)
{
	size_t size = 0;

	for (size_t i = 0; i < fetches->count; i++)
		size += fetch_size(&fetches->each[i]);
	return size > MAX_FIELDS_SIZE
		       ? parser_refuse(parser, E2BIG, 0, "Event too big (too many fields?)")
		       : 0;
}

static bool ends_in_user_memory(const struct fetch *fetch)
{
	return fetch->depth && fetch->user_levels >> (fetch->depth - 1);
}

static bool can_be_symbol(const struct parser *parser)
{
	const struct fetch *fetch = parser->fetch;

	if (fetch->depth)
		return !ends_in_user_memory(fetch);
	return fetch->source == FROM_REGISTER || fetch->source == FROM_STACK ||
	       fetch->source == FROM_RESULT ||
	       (fetch->source == FROM_ARGUMENT && !parser->has_result);
}

/* Storing takes a step of its own, unless it can be the last read. The type is @at that offset. */
static int check_store(struct parser *parser, size_t at)
{
	const struct fetch *fetch = parser->fetch;
	const bool is_symbol = fetch->type->is_symbol;

	if (!fetch->type->is_string)
		return fetch->depth ? 0 : fetch_add_step(parser, E2BIG);
	if (is_symbol && !can_be_symbol(parser))
		return parser_refuse(parser, EINVAL, at,
				     "Symbol String doesn't accept data/userdata");
	if (!fetch->depth && (fetch->count || (!is_symbol && fetch->source < FROM_CONSTANT)))
		return parser_refuse(parser, EINVAL, at, not_memory);
	return is_symbol || fetch->count || !fetch->depth ? fetch_add_step(parser, EINVAL) : 0;
}

/* Read the number at *@text, which must end with @end, and go past that. */
static bool take_number(char **text, char end, uint64_t *number)
{
	char *start = *text, *found = strchr(start, end);

	if (!found || !filter_is_digit(*start))
		return false;
	*found = '\0';
	*text = found + 1;
	return !parse_unsigned(start, number);
}

/* What follows the "b" of a type that is @at that offset. */
static int parse_bits(struct parser *parser, char *text, size_t at)
{
	const unsigned int size = 8 * parser->fetch->type->size;
	uint64_t width, offset;

	if (!take_number(&text, '@', &width) || !take_number(&text, '/', &offset) || !width ||
	    width > size || offset > size - width || fetch_add_step(parser, EINVAL))
		return parser_refuse(parser, EINVAL, at, "Invalid bitfield");
	parser->fetch->bit_width = width;
	parser->fetch->bit_offset = offset;
	return 0;
}

static int check_array(struct parser *parser, size_t at)
{
	const struct fetch *fetch = parser->fetch;
	const struct fetch_type *type = fetch->type;

	if (!fetch->count)
		return 0;
	if (type->is_string ? type->is_symbol : !fetch->depth || ends_in_user_memory(fetch))
		return parser_refuse(parser, EINVAL, at, not_memory);
	return fetch_add_step(parser, E2BIG);
}

static int parse_body(struct parser *parser, const struct fetches *fetches, const char *body)
{
	char value[MAX_FETCH_TEXT + 1];

	if (strlen(body) > MAX_FETCH_TEXT)
		return parser_refuse(parser, E2BIG, 0, "Argument expression is too long");
	if (!*body)
		return parser_refuse(parser, EINVAL, 0, "No argument expression");
	stpcpy(parser->fetch->text, body);
	stpcpy(value, body);

	char *type = strchr(value, ':');

	if (type)
		*type++ = '\0';

	const size_t at = type ? (size_t)(type - value) : 0;
	int error = parse_type(parser, value, type, at) ?: fetch_parse_value(parser, value);

	if (!error && parser->variable)
		error = follow_variable(parser, type);
	error = error ?: check_size(parser, fetches) ?: check_store(parser, at);
	if (!error && type && *type == 'b')
		error = parse_bits(parser, type + 1, at);
	return error ?: check_array(parser, at);
}

int fetch_parse(struct parser *parser, const struct fetches *fetches, const char *word)
{
	const char *equals = strchr(word, '=');

	parser->fetch = &fetches->each[fetches->count - 1];
	parser->column = parser->steps = 0;
	parser->variable = NULL;

	const int error = parse_name(parser, fetches, word);

	parser->column = equals ? equals + 1 - word : 0;
	return error ?: parse_body(parser, fetches, word + parser->column);
}
