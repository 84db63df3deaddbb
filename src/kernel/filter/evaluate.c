/*
 * Runs the branch program, and the insns that test one number or CPU list.
 * Linux: filter_match_preds() and the filter_pred_*() functions.
 */
#include "src/kernel/filter/tree.h"

/*
 * Each insn but the last leads to the one after it, and to one further on or the end. A branch on
 * which, rather than a computed index, lets the processor start on the next insn early.
 * Negation is all in the insns, so one that ends the program does so with its own result.
 */
static int test_program(const struct filter_insn *entry, const uint8_t *record, size_t size,
			const struct perfsim_filter_env *env)
{
	const struct filter_insn *insn = entry->first;

	for (;;) {
		const bool result = filter_test(insn, record, size, env);

		if (result != insn->jumps_if)
			insn++;
		else if (insn->jump)
			insn = insn->jump;
		else
			return result;
		if (insn->is_last)
			return filter_test(insn, record, size, env);
	}
}

static int test_constant(const struct filter_insn *insn, const uint8_t *record UNUSED,
			 size_t size UNUSED, const struct perfsim_filter_env *env UNUSED)
{
	return insn->negate;
}

static int test_range(const struct filter_insn *insn, const uint8_t *record, size_t size UNUSED,
		      const struct perfsim_filter_env *env UNUSED)
{
	return filter_in_range(&insn->range, filter_load(record + insn->offset, insn->size));
}

static int test_cpu_range(const struct filter_insn *insn, const uint8_t *record UNUSED,
			  size_t size UNUSED, const struct perfsim_filter_env *env)
{
	return filter_in_range(&insn->range, env->cpu);
}

/* Only the low 32 bits of a field count. The CPU of the hit is a field of no size. */
static int test_in_cpus(const struct filter_insn *insn, const uint8_t *record, size_t size UNUSED,
			const struct perfsim_filter_env *env)
{
	const uint32_t cpu =
		insn->size ? filter_load(record + insn->offset, insn->size) : (uint32_t)env->cpu;

	return (cpu < insn->cpu_count && filter_has_cpu(insn->cpus, cpu)) != insn->negate;
}

/* Like the kernel, this ignores the mask's recorded length. Past the record, it has no CPUs. */
ALWAYS_INLINE bool test_cpumask(const struct filter_insn *insn, const uint8_t *record, size_t size,
				bool equal)
{
	const size_t start = filter_load(record + insn->offset, 4) & UINT16_MAX;
	unsigned int found = 0;

	for (uint32_t i = 0; i * 8 < insn->cpu_count; i++) {
		const unsigned int possible = (1u << min_u64(insn->cpu_count - i * 8, 8)) - 1;
		const unsigned int byte = start + i < size ? record[start + i] & possible : 0;

		found |= equal ? byte ^ insn->cpus[i] : byte & insn->cpus[i];
	}
	return (equal ? !found : !!found) != insn->negate;
}

static int test_cpumask_equals(const struct filter_insn *insn, const uint8_t *record, size_t size,
			       const struct perfsim_filter_env *env UNUSED)
{
	return test_cpumask(insn, record, size, true);
}

static int test_cpumask_meets(const struct filter_insn *insn, const uint8_t *record, size_t size,
			      const struct perfsim_filter_env *env UNUSED)
{
	return test_cpumask(insn, record, size, false);
}

int filter_bind_leaf(struct filter_insn *insn, const struct filter_node *leaf,
		     struct perfsim_filter *filter)
{
	const struct filter_term *term = leaf->term;

	if (node_is_constant(leaf)) {
		insn->test = test_constant;
		insn->negate = leaf->kind == NODE_TRUE;
		return 0;
	}
	insn->offset = term->field.offset;
	insn->size = term->field.size;
	insn->negate = leaf->negate;

	if (leaf->kind == NODE_STRING)
		return filter_bind_string(insn, term, filter);
	if (leaf->kind == NODE_RANGE || leaf->kind == NODE_CPU_RANGE) {
		insn->test = leaf->kind == NODE_RANGE ? test_range : test_cpu_range;
		insn->is_word = leaf->kind == NODE_RANGE && insn->size == sizeof(uint32_t);
		insn->range = node_range(leaf);
		return 0;
	}
	insn->cpus = term->cpus;
	insn->cpu_count = filter->syntax.cpus;
	if (leaf->kind == NODE_IN_CPUS)
		insn->test = test_in_cpus;
	else
		insn->test = term->op == OP_AND ? test_cpumask_meets : test_cpumask_equals;
	return 0;
}

void filter_bind_entry(struct perfsim_filter *filter)
{
	struct filter_insn *insns = filter->insns;
	const int last = filter->insn_count - 1;

	for (struct filter_insn *insn = insns; insn < &insns[last]; insn++) {
		insn->jumps_if = insn->next[false] == insn + 1 - insns;
		if (insn->next[insn->jumps_if] >= 0)
			insn->jump = &insns[insn->next[insn->jumps_if]];
	}
	insns[last].is_last = true;
	filter->entry =
		last ? (struct filter_insn){ .test = test_program, .first = insns } : *insns;
}
