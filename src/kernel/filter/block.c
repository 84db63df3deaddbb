/*
 * A block tests many ranges with no branch that depends on the record, where Linux takes one for
 * each term and mispredicts it on varied data.
 *
 * The ranges of one group make a clause, which is one bit: whether any of them decides the group,
 * by failing an "all" or passing an "any". The bits then index the block's truth table.
 */
#include "src/kernel/filter/tree.h"

#define LANES 4
#define SIGN 0x80000000u

/* The compiler's own vectors, so there is one form of this for every architecture. */
typedef uint32_t lanes __attribute__((vector_size(LANES * sizeof(uint32_t))));
typedef int32_t signed_lanes __attribute__((vector_size(sizeof(lanes))));

/* Up to four ranges on one field of at most 32 bits. A value outside one raises its clause. */
struct bundle {
	lanes mask, low; /* low and span have SIGN flipped, as SSE2 compares only signed numbers */
	signed_lanes span;
	lanes clause;
	uint32_t offset, size;
	uint32_t used;
};

/* The same for one range on a 64-bit field. */
struct wide {
	struct filter_range range;
	uint32_t offset;
	uint32_t clause;
};

struct filter_block {
	struct bundle *bundles_end;
	struct wide *wides, *wides_end;
	bool *truth;
	struct bundle bundles[];
};

ALWAYS_INLINE lanes raise_bundle(const struct bundle *bundle, const uint8_t *record, uint32_t size)
{
	const uint32_t value = filter_load(record + bundle->offset, size);

	return (lanes)((signed_lanes)((value & bundle->mask) - bundle->low) > bundle->span) &
	       bundle->clause;
}

ALWAYS_INLINE uint32_t merge_lanes(lanes raised)
{
	raised |= __builtin_shufflevector(raised, raised, 2, 3, 0, 1);
	raised |= __builtin_shufflevector(raised, raised, 1, 0, 3, 2);
	return raised[0];
}

ALWAYS_INLINE bool test_words(const struct filter_block *block, const uint8_t *record, int count)
{
	lanes raised = { 0 };

#pragma GCC unroll 8
	for (int i = 0; i < count; i++)
		raised |= raise_bundle(&block->bundles[i], record, sizeof(uint32_t));
	return block->truth[merge_lanes(raised)];
}

/* A small block of 32-bit fields, which is the usual kind, gets a test with no loop. */
#define BUNDLE_COUNTS(X) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8)
#define DEFINE_TEST(count)                                                                       \
	static int test_##count##_bundles(const struct filter_pred *pred, const uint8_t *record, \
					  size_t size UNUSED,                                    \
					  const struct perfsim_filter_env *env UNUSED)           \
	{                                                                                        \
		return test_words(pred->block, record, count);                                   \
	}
BUNDLE_COUNTS(DEFINE_TEST)

#define LIST_TEST(count) test_##count##_bundles,
static filter_test_fn *const word_tests[] = { BUNDLE_COUNTS(LIST_TEST) };

static int test_any_block(const struct filter_pred *pred, const uint8_t *record, size_t size UNUSED,
			  const struct perfsim_filter_env *env UNUSED)
{
	const struct filter_block *block = pred->block;
	lanes raised = { 0 };

	for (const struct bundle *b = block->bundles; b < block->bundles_end; b++)
		raised |= raise_bundle(b, record, b->size);

	uint32_t clauses = merge_lanes(raised);

	for (const struct wide *w = block->wides; w < block->wides_end; w++) {
		const uint32_t outside =
			!filter_in_range(&w->range, filter_load(record + w->offset, 8));

		clauses |= w->clause & -outside;
	}
	return block->truth[clauses];
}

/* The walks below recurse, but each level of a block adds a clause, so only that deep. */
static struct filter_run inside(const struct filter_node *group)
{
	return (struct filter_run){ group->kind, group->children, NULL };
}

/* Ranges are sorted first, so a run has a clause of its own if it starts with one. */
static bool has_clause(struct filter_run run)
{
	return run.first->kind == NODE_RANGE;
}

struct census {
	int narrow, wide, clauses;
};

