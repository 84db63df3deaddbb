/* Lab 5: a filter evaluator. The task is in lab5.md. */
#include "lab5.h"
#include "lab.h"

#include <string.h>

bool filter_match(const struct node *filter, const void *record)
{
	const char *place = (const char *)record + filter->field.offset;

	switch (filter->op) {
	case OP_AND:
		return filter_match(filter->left, record) && filter_match(filter->right, record);
	case OP_EQ:
		/* TODO: other sizes, signs, and strings. */
		return *(const uint32_t *)place == filter->number;
	default:
		return false; /* TODO: the other operators. */
	}
}
