/*
 * A compiled filter in words: its program, and warnings about terms that do not mean what they say.
 * Linux shows neither.
 */
#include "sim/text.h"
#include "src/kernel/filter/pattern.h"
#include "src/kernel/filter/tree.h"

#include <inttypes.h>

/* Control characters are escaped, so that a step or a warning stays on its line. */
static void put_span(struct text *out, struct filter_span span)
{
	for (int i = 0; i < span.length; i++) {
		const uint8_t byte = span.start[i];

		text_printf(out, byte < ' ' || byte == 0x7f ? "\\%03o" : "%c", byte);
	}
}

static void put_number(struct text *out, const struct filter_term *term, uint64_t value)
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
	put_number(out, term, leaf.low);
	if (leaf.low != leaf.high) {
		text_printf(out, "..");
		put_number(out, term, leaf.high);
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
	put_span(out, pattern.literal);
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
		put_span(out, node->term->name);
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
		text_printf(out, next == STEP_ACCEPT ? "accept" : "reject");
}

size_t perfsim_filter_explain(const struct perfsim_filter *filter, char *buffer, size_t size)
{
	struct text out = text_start(buffer, size);

	for (int i = 0; filter && i < filter->step_count; i++) {
		const struct filter_node *first = filter->runs[i].first;
		const struct filter_step *step = &filter->steps[i];

		text_printf(&out, "%d: ", i);
		if (node_is_constant(first)) {
			put_target(&out, step->next[first->kind == NODE_TRUE]);
		} else {
			text_printf(&out, "if ");
			put_run(&out, filter->runs[i], filter->syntax.cpus);
			text_printf(&out, " then ");
			put_target(&out, step->next[true]);
			text_printf(&out, " else ");
			put_target(&out, step->next[false]);
		}
		text_printf(&out, "\n");
	}
	return out.length;
}

/* Starts a line. */
static void warn(struct text *out, const struct filter_term *term, const char *words)
{
	put_span(out, term->text);
	text_printf(out, ": %s", words);
}

static bool is_cut(const struct filter_term *term, uint64_t width)
{
	/* On a signed field a mask may be written with its top bit as it is: 0x80 for an s8. */
	if (term->number <= width && (!term->field.is_signed || term->op == OP_AND))
		return false;
	return !term->field.is_signed || term->number + (width >> 1) + 1 > width;
}

static void warn_of_number(struct text *out, const struct filter_term *term)
{
	const uint64_t width = filter_value_mask(&term->field);
	const char *digits = term->value.start + (*term->value.start == '-');

	if (!width)
		return;
	if (term->field.is_dynamic)
		warn(out, term, "this compares the field's offset and length, not its contents\n");
	else if (term->field.is_array)
		warn(out, term, "this compares the whole array as one integer\n");

	if (is_cut(term, width)) {
		warn(out, term, "the number is cut to the field's ");
		text_printf(out, "%d bits, so it means ", __builtin_popcountll(width));
	} else if (digits[0] == '0' && filter_is_digit(digits[1]) && term->number + 7 > 14 &&
		   term->op != OP_AND) {
		warn(out, term, "a leading 0 makes the number octal, so it means ");
	} else {
		return;
	}
	put_number(out, term, term->number & width);
	text_printf(out, "\n");
}

static bool holds(struct filter_span span, const char *part)
{
	return memmem(span.start, span.length, part, strlen(part));
}

static void warn_of_string(struct text *out, const struct filter_term *term)
{
	struct filter_pattern pattern;

	pattern_classify(term, &pattern);
	if (term->op != OP_GLOB && holds(pattern.literal, "*"))
		warn(out, term, "* is a wildcard only with ~\n");
	else if (term->op == OP_GLOB && pattern.shape == PATTERN_EXACT &&
		 strcspn(pattern.literal.start, "*?[") < (size_t)pattern.literal.length)
		warn(out, term, "a pattern that starts with a digit has no wildcards\n");
	else if (pattern.shape == PATTERN_GLOB && holds(pattern.literal, "[^"))
		warn(out, term, "[^...] matches a ^; write [!...] to negate a class\n");
}

static const char *why_constant(const struct filter_term *term)
{
	if (term->operand == OPERAND_STRING)
		return "the string is longer than the field";
	if (term->field.kind != FIELD_CPUMASK && !filter_value_mask(&term->field))
		return "only fields of 1, 2, 4 or 8 bytes can be compared";
	if (term->operand == OPERAND_CPUS)
		return term->op == OP_AND ? "the list has no CPU in it"
					  : "a number equals only a list of one CPU; use &";
	if (term->op == OP_AND)
		return term->field.kind == FIELD_CPU ? "the CPU takes & only with CPUS{}"
						     : "the mask has no bit set";
	return "the number is at the end of the field's range";
}

size_t perfsim_filter_warnings(const struct perfsim_filter *filter, char *buffer, size_t size)
{
	struct text out = text_start(buffer, size);
	bool explained = false;

	if (!filter)
		return 0;
	for (int i = 0; i < filter->syntax.term_count; i++) {
		const struct filter_term *term = &filter->syntax.terms[i];
		const struct filter_node leaf = filter_lower(&filter->syntax, term);

		if (term->operand == OPERAND_NUMBER)
			warn_of_number(&out, term);
		if (term->operand == OPERAND_STRING)
			warn_of_string(&out, term);
		if (term->user && (term->field.kind != FIELD_POINTER || leaf.kind != NODE_STRING))
			warn(&out, term, ".ustring does nothing here: it is for char * fields\n");
		if (node_is_constant(&leaf)) {
			warn(&out, term,
			     leaf.kind == NODE_TRUE ? "always matches" : "can never match");
			text_printf(&out, ": %s\n", why_constant(term));
			explained = true;
		}
	}
	if (!explained && node_is_constant(filter->runs[0].first))
		text_printf(
			&out,
			filter->runs[0].first->kind == NODE_TRUE
				? "the filter always matches: its terms leave no value out\n"
				: "the filter can never match: its terms contradict each other\n");
	return out.length;
}
