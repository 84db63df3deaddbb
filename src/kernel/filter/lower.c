/*
 * What a term means: its field, operator and value become a range, a constant or a special test.
 * Linux: the choice of a filter_pred_*() function in parse_pred(), and those functions.
 */
#include "src/kernel/filter/pattern.h"
#include "src/kernel/filter/tree.h"

uint64_t filter_value_mask(const struct filter_field *field)
{
	const uint32_t size = field->kind == FIELD_CPU ? sizeof(int) : field->size;

	return is_power_of_2(size) && size <= 8 ? UINT64_MAX >> (64 - 8 * size) : 0;
}

void filter_negate_leaf(struct filter_node *leaf)
{
	if (node_is_constant(leaf)) {
		leaf->kind = leaf->kind == NODE_TRUE ? NODE_FALSE : NODE_TRUE;
	} else if (leaf->kind == NODE_RANGE || leaf->kind == NODE_CPU_RANGE) {
		/* No range is empty or full, so what it leaves out is a range too. */
		const uint64_t width = filter_value_mask(&leaf->term->field), low = leaf->low;

		leaf->low = (leaf->high + 1) & width;
		leaf->high = (low - 1) & width;
	} else {
		leaf->negate = !leaf->negate;
	}
}

static void set_range(struct filter_node *leaf, uint64_t low, uint64_t high)
{
	const struct filter_field *field = &leaf->term->field;

	leaf->kind = field->kind == FIELD_CPU ? NODE_CPU_RANGE : NODE_RANGE;
	leaf->mask = filter_value_mask(field);
	leaf->low = low;
	leaf->high = high;
	if (((high + 1) & leaf->mask) == low)
		leaf->kind = NODE_TRUE;
}

/* The number is cut to the field's width first, whatever the operator. */
static void lower_number(struct filter_node *leaf, enum filter_op op, uint64_t number)
{
	const struct filter_field *field = &leaf->term->field;
	const uint64_t width = filter_value_mask(field);
	const uint64_t most = field->is_signed ? width >> 1 : width, least = (most + 1) & width;

	number &= width;
	if (!width || (op == OP_AND && (!number || field->kind == FIELD_CPU)))
		return;

	if (op == OP_AND) {
		set_range(leaf, 1, width);
		leaf->mask = number;
	} else if (op == OP_LE || op == OP_GT) {
		set_range(leaf, least, number);
	} else if (op == OP_GE || op == OP_LT) {
		set_range(leaf, number, most);
	} else {
		set_range(leaf, number, number);
	}
	if (op == OP_GT || op == OP_LT || op == OP_NE)
		filter_negate_leaf(leaf);
}

static void lower_cpus(struct filter_node *leaf, int possible)
{
	const struct filter_term *term = leaf->term;
	int count = 0, last = 0;

	for (int cpu = 0; cpu < possible; cpu++) {
		if (filter_has_cpu(term->cpus, cpu)) {
			count++;
			last = cpu;
		}
	}
	if (term->op == OP_AND && !count)
		return;

	if (term->field.kind == FIELD_CPUMASK) {
		leaf->kind = NODE_CPUMASK;
		leaf->negate = term->op == OP_NE;
	} else if (count == 1) {
		lower_number(leaf, term->op == OP_AND ? OP_EQ : term->op, last);
	} else if (filter_value_mask(&term->field) && term->op != OP_EQ) {
		/* One number never equals a list of several. */
		leaf->kind = term->op == OP_AND ? NODE_IN_CPUS : NODE_TRUE;
	}
}

static void lower_string(struct filter_node *leaf)
{
	const struct filter_field *field = &leaf->term->field;
	struct filter_pattern pattern;
	uint32_t room = FILTER_MAX_STRING;

	if (field->kind == FIELD_COMM)
		room = FILTER_COMM_SIZE;
	if (field->kind == FIELD_ARRAY && field->size)
		room = field->size;

	pattern_classify(leaf->term, &pattern);
	if (pattern.shape != PATTERN_GLOB && (uint32_t)pattern.literal.length > room)
		leaf->kind = pattern.inverted ? NODE_TRUE : NODE_FALSE;
	else
		leaf->kind = NODE_STRING;
}

struct filter_node filter_lower(const struct filter_syntax *syntax, const struct filter_term *term)
{
	/* What the kernel has no comparison for is false, even with "!=". */
	struct filter_node leaf = { .kind = NODE_FALSE, .term = term };

	switch (term->operand) {
	case OPERAND_NUMBER:
		lower_number(&leaf, term->op, term->number);
		break;
	case OPERAND_STRING:
		lower_string(&leaf);
		break;
	case OPERAND_CPUS:
		lower_cpus(&leaf, syntax->cpus);
		break;
	case OPERAND_FUNCTION:
		set_range(&leaf, term->number, term->number + term->function_size - 1);
		if (term->op == OP_NE)
			filter_negate_leaf(&leaf);
		break;
	}
	return leaf;
}
