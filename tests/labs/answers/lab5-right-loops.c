/*
 * Has no recursion: it keeps its own stack, and follows every way of matching a pattern at once.
 */
#include "lab.h"
#include "lab5.h"

#include <string.h>

/* Bit n of @reached says that the pattern so far can match the first n characters. */
static bool matches(const char *pattern, bool has_wildcards, const char *string, size_t length)
{
	uint32_t reached = 1;

	for (; *pattern; pattern++) {
		uint32_t fits = 0;

		if (has_wildcards && *pattern == '*') {
			reached |= -reached;
			continue;
		}
		for (size_t i = 0; i < length; i++)
			if (string[i] == *pattern || (has_wildcards && *pattern == '?'))
				fits |= 1U << i;
		reached = (reached & fits) << 1;
	}
	return reached >> length & 1;
}

static __int128 load(const void *place, struct field field)
{
	switch (field.size) {
	case 1:
		return field.is_signed ? *(const int8_t *)place : *(const uint8_t *)place;
	case 2:
		return field.is_signed ? *(const int16_t *)place : *(const uint16_t *)place;
	case 4:
		return field.is_signed ? (int64_t)(*(const int32_t *)place)
				       : *(const uint32_t *)place;
	default:
		return field.is_signed ? (__int128)*(const int64_t *)place
				       : *(const uint64_t *)place;
	}
}

static bool test(const struct node *node, const char *record)
{
	const char *place = record + node->field.offset;

	if (node->field.is_string)
		return matches(node->text, node->op == OP_GLOB, place,
			       strnlen(place, node->field.size)) != (node->op == OP_NE);

	const __int128 a = load(place, node->field);
	const __int128 b = node->field.is_signed ? (__int128)(int64_t)node->number : node->number;
	const bool results[] = { [OP_EQ] = a == b,
				 [OP_NE] = a != b,
				 [OP_LT] = a<b, [OP_LE] = a <= b, [OP_GT] = a> b,
				 [OP_GE] = a >= b,
				 [OP_BITS] = a & b };

	return results[node->op];
}

bool filter_match(const struct node *filter, const void *record)
{
	const struct node *above[32];
	int depth = 0;

	for (;;) {
		for (; filter->op <= OP_NOT; filter = filter->left)
			above[depth++] = filter;

		bool result = test(filter, record);

		/* Climb until a node needs its right side, whose result is then the node's. */
		for (filter = NULL; !filter;) {
			if (!depth)
				return result;

			const struct node *parent = above[--depth];

			if (parent->op == OP_NOT)
				result = !result;
			else if (result == (parent->op == OP_AND))
				filter = parent->right;
		}
	}
}
