/*
 * Evaluates every term by the rules as docs/filters.md gives them, and the logic on a stack, as
 * Linux did in 2009. It shares only the parser with the real evaluator, and ignores speed.
 */
#include "tests/filter/reference.h"

#include "sim/memory.h"
#include "src/kernel/filter/filter.h"

static const struct perfsim_field odd_fields[] = {
	{ "char[8]", "eight", 48, 8, 8, false },
	{ "char[1]", "one", 48, 1, 1, false },
	{ "char[15]", "fifteen", 49, 15, 15, false },
	{ "char[40]", "forty", 48, 40, 40, false },
	{ "char[4]", "last", 108, 4, 4, false },
	{ "char[]", "rest", 112, 0, 0, false },
	{ "char *", "short_ptr", 40, 4, 0, false },
	{ "int", "unaligned", 65, 4, 0, true },
	{ "u32", "whole", 64, 4, 0, false },
	{ "int", "same", 64, 4, 0, true },
	{ "u16", "half", 64, 2, 0, false },
	{ "long", "cpu", 24, 8, 0, true },
	{ "u128", "huge", 8, 16, 0, false },
	{ "__data_loc cpumask_t", "mask", 84, 4, 0, false },
};

const struct perfsim_format odd_format = { "probe", "odd", odd_fields, ARRAY_SIZE(odd_fields),
					   NULL };

struct hit {
	const uint8_t *record;
	size_t size;
	const struct perfsim_filter_env *env;
	int cpus;
};

static uint8_t byte_at(const struct hit *hit, size_t offset)
{
	return offset < hit->size ? hit->record[offset] : 0;
}

static uint64_t raw_value(const struct filter_field *field, const struct hit *hit)
{
	uint64_t value = 0;

	if (field->kind == FIELD_CPU)
		return hit->env->cpu;
	for (uint32_t i = field->size; i--;)
		value = value << 8 | byte_at(hit, field->offset + i);
	return value;
}

static bool is_scalar(const struct filter_field *field)
{
	return field->kind == FIELD_CPU || field->size == 1 || field->size == 2 ||
	       field->size == 4 || field->size == 8;
}

static __int128 as_field_type(const struct filter_field *field, uint64_t value)
{
	const __int128 modulus = (__int128)1 << (field->kind == FIELD_CPU ? 32 : 8 * field->size);
	const __int128 cut = value % modulus;

	return field->is_signed && cut >= modulus / 2 ? cut - modulus : cut;
}

static bool compare(const struct filter_field *field, enum filter_op op, uint64_t number,
		    const struct hit *hit)
{
	if (!is_scalar(field))
		return false;

	const __int128 a = as_field_type(field, raw_value(field, hit));
	const __int128 b = as_field_type(field, number);
	const bool answers[] = {
		[OP_EQ] = a == b,
		[OP_NE] = a != b,
		[OP_LT] = a<b, [OP_LE] = a <= b, [OP_GT] = a> b,
		[OP_GE] = a >= b,
		[OP_AND] = (a & b) && field->kind != FIELD_CPU,
	};

	return answers[op];
}

static bool compare_cpus(const struct filter_term *term, const struct hit *hit)
{
	const uint32_t value = raw_value(&term->field, hit);
	bool equal = true, meet = false, listed = false;
	int count = 0, last = 0;

	for (int cpu = 0; cpu < hit->cpus; cpu++) {
		const bool wanted = filter_has_cpu(term->cpus, cpu);
		const bool held = byte_at(hit, (value & 0xffff) + cpu / 8) >> cpu % 8 & 1;

		equal &= held == wanted;
		meet |= held && wanted;
		listed |= wanted && value == (uint32_t)cpu;
		count += wanted;
		last = wanted ? cpu : last;
	}
	if (term->field.kind == FIELD_CPUMASK)
		return term->op == OP_AND ? meet : equal == (term->op == OP_EQ);
	if (count == 1)
		return compare(&term->field, term->op == OP_NE ? OP_NE : OP_EQ, last, hit);
	return is_scalar(&term->field) && (term->op == OP_AND ? listed : term->op == OP_NE);
}

/* Whether the item at *@pattern, which is not a star, takes @byte. Moves past it. */
static bool item_takes(const uint8_t **pattern, uint8_t byte)
{
	const uint8_t *at = *pattern, first = *at++;

	if (first == '[') {
		const bool complement = *at == '!';
		const uint8_t *member = at + complement;
		bool found = false;

		while (*member) {
			const bool range = member[1] == '-' && member[2] && member[2] != ']';

			found |= member[0] <= byte && byte <= member[range ? 2 : 0];
			member += range ? 3 : 1;
			if (*member == ']') {
				*pattern = member + 1;
				return found != complement;
			}
		}
	}
	*pattern = at + (first == '\\');
	return first == '?' || byte == (first == '\\' ? *at : first);
}

