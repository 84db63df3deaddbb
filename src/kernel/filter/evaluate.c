/*
 * Runs the branch program, and the predicates that test one number or CPU list.
 * Linux: filter_match_preds() and the filter_pred_*() functions.
 */
#include "src/kernel/filter/tree.h"

/*
 * Each predicate but the last leads to the one after it, and to one further on or the end. A branch
 * on which, rather than a computed index, lets the processor start on the next predicate early.
 * Negation is all in the predicates, so one that ends the program does so with its own result.
 */
static int test_program(const struct filter_pred *entry, const uint8_t *record, size_t size,
			const struct perfsim_filter_env *env)
{
	const struct filter_pred *pred = entry->first;

	for (;;) {
		const bool result = filter_test(pred, record, size, env);

		if (result != pred->jumps_if)
			pred++;
		else if (pred->jump)
			pred = pred->jump;
		else
			return result;
		if (pred->is_last)
			return filter_test(pred, record, size, env);
	}
}

static int test_constant(const struct filter_pred *pred, const uint8_t *record UNUSED,
			 size_t size UNUSED, const struct perfsim_filter_env *env UNUSED)
{
	return pred->negate;
}

static int test_range(const struct filter_pred *pred, const uint8_t *record, size_t size UNUSED,
		      const struct perfsim_filter_env *env UNUSED)
{
	return filter_in_range(&pred->range, filter_load(record + pred->offset, pred->size));
}

static int test_cpu_range(const struct filter_pred *pred, const uint8_t *record UNUSED,
			  size_t size UNUSED, const struct perfsim_filter_env *env)
{
	return filter_in_range(&pred->range, env->cpu);
}

/* Only the low 32 bits of a field count. The CPU of the hit is a field of no size. */
static int test_in_cpus(const struct filter_pred *pred, const uint8_t *record, size_t size UNUSED,
			const struct perfsim_filter_env *env)
{
	const uint32_t cpu =
		pred->size ? filter_load(record + pred->offset, pred->size) : (uint32_t)env->cpu;

	return (cpu < pred->cpu_count && filter_has_cpu(pred->cpus, cpu)) != pred->negate;
}

/* Like the kernel, this ignores the mask's recorded length. Past the record, it has no CPUs. */
ALWAYS_INLINE bool test_cpumask(const struct filter_pred *pred, const uint8_t *record, size_t size,
				bool equal)
{
	const size_t start = filter_load(record + pred->offset, 4) & UINT16_MAX;
	unsigned int found = 0;

	for (uint32_t i = 0; i * 8 < pred->cpu_count; i++) {
		const unsigned int possible = (1u << min_u64(pred->cpu_count - i * 8, 8)) - 1;
		const unsigned int byte = start + i < size ? record[start + i] & possible : 0;

		found |= equal ? byte ^ pred->cpus[i] : byte & pred->cpus[i];
	}
	return (equal ? !found : !!found) != pred->negate;
}

static int test_cpumask_equals(const struct filter_pred *pred, const uint8_t *record, size_t size,
			       const struct perfsim_filter_env *env UNUSED)
{
	return test_cpumask(pred, record, size, true);
}

static int test_cpumask_meets(const struct filter_pred *pred, const uint8_t *record, size_t size,
			      const struct perfsim_filter_env *env UNUSED)
{
	return test_cpumask(pred, record, size, false);
}

int filter_bind_leaf(struct filter_pred *pred, const struct filter_node *leaf,
		     struct perfsim_filter *filter)
{
	const struct filter_term *term = leaf->term;

	if (node_is_constant(leaf)) {
		pred->test = test_constant;
		pred->negate = leaf->kind == NODE_TRUE;
		return 0;
	}
	pred->offset = term->field.offset;
	pred->size = term->field.size;
	pred->negate = leaf->negate;

	if (leaf->kind == NODE_STRING)
		return filter_bind_string(pred, term, filter);
	if (leaf->kind == NODE_RANGE || leaf->kind == NODE_CPU_RANGE) {
		pred->test = leaf->kind == NODE_RANGE ? test_range : test_cpu_range;
		pred->is_word = leaf->kind == NODE_RANGE && pred->size == sizeof(uint32_t);
		pred->range = node_range(leaf);
		return 0;
	}
	pred->cpus = term->cpus;
	pred->cpu_count = filter->syntax.cpus;
	if (leaf->kind == NODE_IN_CPUS)
		pred->test = test_in_cpus;
	else
		pred->test = term->op == OP_AND ? test_cpumask_meets : test_cpumask_equals;
	return 0;
}

void filter_bind_entry(struct perfsim_filter *filter)
{
	struct filter_pred *preds = filter->preds;
	const int last = filter->pred_count - 1;

	for (struct filter_pred *pred = preds; pred < &preds[last]; pred++) {
		pred->jumps_if = pred->next[false] == pred + 1 - preds;
		if (pred->next[pred->jumps_if] >= 0)
			pred->jump = &preds[pred->next[pred->jumps_if]];
	}
	preds[last].is_last = true;
	filter->entry =
		last ? (struct filter_pred){ .test = test_program, .first = preds } : *preds;
}
