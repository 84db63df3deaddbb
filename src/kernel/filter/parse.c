/*
 * Reads the logic around the terms - parentheses, '!', "&&" and "||" - into postfix order, with no
 * recursion. Linux: calc_stack() and predicate_parse().
 */
#include "sim/linux.h"
#include "src/kernel/filter/syntax.h"

#include <string.h>

/* Users match on these, so they are Linux's to the letter. */
static const char *const messages[] = {
	[FAULT_UNNAMED] = "Error: (0)",
	[FAULT_OPERATOR] = "Invalid operator",
	[FAULT_UNCLOSED] = "Too many '('",
	[FAULT_UNOPENED] = "Too few '('",
	[FAULT_QUOTE] = "Missing matching quote",
	[FAULT_OPEN_BRACE] = "Missing '{'",
	[FAULT_CLOSE_BRACE] = "Missing '}'",
	[FAULT_TOO_LONG] = "Operand too long",
	[FAULT_IS_STRING] = "Expecting string field",
	[FAULT_IS_NUMBER] = "Expecting numeric field",
	[FAULT_FIELD_OP] = "Illegal operation for field type",
	[FAULT_NO_FIELD] = "Field not found",
	[FAULT_INTEGER] = "Illegal integer value",
	[FAULT_LEFTOVER] = "Too many terms in predicate expression",
	[FAULT_INCOMPLETE] = "Meaningless filter expression",
	[FAULT_CPU_LIST] = "Invalid cpulist",
	[FAULT_VALUE] = "Invalid value (did you forget quotes)?",
	[FAULT_NO_FUNCTION] = "Function not found",
	[FAULT_NO_TERM] = "No filter found",
};

const char *filter_fault_message(enum filter_fault fault)
{
	return messages[fault];
}

static int fail(struct filter_parser *parser, int error, enum filter_fault fault, const char *place)
{
	parser->fault = fault;
	parser->place = place;
	return -error;
}

static bool is_quote(char c)
{
	return c == '"' || c == '\'';
}

static bool is_connective(const char *at)
{
	return (at[0] == '&' || at[0] == '|') && at[1] == at[0];
}

/* Nothing but '!' and spaces follow it. */
static bool is_last_connective(const char *at)
{
	if (!is_connective(at))
		return false;
	for (at = filter_skip_spaces(at + 2); *at == '!'; at = filter_skip_spaces(at + 1))
		continue;
	return !*at;
}

/*
 * What a first look at the text allows for. It knows quotes and parentheses but not terms, so a
 * function name or a CPU list with one of those in it can make the real parse overrun these.
 */
struct survey {
	int terms;
	int depth;
};

/* The last '(' that nothing closes. The quotes are balanced. */
static const char *find_unclosed(const char *text)
{
	const char *at = text + strlen(text) - 1;

	for (int closed = 0; at > text; at--) {
		if (is_quote(*at)) {
			/* Paired from the right, which differs if one kind holds the other. */
			const char *opening = memrchr(text, *at, at - text);

			if (!opening || opening == text)
				break;
			at = opening;
		} else if (*at == ')') {
			closed++;
		} else if (*at == '(' && !closed--) {
			return at;
		}
	}
	return text;
}

static int survey_text(struct filter_parser *parser, struct survey *survey)
{
	const char *text = parser->syntax->text;
	bool in_term = false;
	int depth = 0;

	for (const char *at = text; *(at = filter_skip_spaces(at)); at++) {
		const bool was_in_term = in_term;

		/* The second character of a connective counts as the start of a term. */
		in_term = *at != '(' && *at != ')' && !is_connective(at);
		survey->terms += in_term && !was_in_term;

		if (*at == '(' && ++depth > survey->depth)
			survey->depth = depth;
		if (*at == ')' && !depth--)
			return fail(parser, EPERM, FAULT_UNOPENED, at);
		if (is_quote(*at)) {
			const char *closing = strchr(at + 1, *at);

			if (!closing)
				return fail(parser, ESRCH, FAULT_QUOTE, at);
			at = closing;
		}
	}
	if (depth)
		return fail(parser, ENOENT, FAULT_UNCLOSED, find_unclosed(text));
	return survey->terms ? 0 : fail(parser, EINVAL, FAULT_UNNAMED, text);
}

