/*
 * Turns the postfix logic into a short branch program. Terms have no side effects, so they can be
 * folded, reordered and tested in blocks. Linux: the later passes of predicate_parse().
 *
 * A parent is always before its children in the array of nodes. Each pass is therefore one loop,
 * forwards or backwards, and no nesting can overflow the stack.
 */
#include "src/kernel/filter/tree.h"

struct tree {
	struct filter_node *nodes; /* the root is the first */
	int count;
};

static struct filter_node *add_child(struct tree *tree, struct filter_node *parent,
				     struct filter_node child)
{
	child.sibling = parent->children;
	tree->nodes[tree->count] = child;
	return parent->children = &tree->nodes[tree->count++];
}

/* Postfix, read backwards, gives each operator before its operands. */
static int build(struct tree *tree, const struct filter_syntax *syntax)
{
	struct hole {
		struct filter_node *parent;
		bool negate;
	} *holes = sim_alloc_array(syntax->term_count, sizeof(*holes));
	const struct filter_term *term = syntax->terms + syntax->term_count;
	int open = 0;

	if (!holes)
		return -ENOMEM;
	tree->nodes[tree->count++].kind = NODE_ALL;
	holes[open++].parent = tree->nodes;

	for (int i = syntax->postfix_length; i--;) {
		const enum filter_logic logic = syntax->postfix[i];
		struct hole *hole = &holes[open - 1];

		if (logic == LOGIC_NOT) {
			hole->negate = !hole->negate;
		} else if (logic == LOGIC_TERM) {
			struct filter_node leaf = filter_lower(syntax, --term);

			if (hole->negate)
				filter_negate_leaf(&leaf);
			add_child(tree, hole->parent, leaf);
			open--;
		} else {
			const struct filter_node group = {
				.kind = (logic == LOGIC_AND) != hole->negate ? NODE_ALL : NODE_ANY
			};

			if (group.kind != hole->parent->kind)
				hole->parent = add_child(tree, hole->parent, group);
			holes[open++] = *hole;
		}
	}
	sim_free(holes);
	return 0;
}

static void replace(struct filter_node *node, struct filter_node by)
{
	by.sibling = node->sibling;
	*node = by;
}

/* Whether two ranges alone settle a group, as in "a == 1 && a == 2" or "a != 1 || a != 2". */
static bool settle(enum node_kind group, struct filter_node a, struct filter_node b)
{
	if (group == NODE_ANY) {
		filter_negate_leaf(&a);
		filter_negate_leaf(&b);
	}
	/* Two arcs of a circle meet only if one holds the start of the other. */
	return b.low - a.low > a.high - a.low && a.low - b.low > b.high - b.low;
}

static bool test_same_bits(const struct filter_node *a, const struct filter_node *b)
{
	return a->kind <= NODE_CPU_RANGE && a->kind == b->kind && a->mask == b->mask &&
	       a->term->field.offset == b->term->field.offset &&
	       a->term->field.size == b->term->field.size;
}

static bool is_settled(const struct filter_node *group, enum node_kind decisive)
{
	for (const struct filter_node *a = group->children; a; a = a->sibling) {
		if (a->kind == decisive)
			return true;
		for (const struct filter_node *b = a->sibling; b; b = b->sibling)
			if (test_same_bits(a, b) && settle(group->kind, *a, *b))
				return true;
	}
	return false;
}

/* Cheapest first: ranges, then groups that fit in a block, then the rest as it was written. */
enum cost {
	COST_RANGE,
	COST_BLOCK,
	COST_STEPS,
	COSTS
};

static enum cost cost_of(const struct filter_node *node)
{
	if (node->kind == NODE_RANGE)
		return COST_RANGE;
	return node->clauses ? COST_BLOCK : COST_STEPS;
}

/* Sorts by cost, and leaves out constants. */
static void sort_children(struct filter_node *group)
{
	struct filter_node *lists[COSTS] = { 0 }, **tails[COSTS], *rest = NULL;

	for (int cost = 0; cost < COSTS; cost++)
		tails[cost] = &lists[cost];
	for (struct filter_node *child = group->children; child; child = child->sibling) {
		if (!node_is_constant(child)) {
			*tails[cost_of(child)] = child;
			tails[cost_of(child)] = &child->sibling;
		}
	}
	for (int cost = COSTS; cost--;) {
		*tails[cost] = rest;
		rest = lists[cost];
	}
	group->children = rest;
}

