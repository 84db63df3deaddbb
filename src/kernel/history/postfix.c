/*
 * The filter evaluator of 2009: every term is tested, in postfix order, on a stack of results.
 * Linux: filter_match_preds(), before it walked a tree. The terms themselves are today's.
 */
#include "src/kernel/history/postfix.h"
#include "src/kernel/filter/tree.h"

/* A term and the operator after it take at least five bytes, as in "a<1||". */
#define MOST_TERMS (PERFSIM_MAX_FILTER_LENGTH / 5 + 1)

static int run_postfix(const struct filter_pred *entry, const uint8_t *record, size_t size,
		       const struct perfsim_filter_env *env)
{
	const struct filter_syntax *syntax =
		&container_of(entry, struct perfsim_filter, entry)->syntax;
	const struct filter_pred *term = entry->first;
	bool stack[MOST_TERMS], top = false;
	size_t depth = 0;

	/* NOLINTBEGIN(clang-analyzer-core.*): the parser puts an operator after its operands */
	for (int i = 0; i < syntax->postfix_length; i++) {
		switch (syntax->postfix[i]) {
		case LOGIC_TERM:
			stack[depth++] = top;
			top = term->test(term, record, size, env);
			term++;
			break;
		case LOGIC_NOT:
			top = !top;
			break;
		case LOGIC_AND:
			top &= stack[--depth];
			break;
		default:
			top |= stack[--depth];
		}
	}
	/* NOLINTEND(clang-analyzer-core.*) */
	return top;
}

int postfix_adopt(struct perfsim_filter *filter)
{
	const struct filter_syntax *syntax = &filter->syntax;
	struct filter_pred *terms = pool_alloc(&filter->pool, syntax->term_count * sizeof(*terms));

	if (!terms)
		return -ENOMEM;
	for (int i = 0; i < syntax->term_count; i++) {
		const struct filter_node leaf = filter_lower(syntax, &syntax->terms[i]);
		const int error = filter_bind_leaf(&terms[i], &leaf, filter);

		if (error)
			return error;
	}
	filter->entry = (struct filter_pred){ .test = run_postfix, .first = terms };
	return 0;
}
