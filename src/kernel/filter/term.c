/*
 * Reads one term: a field, an operator and a value. The order of the checks decides which complaint
 * a doubly wrong term gets, so it is the kernel's. Linux: parse_pred().
 */
#include "sim/linux.h"
#include "sim/memory.h"
#include "src/kernel/filter/syntax.h"

#include <string.h>

/* Longer ones come before their prefixes. */
static const char *const operators[] = {
	[OP_GLOB] = "~", [OP_NE] = "!=", [OP_EQ] = "==", [OP_LE] = "<=",
	[OP_LT] = "<",	 [OP_GE] = ">=", [OP_GT] = ">",	 [OP_AND] = "&",
};

/* Inside a term, the kernel's caret is one column right of the place that it means. */
static int fail_at(struct filter_parser *parser, enum filter_fault fault, const char *place)
{
	parser->fault = fault;
	parser->place = place + 1;
	return -EINVAL;
}

static int fail(struct filter_parser *parser, enum filter_fault fault)
{
	return fail_at(parser, fault, parser->at);
}

static bool take(struct filter_parser *parser, const char *word)
{
	const size_t length = strlen(word);

	if (strncmp(parser->at, word, length) != 0)
		return false;
	parser->at += length;
	return true;
}

static struct filter_span since(const struct filter_parser *parser, const char *start)
{
	return (struct filter_span){ start, parser->at - start };
}

static bool is_equality(enum filter_op op)
{
	return op == OP_EQ || op == OP_NE;
}

/* Take what could be a number in any base as the term's value. */
static int take_numeral(struct filter_parser *parser)
{
	const char *start = parser->at;

	take(parser, "-");
	while (filter_is_alnum(*parser->at))
		parser->at++;
	parser->term.value = since(parser, start);
	return parser->term.value.length > FILTER_MAX_NUMBER ? fail(parser, FAULT_TOO_LONG) : 0;
}

static int parse_number(struct filter_parser *parser, struct filter_term *term)
{
	term->operand = OPERAND_NUMBER;
	if (filter_is_string(&term->field))
		return fail(parser, FAULT_IS_STRING);
	if (term->op == OP_GLOB)
		return fail(parser, FAULT_FIELD_OP);
	if (take_numeral(parser))
		return -EINVAL;
	if (!filter_parse_number(term->value, term->field.is_signed, &term->number))
		return fail_at(parser, FAULT_INTEGER, term->value.start);
	return 0;
}

static int parse_string(struct filter_parser *parser, struct filter_term *term)
{
	const char *quote = parser->at;

	term->operand = OPERAND_STRING;
	if (term->op != OP_GLOB && !is_equality(term->op))
		return fail(parser, FAULT_FIELD_OP);
	if (!filter_is_string(&term->field))
		return fail(parser, FAULT_IS_NUMBER);
	parser->at = strchrnul(quote + 1, *quote);
	if (!*parser->at)
		return fail(parser, FAULT_QUOTE);
	term->value = since(parser, quote + 1);
	if (term->value.length > FILTER_MAX_STRING)
		return fail(parser, FAULT_TOO_LONG);
	parser->at++;
	return 0;
}

static int parse_cpus(struct filter_parser *parser, struct filter_term *term)
{
	const int possible = parser->syntax->cpus;
	const char *list;
	uint8_t *cpus;

	term->operand = OPERAND_CPUS;
	if (term->field.kind > FIELD_CPU || (term->op != OP_AND && !is_equality(term->op)))
		return fail(parser, FAULT_FIELD_OP);
	if (!take(parser, "CPUS{"))
		return fail_at(parser, FAULT_OPEN_BRACE,
			       parser->at + strlen("CPUS") + !!parser->at[4]);
	list = parser->at;
	parser->at = strchrnul(list, '}');
	if (!*parser->at)
		return fail(parser, FAULT_CLOSE_BRACE);
	term->value = since(parser, list);

	term->cpus = cpus = pool_alloc(parser->pool, round_up(possible, 8) / 8);
	if (!cpus)
		return -ENOMEM;
	if (!term->value.length || !filter_parse_cpus(term->value, possible, cpus))
		return fail(parser, FAULT_CPU_LIST);
	parser->at++;
	return 0;
}

static int parse_function(struct filter_parser *parser, struct filter_term *term)
{
	const struct memory_symbol *symbol;
	const char *start = parser->at;

	term->operand = OPERAND_FUNCTION;
	if (term->field.size != sizeof(uint64_t))
		return fail(parser, FAULT_FIELD_OP);
	if (!is_equality(term->op))
		return fail(parser, FAULT_OPERATOR);

	if (filter_is_digit(*start)) {
		if (take_numeral(parser))
			return -EINVAL;
		if (!filter_parse_number(term->value, false, &term->number))
			return fail(parser, FAULT_VALUE);
		symbol = memory_symbol_at(parser->memory, term->number);
	} else {
		while (*parser->at && !filter_is_space(*parser->at))
			parser->at++;
		term->value = since(parser, start);
		symbol = memory_symbol_named(parser->memory, start, term->value.length);
	}
	if (!symbol)
		return fail(parser, FAULT_NO_FUNCTION);
	term->number = symbol->start;
	term->function_size = symbol->size;
	return 0;
}

static int parse_value(struct filter_parser *parser, struct filter_term *term, bool function)
{
	const char first = *parser->at;

	term->value.start = parser->at;
	if (!first && !parser->syntax->version->ignores_last_connective)
		return fail(parser, FAULT_INCOMPLETE);
	if (function)
		return parse_function(parser, term);
	if (!parser->syntax->version->has_plain_filters && !strncmp(parser->at, "CPUS", 4))
		return parse_cpus(parser, term);
	if (first == '"' || first == '\'')
		return parse_string(parser, term);
	if (first == '-' || filter_is_digit(first))
		return parse_number(parser, term);
	return fail(parser, FAULT_VALUE);
}

int filter_parse_term(struct filter_parser *parser)
{
	struct filter_term *term = &parser->term;
	const char *start = parser->at;
	bool function;
	int error;

	while (filter_is_alnum(*parser->at) || *parser->at == '_')
		parser->at++;
	*term = (struct filter_term){ .name = since(parser, start) };
	if (!term->name.length) {
		parser->fault = FAULT_UNNAMED;
		return -EPERM;
	}
	if (!filter_find_field(parser->format, term->name, &term->field) ||
	    (term->field.kind == FIELD_STACK && parser->syntax->version->has_plain_filters))
		return fail(parser, FAULT_NO_FIELD);
	term->user = take(parser, ".ustring");
	function = !parser->syntax->version->has_plain_filters && take(parser, ".function");

	parser->at = filter_skip_spaces(parser->at);
	while (!take(parser, operators[term->op]))
		if (++term->op == ARRAY_SIZE(operators))
			return fail(parser, FAULT_OPERATOR);

	parser->at = filter_skip_spaces(parser->at);
	error = parse_value(parser, term, function);
	term->text = since(parser, start);
	return error;
}