/* The siblings from @first that go together: as many as fit in a block, or else just that one. */
static struct filter_node *run_end(struct filter_node *first, int *clauses)
{
	struct filter_node *node = first;

	/* The ranges of a group share one clause. */
	*clauses = first->kind == NODE_RANGE;
	while (node && cost_of(node) != COST_STEPS &&
	       *clauses + node->clauses <= BLOCK_MAX_CLAUSES) {
		*clauses += node->clauses;
		node = node->sibling;
	}
	return node == first ? first->sibling : node;
}

static bool has_preds_inside(const struct filter_node *node)
{
	return node_is_group(node) && !node->clauses;
}

static int preds_of_run(const struct filter_node *first)
{
	return has_preds_inside(first) ? first->pred_count : 1;
}

/* Its children have been simplified already. */
static void simplify(struct filter_node *group)
{
	const enum node_kind decisive = group->kind == NODE_ALL ? NODE_FALSE : NODE_TRUE;
	const enum node_kind neutral = group->kind == NODE_ALL ? NODE_TRUE : NODE_FALSE;
	int clauses = 0;

	if (is_settled(group, decisive)) {
		replace(group, (struct filter_node){ .kind = decisive });
		return;
	}
	sort_children(group);
	if (!group->children) {
		replace(group, (struct filter_node){ .kind = neutral });
	} else if (!group->children->sibling) {
		replace(group, *group->children);
	} else {
		for (struct filter_node *run = group->children; run; run = run_end(run, &clauses))
			group->pred_count += preds_of_run(run);
		if (group->pred_count == 1)
			group->clauses = clauses;
	}
}

/* Give the run that starts at @first its place in the program. */
static int place(struct perfsim_filter *filter, struct filter_node *first, struct filter_run run,
		 int index, const int next[2])
{
	struct filter_pred *pred = &filter->preds[index];

	if (has_preds_inside(first)) {
		first->placed = true;
		first->first_pred = index;
		memcpy(first->next, next, sizeof(first->next));
		return 0;
	}
	filter->runs[index] = run;
	pred->next[false] = next[false];
	pred->next[true] = next[true];
	if (node_is_group(first) || first->sibling != run.end)
		return filter_bind_block(pred, run, &filter->pool);
	return filter_bind_leaf(pred, first, filter);
}

static int place_children(struct perfsim_filter *filter, const struct filter_node *group)
{
	int index = group->first_pred, error = 0, clauses;

	for (struct filter_node *first = group->children, *end; first && !error; first = end) {
		const int after = index + preds_of_run(first);
		int next[2] = { group->next[false], group->next[true] };

		end = run_end(first, &clauses);
		if (end)
			next[group->kind == NODE_ALL] = after;
		error = place(filter, first, (struct filter_run){ group->kind, first, end }, index,
			      next);
		index = after;
	}
	return error;
}

int filter_optimise(struct perfsim_filter *filter)
{
	struct filter_pool *pool = &filter->pool;
	struct filter_node *root = pool_alloc(pool, 2 * sizeof(*root) * filter->syntax.term_count);
	struct tree tree = { .nodes = root };
	int error;

	if (!root || build(&tree, &filter->syntax))
		return -ENOMEM;
	for (int i = tree.count; i--;)
		if (node_is_group(&tree.nodes[i]))
			simplify(&tree.nodes[i]);

	filter->pred_count = preds_of_run(root);
	filter->preds = pool_alloc(pool, filter->pred_count * sizeof(*filter->preds));
	filter->runs = pool_alloc(pool, filter->pred_count * sizeof(*filter->runs));
	if (!filter->preds || !filter->runs)
		return -ENOMEM;

	error = place(filter, root, (struct filter_run){ NODE_ALL, root, NULL }, 0,
		      (const int[]){ PRED_REJECT, PRED_ACCEPT });
	for (int i = 0; i < tree.count && !error; i++)
		if (tree.nodes[i].placed)
			error = place_children(filter, &tree.nodes[i]);
	if (!error)
		filter_bind_entry(filter);
	return error;
}
