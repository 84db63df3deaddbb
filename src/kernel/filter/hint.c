/*
 * Guesses what the writer of a refused filter meant, where the kernel's words do not say.
 * Linux has no counterpart.
 */
#include "sim/text.h"
#include "src/kernel/filter/syntax.h"

#include <string.h>
#include <strings.h>

#define NAME_MOST 64 /* longer names are cut in hints, and have no near misses */

struct mistake {
	const char *typed;
	const char *hint;
};

#define CURLY_QUOTE "that is a curly quote; use a straight one, \" or '"

/* Wherever they are, outside strings. */
static const struct mistake pasted[] = {
	{ "\u201c", CURLY_QUOTE },
	{ "\u201d", CURLY_QUOTE },
	{ "\u2018", CURLY_QUOTE },
	{ "\u2019", CURLY_QUOTE },
	{ "\u201e", CURLY_QUOTE },
	{ "\u00a0", "there is a no-break space; use a plain one" },
	{ "\u200b", "there is a zero-width space; remove it" },
	{ "\ufeff", "there is a byte order mark; remove it" },
	{ "\u2212", "that is a typographic minus; use -" },
	{ "\u2013", "that is a dash; use -" },
	{ 0 },
};

static const struct mistake for_operator[] = {
	{ "=~", "write ~ for a glob; there are no regular expressions" },
	{ "=>", "write >= instead of =>" },
	{ "=<", "write <= instead of =<" },
	{ "=", "write == to compare; a single = is not an operator" },
	{ "!~", "there is no !~; write !(FIELD ~ \"PATTERN\")" },
	{ ".", "the only suffixes are .ustring and .function" },
	{ "[", "a filter cannot pick an element of an array" },
	{ 0 },
};

static const struct mistake for_connective[] = {
	{ "and", "write && instead of 'and'" },
	{ "or", "write || instead of 'or'" },
	{ "&", "write && to join terms" },
	{ "|", "write || to join terms" },
	{ ",", "join terms with && or ||, not a comma" },
	{ ".", "numbers are integers" },
	{ "==",
	  "a term has one operator; FIELD & MASK is already true if any of those bits is set" },
	{ "!=",
	  "a term has one operator; FIELD & MASK is already true if any of those bits is set" },
	{ 0 },
};

/* Each of these follows an operator that was valid by itself. */
static const struct mistake for_value[] = {
	{ "=", "the operators are ==, !=, <, <=, >, >=, & and ~" },
	{ ">", "write != for 'not equal'; there are no shifts" },
	{ "&", "a field alone is not a term; compare it, as in FIELD != 0" },
	{ "+", "a number cannot start with +" },
	{ "true", "write 1 for true" },
	{ "false", "write 0 for false" },
	{ "null", "write 0 for NULL" },
	{ "cpus{", "write CPUS in capitals" },
	{ 0 },
};

static const char *look_up(const struct mistake *mistake, const char *at)
{
	for (; mistake->typed; mistake++) {
		const size_t length = strlen(mistake->typed);
		const bool is_word =
			mistake->typed[length - 1] >= 'a' && mistake->typed[length - 1] <= 'z';

		if (!strncasecmp(at, mistake->typed, length) &&
		    !(is_word && (filter_is_alnum(at[length]) || at[length] == '_')))
			return mistake->hint;
	}
	return NULL;
}

static const char *find_pasted(const char *at)
{
	for (; *at; at++) {
		const char *closing = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : NULL;
		const char *hint = look_up(pasted, at);

		if (hint)
			return hint;
		if (closing)
			at = closing;
	}
	return NULL;
}

