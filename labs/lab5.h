/* Lab 5: what you write. The check uses its own copy of this file. */
#ifndef LAB5_H
#define LAB5_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct field {
	size_t offset, size; /* in the record, in bytes */
	bool is_signed;
	bool is_string;
};

enum op {
	/* These have children. */
	OP_AND,
	OP_OR,
	OP_NOT,
	/* For numbers and strings. */
	OP_EQ,
	OP_NE,
	/* For numbers. */
	OP_LT,
	OP_LE,
	OP_GT,
	OP_GE,
	OP_BITS, /* & */
	/* For strings. */
	OP_GLOB, /* ~ */
};

struct node {
	enum op op;
	const struct node *left, *right; /* OP_NOT has only the left */
	struct field field;
	/* The field can hold it. For a signed field, it is an int64_t that was cast. */
	uint64_t number;
	const char *text; /* for a string field; it ends in a NUL */
};

bool filter_match(const struct node *filter, const void *record);

#endif
