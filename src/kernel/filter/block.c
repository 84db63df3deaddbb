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
	uint64_t *truth;
	uint64_t first_truth; /* truth[0], one load nearer: all that six clauses need */
	struct bundle bundles[];
};

ALWAYS_INLINE uint32_t raise_bundles(const struct filter_block *block, const uint8_t *record,
				     bool only_words)
{
	lanes raised = { 0 };

	for (const struct bundle *b = block->bundles; b < block->bundles_end; b++) {
		const uint32_t value = filter_load(record + b->offset, only_words ? 4 : b->size);

		raised |= (lanes)((signed_lanes)((value & b->mask) - b->low) > b->span) & b->clause;
	}
	raised |= __builtin_shufflevector(raised, raised, 2, 3, 0, 1);
	raised |= __builtin_shufflevector(raised, raised, 1, 0, 3, 2);
	return raised[0];
}

ALWAYS_INLINE bool look_up(const struct filter_block *block, uint32_t clauses)
{
	return block->truth[clauses / 64] >> clauses % 64 & 1;
}

static bool test_few_words(const struct filter_step *step, const uint8_t *record,
			   size_t size UNUSED, const struct perfsim_filter_env *env UNUSED)
{
	return step->block->first_truth >> raise_bundles(step->block, record, true) & 1;
}

static bool test_words(const struct filter_step *step, const uint8_t *record, size_t size UNUSED,
		       const struct perfsim_filter_env *env UNUSED)
{
	return look_up(step->block, raise_bundles(step->block, record, true));
}

static bool test_mixed(const struct filter_step *step, const uint8_t *record, size_t size UNUSED,
		       const struct perfsim_filter_env *env UNUSED)
{
	const struct filter_block *block = step->block;
	uint32_t clauses = raise_bundles(block, record, false);

	for (const struct wide *w = block->wides; w < block->wides_end; w++) {
		const uint32_t outside =
			!filter_in_range(&w->range, filter_load(record + w->offset, 8));

		clauses |= w->clause & -outside;
	}
	return look_up(block, clauses);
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

int filter_bind_block(struct filter_step *step, struct filter_run run, struct filter_pool *pool)
{
	struct census census = { 0 };
	struct filter_block *block;
	uint32_t words;

	count(run, &census);
	words = round_up(1u << census.clauses, 64) / 64;
	block = pool_alloc(pool, sizeof(*block) + census.narrow * sizeof(*block->bundles));
	if (!block)
		return -ENOMEM;
	block->truth = pool_alloc(pool, words * sizeof(*block->truth));
	block->wides = pool_alloc(pool, census.wide * sizeof(*block->wides));
	if (!block->truth || !block->wides)
		return -ENOMEM;
	block->bundles_end = block->bundles;
	block->wides_end = block->wides;

	add_ranges(block, run, &(int){ 0 });
	for (uint32_t word = 0; word < words; word++)
		block->truth[word] = truth_of(run, word, &(int){ 0 });
	block->first_truth = block->truth[0];

	step->block = block;
	step->test = census.wide ? test_mixed : words > 1 ? test_words : test_few_words;
	for (const struct bundle *bundle = block->bundles; bundle < block->bundles_end; bundle++)
		if (bundle->size != sizeof(uint32_t))
			step->test = test_mixed;
	return 0;
}
