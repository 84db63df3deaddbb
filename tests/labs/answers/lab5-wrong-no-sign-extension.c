/*
 * Forgets that a narrow field can be negative.
 * Expect: The field is signed
 */
#include "lab.h"
#include "lab5.h"

#include <string.h>

static bool glob(const char *pattern, const char *string)
{
	if (*pattern == '*')
		return glob(pattern + 1, string) || (*string && glob(pattern, string + 1));
	if (!*pattern || !*string)
		return *pattern == *string;
	return (*pattern == '?' || *pattern == *string) && glob(pattern + 1, string + 1);
}

static bool test_string(const struct node *node, const char *place)
{
	char string[17];

	memcpy(string, place, node->field.size);
	string[node->field.size] = '\0';
	if (node->op == OP_GLOB)
		return glob(node->text, string);
	return (strcmp(string, node->text) == 0) == (node->op == OP_EQ);
}

static bool test_number(const struct node *node, const char *place)
{
	uint64_t value = 0;

	memcpy(&value, place, node->field.size);

	const bool equal = value == node->number;
	const bool less = node->field.is_signed ? (int64_t)value < (int64_t)node->number
						: value < node->number;

	if (node->op == OP_BITS)
		return value & node->number;
	if (equal)
		return node->op == OP_EQ || node->op == OP_LE || node->op == OP_GE;
	if (less)
		return node->op == OP_NE || node->op == OP_LT || node->op == OP_LE;
	return node->op == OP_NE || node->op == OP_GT || node->op == OP_GE;
}

bool filter_match(const struct node *filter, const void *record)
{
	const char *place = (const char *)record + filter->field.offset;

	if (filter->op == OP_AND)
		return filter_match(filter->left, record) && filter_match(filter->right, record);
	if (filter->op == OP_OR)
		return filter_match(filter->left, record) || filter_match(filter->right, record);
	if (filter->op == OP_NOT)
		return !filter_match(filter->left, record);
	return filter->field.is_string ? test_string(filter, place) : test_number(filter, place);
}
