/*
 * The optimiser's view of a filter: groups of "all" and "any", with negation pushed down into the
 * leaves and every comparison of numbers made a range. Linux has no counterpart.
 */
#ifndef KERNEL_FILTER_TREE_H
#define KERNEL_FILTER_TREE_H

#include "src/kernel/filter/filter.h"

/* The most clauses in a block, whose truth table has a row for each combination of them. */
#define BLOCK_MAX_CLAUSES 12

enum node_kind {
	NODE_RANGE,	/* a field is in a range */
	NODE_CPU_RANGE, /* the CPU of the hit is */
	NODE_IN_CPUS,	/* a field, or the CPU of the hit, is one of a list */
	NODE_CPUMASK,	/* a mask is, or meets, a list */
	NODE_STRING,
	NODE_FALSE,
	NODE_TRUE,
	NODE_ALL,
	NODE_ANY,
};

struct filter_node {
	enum node_kind kind;
	struct filter_node *sibling;

	/* A leaf: */
	const struct filter_term *term;
	bool negate;
	uint64_t mask, low, high; /* value & mask is from low up to high, perhaps by wrapping */

	/* A group: */
	struct filter_node *children;
	int clauses; /* if it fits in one block, the number that it takes; otherwise 0 */

	/* Where it is in the program, if it was not folded away: */
	bool placed;
	int pred_count;
	int first_pred;
	int next[2];
};

/* Siblings that one predicate tests: from @first up to, but not including, @end. */
struct filter_run {
	enum node_kind joined_by;
	const struct filter_node *first, *end;
};

static inline bool node_is_group(const struct filter_node *node)
{
	return node->kind == NODE_ALL || node->kind == NODE_ANY;
}

static inline bool node_is_constant(const struct filter_node *node)
{
	return node->kind == NODE_FALSE || node->kind == NODE_TRUE;
}

static inline struct filter_range node_range(const struct filter_node *leaf)
{
	return (struct filter_range){ leaf->mask, leaf->low, leaf->high - leaf->low };
}

/* lower.c */
struct filter_node filter_lower(const struct filter_syntax *syntax, const struct filter_term *term);
void filter_negate_leaf(struct filter_node *leaf);
/* The bits of a number that a comparison with @field sees: none if it cannot be compared. */
uint64_t filter_value_mask(const struct filter_field *field);

/* optimise.c: make the tree and the predicates of a filter that has been parsed. */
int filter_optimise(struct perfsim_filter *filter);

/* Each sets the test of @pred, and what it needs. In block.c, evaluate.c and strings.c. */
int filter_bind_block(struct filter_pred *pred, struct filter_run run, struct filter_pool *pool);
int filter_bind_leaf(struct filter_pred *pred, const struct filter_node *leaf,
		     struct perfsim_filter *filter);
int filter_bind_string(struct filter_pred *pred, const struct filter_term *term,
		       struct perfsim_filter *filter);
void filter_bind_entry(struct perfsim_filter *filter);

#endif
