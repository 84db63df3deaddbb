/*
 * Warnings about filters that Linux accepts, but that cannot mean what was typed.
 * Linux has no counterpart.
 */
#include "sim/error.h"
#include "src/kernel/filter/explain.h"
#include "src/kernel/filter/pattern.h"
#include "src/kernel/filter/tree.h"

/* Starts a line. */
static void warn(struct text *out, const struct filter_term *term, const char *words)
{
	explain_span(out, term->text);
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
	explain_number(out, term, term->number & width);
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

/* Linux copies a task's name to fields such as prev_comm whole, with its terminator. */
static bool is_task_name(const struct filter_term *term)
{
	return term->field.kind == FIELD_COMM ||
	       (term->field.kind == FIELD_ARRAY && term->field.size == FILTER_COMM_SIZE &&
		holds(term->name, "comm"));
}

/* These are false on any real machine, though not for every record and perfsim_filter_env. */
static void warn_of_unreal(struct text *out, const struct filter_node *leaf, int possible)
{
	const struct filter_term *term = leaf->term;
	struct filter_pattern pattern;

	if (leaf->kind == NODE_CPU_RANGE && leaf->low >= (uint64_t)possible &&
	    leaf->high >= leaf->low) {
		warn(out, term, "can never match: ");
		text_printf(out, "the CPUs are 0 to %d\n", possible - 1);
	}
	if (leaf->kind != NODE_STRING)
		return;
	if (term->field.kind == FIELD_POINTER && term->field.is_argument && !term->user) {
		warn(out, term, "can never match: it points to the user's memory, so write ");
		explain_span(out, term->name);
		text_printf(out, ".ustring\n");
	}
	pattern_classify(term, &pattern);
	if (is_task_name(term) && pattern.shape != PATTERN_GLOB &&
	    pattern.literal.length == FILTER_COMM_SIZE) {
		warn(out, term, pattern.inverted ? "always matches" : "can never match");
		text_printf(out, ": a task's name has at most %d bytes\n", FILTER_COMM_SIZE - 1);
	}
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

ssize_t perfsim_filter_warnings(const struct perfsim_filter *filter, char *buffer, size_t size)
{
	struct text out = text_start(buffer, size);
	bool explained = false;

	if (!filter)
		return refuse_null("the filter");
	for (int i = 0; i < filter->syntax.term_count; i++) {
		const struct filter_term *term = &filter->syntax.terms[i];
		const struct filter_node leaf = filter_lower(&filter->syntax, term);

		if (term->operand == OPERAND_NUMBER)
			warn_of_number(&out, term);
		if (term->operand == OPERAND_STRING)
			warn_of_string(&out, term);
		warn_of_unreal(&out, &leaf, filter->syntax.cpus);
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
	return (ssize_t)out.length;
}
