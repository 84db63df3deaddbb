/*
 * Runs the branch program, and the steps that test one number or CPU list.
 * Linux: filter_match_preds() and the filter_pred_*() functions.
 */
#include "src/kernel/filter/tree.h"

/*
 * Each step but the last leads to the one after it, and to one further on or the end. A branch on
 * which, rather than a computed index, lets the processor start on the next step early.
 * Negation is all in the steps, so one that ends the program does so with its own result.
 */
static int test_program(const struct filter_step *entry, const uint8_t *record, size_t size,
			const struct perfsim_filter_env *env)
{
	const struct filter_step *step = entry->first;

	for (;;) {
		const bool result = filter_test(step, record, size, env);

		if (result != step->jumps_if)
			step++;
		else if (step->jump)
			step = step->jump;
		else
			return result;
		if (step->is_last)
			return filter_test(step, record, size, env);
	}
}

static int test_constant(const struct filter_step *step, const uint8_t *record UNUSED,
			 size_t size UNUSED, const struct perfsim_filter_env *env UNUSED)
{
	return step->negate;
}

static int test_range(const struct filter_step *step, const uint8_t *record, size_t size UNUSED,
		      const struct perfsim_filter_env *env UNUSED)
{
	return filter_in_range(&step->range, filter_load(record + step->offset, step->size));
}

static int test_cpu_range(const struct filter_step *step, const uint8_t *record UNUSED,
			  size_t size UNUSED, const struct perfsim_filter_env *env)
{
	return filter_in_range(&step->range, env->cpu);
}

/* Only the low 32 bits of a field count. The CPU of the hit is a field of no size. */
static int test_in_cpus(const struct filter_step *step, const uint8_t *record, size_t size UNUSED,
			const struct perfsim_filter_env *env)
{
	const uint32_t cpu =
		step->size ? filter_load(record + step->offset, step->size) : (uint32_t)env->cpu;

	return (cpu < step->cpu_count && filter_has_cpu(step->cpus, cpu)) != step->negate;
}

/* Like the kernel, this ignores the mask's recorded length. Past the record, it has no CPUs. */
ALWAYS_INLINE bool test_cpumask(const struct filter_step *step, const uint8_t *record, size_t size,
				bool equal)
{
	const size_t start = filter_load(record + step->offset, 4) & UINT16_MAX;
	unsigned int found = 0;

	for (uint32_t i = 0; i * 8 < step->cpu_count; i++) {
		const unsigned int possible = (1u << min_u64(step->cpu_count - i * 8, 8)) - 1;
		const unsigned int byte = start + i < size ? record[start + i] & possible : 0;

		found |= equal ? byte ^ step->cpus[i] : byte & step->cpus[i];
	}
	return (equal ? !found : !!found) != step->negate;
}

static int test_cpumask_equals(const struct filter_step *step, const uint8_t *record, size_t size,
			       const struct perfsim_filter_env *env UNUSED)
{
	return test_cpumask(step, record, size, true);
}

static int test_cpumask_meets(const struct filter_step *step, const uint8_t *record, size_t size,
			      const struct perfsim_filter_env *env UNUSED)
{
	return test_cpumask(step, record, size, false);
}

int filter_bind_leaf(struct filter_step *step, const struct filter_node *leaf,
		     struct perfsim_filter *filter)
{
	const struct filter_term *term = leaf->term;

	if (node_is_constant(leaf)) {
		step->test = test_constant;
		step->negate = leaf->kind == NODE_TRUE;
		return 0;
	}
	step->offset = term->field.offset;
	step->size = term->field.size;
	step->negate = leaf->negate;

	if (leaf->kind == NODE_STRING)
		return filter_bind_string(step, term, filter);
	if (leaf->kind == NODE_RANGE || leaf->kind == NODE_CPU_RANGE) {
		step->test = leaf->kind == NODE_RANGE ? test_range : test_cpu_range;
		step->is_word = leaf->kind == NODE_RANGE && step->size == sizeof(uint32_t);
		step->range = node_range(leaf);
		return 0;
	}
	step->cpus = term->cpus;
	step->cpu_count = filter->syntax.cpus;
	if (leaf->kind == NODE_IN_CPUS)
		step->test = test_in_cpus;
	else
		step->test = term->op == OP_AND ? test_cpumask_meets : test_cpumask_equals;
	return 0;
}

void filter_bind_entry(struct perfsim_filter *filter)
{
	struct filter_step *steps = filter->steps;
	const int last = filter->step_count - 1;

	for (struct filter_step *step = steps; step < &steps[last]; step++) {
		step->jumps_if = step->next[false] == step + 1 - steps;
		if (step->next[step->jumps_if] >= 0)
			step->jump = &steps[step->next[step->jumps_if]];
	}
	steps[last].is_last = true;
	filter->entry =
		last ? (struct filter_step){ .test = test_program, .first = steps } : *steps;
}