/* The insertions, deletions, changes and swaps that turn @typed into @name, ignoring case. */
static size_t distance(struct filter_span typed, const char *name)
{
	const size_t length = strlen(name);
	uint8_t rows[3][NAME_MOST + 1];

	if (typed.length > NAME_MOST || length > NAME_MOST)
		return SIZE_MAX;
	for (size_t i = 0; i <= (size_t)typed.length; i++) {
		uint8_t *row = rows[i % 3];
		const uint8_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];

		for (size_t j = 0; j <= length; j++) {
			if (!i || !j) {
				row[j] = i + j;
				continue;
			}
			row[j] = min_u64(
				min_u64(above[j], row[j - 1]) + 1,
				above[j - 1] + !!strncasecmp(&typed.start[i - 1], &name[j - 1], 1));
			if (i > 1 && j > 1 && typed.start[i - 1] == name[j - 2] &&
			    typed.start[i - 2] == name[j - 1])
				row[j] = min_u64(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[typed.length % 3][length];
}

/* "pid" is near "common_pid" and "next_pid". */
static bool is_last_word(struct filter_span typed, const char *name)
{
	const char *word = strrchr(name, '_');

	return word && !distance(typed, word + 1);
}

static void hint_field(const struct filter_parser *parser, struct text *hint)
{
	const struct filter_span typed = parser->term.name;
	size_t best = typed.length > 4 ? 3 : 2;
	const char *name, *nearest = NULL;

	if (!distance(typed, "not")) {
		text_printf(hint, "write ! instead of 'not'");
		return;
	}
	if (filter_is_digit(*typed.start)) {
		text_printf(hint, "a term starts with the field, and the value comes last");
		return;
	}
	for (size_t i = 0; (name = filter_field_name(parser->format, i)); i++) {
		const size_t edits = is_last_word(typed, name) ? 1 : distance(typed, name);

		if (edits < best) {
			best = edits;
			nearest = name;
		}
	}
	if (nearest) {
		text_printf(hint, "did you mean '%s'?", nearest);
		return;
	}
	text_printf(hint, "the fields are");
	for (size_t i = 0; i < parser->format->field_count; i++) {
		name = parser->format->fields[i].name;
		if (hint->length + strlen(name) + NAME_MOST > hint->size) {
			text_printf(hint, " ...,");
			break;
		}
		text_printf(hint, " %s,", name);
	}
	text_printf(hint, " common_pid, cpu and comm");
}

static const char *hint_integer(const struct filter_term *term)
{
	const char *digits = term->value.start + (*term->value.start == '-');
	const size_t length = term->value.start + term->value.length - digits;
	uint64_t number;

	if (digits > term->value.start && !term->field.is_signed)
		return "the field is unsigned, so the number cannot be negative";
	if (filter_parse_number((struct filter_span){ digits, length }, false, &number))
		return "the number does not fit in a signed 64-bit integer";
	if (length && strspn(digits, "0123456789") == length)
		return *digits == '0' ? "a leading 0 makes a number octal"
				      : "the number does not fit in 64 bits";
	return "write a 64-bit number in decimal, 0x hexadecimal or 0 octal, with no suffix";
}

static const char *hint_operator_for(const struct filter_term *term)
{
	switch (term->operand) {
	case OPERAND_FUNCTION:
		return ".function takes a field of 8 bytes, and == or !=";
	case OPERAND_CPUS:
		return "CPUS{} takes a number or a cpumask, and ==, != or &";
	case OPERAND_STRING:
		return "strings take ==, != or ~";
	default:
		return "~ is for strings";
	}
}

static const char *hint_function(const struct filter_span *name)
{
	if (*name->start == '"' || *name->start == '\'')
		return "a function's name takes no quotes";
	if (strcspn(name->start, ")&|") < (size_t)name->length)
		return "a function's name runs to the next space, so put one after it";
	return "no such symbol has been declared";
}

static const char *hint_unnamed(const struct filter_parser *parser)
{
	const char first = *filter_skip_spaces(parser->at);

	if (!first)
		return "the filter is empty";
	if (first == '"' || first == '\'')
		return "a term starts with a field's name, which takes no quotes";
	return "a term is missing: each starts with a field's name";
}

static const char *hint_value(const struct filter_parser *parser)
{
	const char *hint = look_up(for_value, parser->at);

	if (parser->term.operand == OPERAND_FUNCTION)
		return "an address is a 64-bit number";
	if (filter_is_string(&parser->term.field) && !strchr("=>&", *parser->at))
		return "put the string in quotes, and the whole filter in the other kind for the shell";
	return hint ? hint : "the value must be a number: names of constants or fields do not work";
}

static const char *hint_for(const struct filter_parser *parser)
{
	const struct filter_term *term = &parser->term;
	const char *hint;

	switch (parser->fault) {
	case FAULT_UNNAMED:
		return hint_unnamed(parser);
	case FAULT_OPERATOR:
		if (term->operand == OPERAND_FUNCTION)
			return hint_operator_for(term);
		hint = look_up(for_operator, parser->at);
		return hint ? hint : "a field needs an operator and a value, as in FIELD != 0";
	case FAULT_FIELD_OP:
		return hint_operator_for(term);
	case FAULT_QUOTE:
		return "a string has no closing quote of the same kind; quotes cannot be escaped";
	case FAULT_UNCLOSED:
		return "this '(' is never closed";
	case FAULT_UNOPENED:
		return "this ')' closes nothing";
	case FAULT_TOO_LONG:
		return "a string may have 255 bytes, and a number 23 characters";
	case FAULT_IS_STRING:
		return "the field is a string, so put the value in quotes";
	case FAULT_IS_NUMBER:
		return "the field is not a string, so write a number with no quotes";
	case FAULT_INTEGER:
		return hint_integer(term);
	case FAULT_LEFTOVER:
		hint = look_up(for_connective, parser->at);
		if (!hint && term->operand == OPERAND_STRING &&
		    parser->at[-1] == term->value.start[-1])
			return "the string ended early: is a quote missing before it?";
		return hint ? hint : "join terms with && or ||";
	case FAULT_INCOMPLETE:
		return "the filter ends after an operator";
	case FAULT_VALUE:
		return hint_value(parser);
	case FAULT_NO_FUNCTION:
		return hint_function(&term->value);
	default:
		return "";
	}
}

void filter_hint(const struct filter_parser *parser, char *buffer, size_t size)
{
	const char *text = parser->syntax->text, *found = find_pasted(text);
	struct text hint = text_start(buffer, size);

	if (found)
		text_printf(&hint, "%s", found);
	else if (parser->fault == FAULT_NO_FIELD && *filter_skip_spaces(text) == '0' &&
		 !*filter_skip_spaces(strchr(text, '0') + 1))
		text_printf(&hint, "0 clears a filter only in tracefs");
	else if (parser->fault == FAULT_NO_FIELD)
		hint_field(parser, &hint);
	else if (parser->fault == FAULT_CPU_LIST)
		text_printf(&hint, "write a list such as 0,2-3 of the %d possible CPUs, 0 to %d",
			    parser->syntax->cpus, parser->syntax->cpus - 1);
	else
		text_printf(&hint, "%s", hint_for(parser));
}