/* The whole filter, or a pair of parentheses in it. */
struct level {
	bool negate;	  /* the operand being read */
	bool pending_and; /* its left side is in the output already */
	bool pending_or;
};

struct nesting {
	struct level *levels;
	int depth;
	struct survey limit;
};

static void emit(struct filter_parser *parser, enum filter_logic logic)
{
	parser->syntax->postfix[parser->syntax->postfix_length++] = logic;
}

static void emit_pending(struct filter_parser *parser, bool *pending, enum filter_logic logic)
{
	if (*pending)
		emit(parser, logic);
	*pending = false;
}

/* Any '(' and '!', and then a term. */
static int parse_operand(struct filter_parser *parser, struct nesting *nesting)
{
	struct filter_syntax *syntax = parser->syntax;
	int error;

	for (;; parser->at++) {
		const char *at = parser->at = filter_skip_spaces(parser->at);

		if (*at == '!' && at[1] != '=' && at[1] != '~')
			nesting->levels[nesting->depth].negate ^= true;
		else if (*at != '(')
			break;
		else if (nesting->depth++ == nesting->limit.depth)
			return fail(parser, EINVAL, FAULT_UNNAMED, at);
	}
	if (!*parser->at)
		return fail(parser, EINVAL, syntax->term_count ? FAULT_INCOMPLETE : FAULT_NO_TERM,
			    parser->at);
	if (syntax->term_count == nesting->limit.terms)
		return fail(parser, EPERM, FAULT_LEFTOVER, parser->at);

	error = filter_parse_term(parser);
	if (error)
		return error;
	syntax->terms[syntax->term_count++] = parser->term;
	emit(parser, LOGIC_TERM);
	return 0;
}

/* Any ')', and then a connective (returns 1) or the end (returns 0). */
static int parse_connective(struct filter_parser *parser, struct nesting *nesting)
{
	for (;; parser->at++) {
		struct level *level = &nesting->levels[nesting->depth];
		const char *at = parser->at = filter_skip_spaces(parser->at);

		if (parser->syntax->version->ignores_last_connective && is_last_connective(at))
			at = parser->at = at + strlen(at);
		if (*at && *at != ')' && !is_connective(at))
			return fail(parser, EPERM, FAULT_LEFTOVER, at);
		emit_pending(parser, &level->negate, LOGIC_NOT);
		emit_pending(parser, &level->pending_and, LOGIC_AND);
		if (*at != '&')
			emit_pending(parser, &level->pending_or, LOGIC_OR);

		if (is_connective(at)) {
			*(*at == '&' ? &level->pending_and : &level->pending_or) = true;
			parser->at += 2;
			return 1;
		}
		if (!*at)
			return nesting->depth ? fail(parser, EPERM, FAULT_UNCLOSED, at) : 0;
		if (!nesting->depth--)
			return fail(parser, EPERM, FAULT_UNOPENED, at + 1);
	}
}

int filter_parse(struct filter_parser *parser)
{
	struct filter_syntax *syntax = parser->syntax;
	struct nesting nesting = { 0 };
	int result;

	parser->at = syntax->text;
	result = survey_text(parser, &nesting.limit);
	if (result)
		return result;

	/* Whatever is emitted took at least one character. */
	syntax->postfix = pool_alloc(parser->pool, strlen(syntax->text));
	syntax->terms = pool_alloc(parser->pool, nesting.limit.terms * sizeof(*syntax->terms));
	nesting.levels = sim_alloc_array(nesting.limit.depth + 1, sizeof(*nesting.levels));
	result = syntax->postfix && syntax->terms && nesting.levels ? 1 : -ENOMEM;

	while (result > 0) {
		result = parse_operand(parser, &nesting);
		if (!result)
			result = parse_connective(parser, &nesting);
	}
	sim_free(nesting.levels);
	return result;
}