static void count(struct filter_run run, struct census *census)
{
	census->clauses += has_clause(run);
	for (const struct filter_node *node = run.first; node != run.end; node = node->sibling) {
		if (node_is_group(node))
			count(inside(node), census);
		else if (node->term->field.size == sizeof(uint64_t))
			census->wide++;
		else
			census->narrow++;
	}
}

static void add_range(struct filter_block *block, const struct filter_node *leaf, uint32_t clause)
{
	const struct filter_field *field = &leaf->term->field;
	const struct filter_range range = node_range(leaf);
	struct bundle *bundle = block->bundles;

	if (field->size == sizeof(uint64_t)) {
		*block->wides_end++ = (struct wide){ range, field->offset, clause };
		return;
	}
	while (bundle < block->bundles_end &&
	       (bundle->offset != field->offset || bundle->size != field->size ||
		bundle->used == LANES))
		bundle++;
	if (bundle == block->bundles_end)
		block->bundles_end++;
	bundle->offset = field->offset;
	bundle->size = field->size;
	bundle->mask[bundle->used] = range.mask;
	bundle->low[bundle->used] = range.low ^ SIGN;
	bundle->span[bundle->used] = (int32_t)(range.span ^ SIGN);
	bundle->clause[bundle->used++] = clause;
}

static void add_ranges(struct filter_block *block, struct filter_run run, int *clauses)
{
	const uint32_t clause = has_clause(run) ? 1u << (*clauses)++ : 0;

	for (const struct filter_node *node = run.first; node != run.end; node = node->sibling) {
		struct filter_node leaf = *node;

		if (node_is_group(node)) {
			add_ranges(block, inside(node), clauses);
			continue;
		}
		if (run.joined_by == NODE_ANY)
			filter_negate_leaf(&leaf);
		add_range(block, &leaf, clause);
	}
}

/* In which of the 64 rows of one @word of the table @clause is raised. */
static uint64_t rows_with(int clause, uint32_t word)
{
	if (clause >= 6)
		return word >> (clause - 6) & 1 ? UINT64_MAX : 0;
	/* 0xaaaa..., 0xcccc..., 0xf0f0... */
	return ~(UINT64_MAX / ((UINT64_C(1) << (1 << clause)) + 1));
}

static uint64_t truth_of(struct filter_run run, uint32_t word, int *clauses)
{
	const uint64_t flip = run.joined_by == NODE_ALL ? UINT64_MAX : 0;
	uint64_t decided = has_clause(run) ? rows_with((*clauses)++, word) : 0;

	for (const struct filter_node *node = run.first; node != run.end; node = node->sibling)
		if (node_is_group(node))
			decided |= truth_of(inside(node), word, clauses) ^ flip;
	return decided ^ flip;
}

static filter_test_fn *choose_test(const struct filter_block *block)
{
	const size_t bundles = block->bundles_end - block->bundles;

	for (size_t i = 0; i < bundles; i++)
		if (block->bundles[i].size != sizeof(uint32_t))
			return test_any_block;
	if (block->wides_end != block->wides || !bundles || bundles > ARRAY_SIZE(word_tests))
		return test_any_block;
	return word_tests[bundles - 1];
}

int filter_bind_block(struct filter_pred *pred, struct filter_run run, struct filter_pool *pool)
{
	struct census census = { 0 };
	struct filter_block *block;
	uint32_t words;

	count(run, &census);
	words = round_up(1u << census.clauses, 64) / 64;
	block = pool_alloc(pool, sizeof(*block) + census.narrow * sizeof(*block->bundles));
	if (!block)
		return -ENOMEM;
	block->truth = pool_alloc(pool, words * 64 * sizeof(*block->truth));
	block->wides = pool_alloc(pool, census.wide * sizeof(*block->wides));
	if (!block->truth || !block->wides)
		return -ENOMEM;
	block->bundles_end = block->bundles;
	block->wides_end = block->wides;

	add_ranges(block, run, &(int){ 0 });
	for (uint32_t word = 0; word < words; word++) {
		const uint64_t rows = truth_of(run, word, &(int){ 0 });

		for (int row = 0; row < 64; row++)
			block->truth[word * 64 + row] = rows >> row & 1;
	}

	pred->block = block;
	pred->test = choose_test(block);
	return 0;
}
