/*
 * A compiled filter's program, in words. Linux has no counterpart.
 */
#include "src/kernel/filter/explain.h"

#include "sim/error.h"
#include "src/kernel/filter/pattern.h"
#include "src/kernel/filter/tree.h"

#include <inttypes.h>

void explain_span(struct text *out, struct filter_span span)
{
	for (int i = 0; i < span.length; i++) {
		const uint8_t byte = span.start[i];

		text_printf(out, byte < ' ' || byte == 0x7f ? "\\%03o" : "%c", byte);
	}
}

void explain_number(struct text *out, const struct filter_term *term, uint64_t value)
{
	const uint64_t width = filter_value_mask(&term->field);

	if (term->operand == OPERAND_FUNCTION)
		text_printf(out, "%#" PRIx64, value);
	else if (term->field.is_signed && value > width >> 1)
		text_printf(out, "-%" PRIu64, -value & width);
	else
		text_printf(out, "%" PRIu64, value);
}

static void put_range(struct text *out, struct filter_node leaf)
{
	const struct filter_term *term = leaf.term;
	const uint64_t width = filter_value_mask(&term->field);
	const bool is_signed = term->field.is_signed && term->operand != OPERAND_FUNCTION;
	const uint64_t sign = is_signed ? width ^ width >> 1 : 0;
	const bool wraps = (leaf.low ^ sign) > (leaf.high ^ sign);
	const bool all_but_one = ((leaf.high + 2) & width) == leaf.low;

	if (leaf.mask != width) {
		text_printf(out, " has %s of the bits %#" PRIx64, leaf.low ? "any" : "none",
			    leaf.mask);
		return;
	}
	if (wraps || all_but_one)
		filter_negate_leaf(&leaf);
	text_printf(out, " is %s%s", wraps || all_but_one ? "not " : "",
		    leaf.low == leaf.high ? "" : "in ");
	explain_number(out, term, leaf.low);
	if (leaf.low != leaf.high) {
		text_printf(out, "..");
		explain_number(out, term, leaf.high);
	}
}

static void put_string(struct text *out, const struct filter_node *leaf)
{
	static const char *const verbs[][2] = {
		[PATTERN_EXACT] = { "is", "is not" },
		[PATTERN_PREFIX] = { "starts with", "does not start with" },
		[PATTERN_SUFFIX] = { "ends with", "does not end with" },
		[PATTERN_INFIX] = { "contains", "does not contain" },
		[PATTERN_GLOB] = { "matches", "does not match" },
	};
	struct filter_pattern pattern;

	pattern_classify(leaf->term, &pattern);
	if (leaf->term->field.kind == FIELD_POINTER)
		text_printf(out, leaf->negate ? " is not in %s memory or" : " is in %s memory and",
			    leaf->term->user ? "user" : "kernel");
	text_printf(out, " %s \"", verbs[pattern.shape][pattern.inverted != leaf->negate]);
	explain_span(out, pattern.literal);
	text_printf(out, "\"");
}

static void put_cpus(struct text *out, const struct filter_node *leaf, int possible)
{
	const uint8_t *cpus = leaf->term->cpus;
	const char *gap = "";

	if (leaf->kind == NODE_CPUMASK && leaf->term->op == OP_AND)
		text_printf(out, " has %s of CPUs {", leaf->negate ? "none" : "any");
	else
		text_printf(out, " is %s%s CPUs {", leaf->negate ? "not " : "",
			    leaf->kind == NODE_CPUMASK ? "exactly" : "one of");
	for (int cpu = 0; cpu < possible; cpu++) {
		const int first = cpu;

		if (!filter_has_cpu(cpus, cpu))
			continue;
		while (cpu + 1 < possible && filter_has_cpu(cpus, cpu + 1))
			cpu++;
		text_printf(out, "%s%d", gap, first);
		if (cpu > first)
			text_printf(out, "-%d", cpu);
		gap = ",";
	}
	text_printf(out, "}");
}

/* This recurses no deeper than a block has clauses. */
static void put_run(struct text *out, struct filter_run run, int possible)
{
	const bool alone = run.first->sibling == run.end;

	for (const struct filter_node *node = run.first; node != run.end; node = node->sibling) {
		if (node != run.first)
			text_printf(out, run.joined_by == NODE_ALL ? " and " : " or ");
		if (node_is_group(node)) {
			text_printf(out, "%s", alone ? "" : "(");
			put_run(out, (struct filter_run){ node->kind, node->children, NULL },
				possible);
			text_printf(out, "%s", alone ? "" : ")");
			continue;
		}
		explain_span(out, node->term->name);
		if (node->kind == NODE_STRING)
			put_string(out, node);
		else if (node->kind == NODE_RANGE || node->kind == NODE_CPU_RANGE)
			put_range(out, *node);
		else
			put_cpus(out, node, possible);
	}
}

static void put_target(struct text *out, int next)
{
	if (next >= 0)
		text_printf(out, "go to %d", next);
	else
		text_printf(out, next == PRED_ACCEPT ? "accept" : "reject");
}

ssize_t perfsim_filter_explain(const struct perfsim_filter *filter, char *buffer, size_t size)
{
	struct text out = text_start(buffer, size);

	if (!filter)
		return refuse_null("the filter");
	for (int i = 0; i < filter->pred_count; i++) {
		const struct filter_node *first = filter->runs[i].first;
		const struct filter_pred *pred = &filter->preds[i];

		text_printf(&out, "%d: ", i);
		if (node_is_constant(first)) {
			put_target(&out, pred->next[first->kind == NODE_TRUE]);
		} else {
			text_printf(&out, "if ");
			put_run(&out, filter->runs[i], filter->syntax.cpus);
			text_printf(&out, " then ");
			put_target(&out, pred->next[true]);
			text_printf(&out, " else ");
			put_target(&out, pred->next[false]);
		}
		text_printf(&out, "\n");
	}
	return (ssize_t)out.length;
}
