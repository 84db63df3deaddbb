/*
 * Objects in the order of a 64-bit key, as a skip list. Linux: lib/rbtree.c.
 */
#include "sim/index.h"

/* Multiples of the golden ratio spread evenly, so tall nodes do too, and in every run alike. */
static uint32_t levels_of(const struct index_node *node)
{
	const uint64_t spread = (uint64_t)node->serial * 0x9e3779b97f4a7c15;

	return min_u64(1 + __builtin_clzll(spread | 1) / 2, INDEX_LEVELS);
}

static bool is_before(const struct index_node *a, const struct index_node *b)
{
	return a->key != b->key ? a->key < b->key : a->serial < b->serial;
}

/* On each level, the link that leads to @node, or would. */
static void find_links(struct index *index, const struct index_node *node,
		       struct index_node **links[INDEX_LEVELS])
{
	struct index_node **next = index->first;

	for (uint32_t level = index->levels; level--;) {
		while (next[level] && is_before(next[level], node))
			next = next[level]->next;
		links[level] = &next[level];
	}
}

static void add(struct index *index, struct index_node *node, uint64_t key, int64_t serial)
{
	struct index_node **links[INDEX_LEVELS];

	node->key = key;
	node->serial = serial;

	const uint32_t levels = levels_of(node);

	WRITE_ONCE(index->levels, max_u64(index->levels, levels));
	find_links(index, node, links);
	/* From the bottom up: a reader that finds the node on a level goes down from there. */
	for (uint32_t level = 0; level < levels; level++) {
		WRITE_ONCE(node->next[level], *links[level]);
		store_release(*links[level], node);
	}
	index->count++;
}

void index_add(struct index *index, struct index_node *node, uint64_t key)
{
	add(index, node, key, ++index->last_serial);
}

void index_add_ahead(struct index *index, struct index_node *node, uint64_t key)
{
	add(index, node, key, -++index->last_serial);
}

void index_remove(struct index *index, const struct index_node *node)
{
	struct index_node **links[INDEX_LEVELS];

	find_links(index, node, links);
	for (uint32_t level = min_u64(levels_of(node), index->levels); level--;)
		store_release(*links[level], node->next[level]);
	while (index->levels && !index->first[index->levels - 1])
		WRITE_ONCE(index->levels, index->levels - 1);
	index->count--;
}

struct index_node *index_from(const struct index *index, uint64_t key)
{
	struct index_node *const *next = index->first;
	struct index_node *node = NULL;

	/* Each load pairs with a store_release() above. */
	for (uint32_t level = READ_ONCE(index->levels); level--;)
		while ((node = load_acquire(next[level])) && node->key < key)
			next = node->next;
	return node;
}

/* FNV-1a, with the seed mixed in first. */
uint64_t index_hash(uint64_t seed, const void *bytes, size_t length)
{
	uint64_t hash = (seed ^ 0xcbf29ce484222325) * 0x100000001b3;

	for (const unsigned char *byte = bytes; length; length--)
		hash = (hash ^ *byte++) * 0x100000001b3;
	return hash;
}