/* reached[n]: the pattern so far can take exactly n bytes. */
static bool glob(const uint8_t *pattern, const uint8_t *text, size_t length)
{
	bool reached[length + 1];

	memset(reached, 0, sizeof(reached));
	reached[0] = true;
	while (*pattern && strcmp((const char *)pattern, "\\") != 0) {
		if (*pattern == '*') {
			for (size_t n = 0; n < length; n++)
				reached[n + 1] |= reached[n];
			pattern++;
			continue;
		}
		for (size_t n = length; n--;)
			reached[n + 1] =
				reached[n] && item_takes(&(const uint8_t *){ pattern }, text[n]);
		reached[0] = false;
		item_takes(&pattern, 0);
	}
	return reached[length];
}

static bool match_bytes(const struct filter_term *term, const char *bytes, size_t size)
{
	const size_t length = strnlen(bytes, size);
	char copy[FILTER_MAX_STRING + 1] = { 0 };
	const char *pattern = memcpy(copy, term->value.start, term->value.length);
	const bool inverted = term->op == OP_NE || (term->op == OP_GLOB && *pattern == '!');
	size_t seen = length;

	pattern += inverted && term->op == OP_GLOB;
	if (term->op != OP_GLOB || filter_is_digit(*pattern))
		return (strlen(pattern) == length && !memcmp(pattern, bytes, length)) != inverted;

	if (*pattern == '*') {
		const char *after_text = pattern + 1 + strcspn(pattern + 1, "*?[\\");

		if (!strcmp(after_text, "*"))
			seen = size;
		if (!*after_text && term->field.is_dynamic)
			seen = size ? size - 1 : 0;
	}
	return glob((const uint8_t *)pattern, (const uint8_t *)bytes, seen) != inverted;
}

static bool compare_string(const struct filter_term *term, const struct hit *hit)
{
	const struct filter_field *field = &term->field;
	const uint64_t value = raw_value(field, hit);
	const char *record = (const char *)hit->record;
	size_t start = field->offset, size = field->size;
	char text[FILTER_POINTER_BYTES];

	if (field->kind == FIELD_COMM)
		return match_bytes(term, hit->env->comm, FILTER_COMM_SIZE);
	if (field->kind == FIELD_POINTER) {
		for (size = 0; size < sizeof(text) && (!size || text[size - 1]); size++)
			if (memory_read(hit->env->memory,
					term->user ? PERFSIM_SPACE_USER : PERFSIM_SPACE_KERNEL,
					value + size, &text[size], 1))
				return false;
		return match_bytes(term, text, size - 1);
	}
	if (field->is_dynamic) {
		start = (value & 0xffff) + (field->kind == FIELD_REL_LOC ? start + 4 : 0);
		size = value >> 16;
	} else if (!size) {
		size = strnlen(record + start, hit->size - start);
	}
	if (start > hit->size)
		return match_bytes(term, "", 0);
	return match_bytes(term, record + start, min_u64(size, hit->size - start));
}

static bool evaluate(const struct filter_term *term, const struct hit *hit)
{
	const uint64_t value = raw_value(&term->field, hit);

	switch (term->operand) {
	case OPERAND_NUMBER:
		return compare(&term->field, term->op, term->number, hit);
	case OPERAND_CPUS:
		return compare_cpus(term, hit);
	case OPERAND_STRING:
		return compare_string(term, hit);
	default:
		return (value >= term->number && value - term->number < term->function_size) ==
		       (term->op == OP_EQ);
	}
}

bool reference_match(const struct perfsim_filter *filter, const uint8_t *record, size_t size,
		     const struct perfsim_filter_env *env)
{
	const struct filter_syntax *syntax = &filter->syntax;
	const struct hit hit = { record, size, env, syntax->cpus };
	const struct filter_term *term = syntax->terms;
	bool stack[PERFSIM_MAX_FILTER_LENGTH / 4] = { 0 }, *top = stack;

	for (int i = 0; i < syntax->postfix_length; i++) {
		if (syntax->postfix[i] == LOGIC_TERM) {
			*++top = evaluate(term++, &hit);
		} else if (syntax->postfix[i] == LOGIC_NOT) {
			*top = !*top;
		} else {
			top--;
			*top = syntax->postfix[i] == LOGIC_AND ? top[0] && top[1]
							       : top[0] || top[1];
		}
	}
	return *top;
}
