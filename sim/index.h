/*
 * Objects in the order of a 64-bit key: the one container for finding an object among many. It is
 * a skip list whose nodes lie in the objects, so no change allocates, or can fail.
 * Linux: its rbtrees, IDRs and hash tables, and the latch tree for readers in an NMI.
 *
 * The caller keeps writers apart. Readers need no lock, in any context: they see a node that is
 * being added or removed, or they do not, and they see all the others. A removed node still leads
 * on, so it must outlast such readers.
 *
 * Each operation takes time in the logarithm of the count. To find an object by name, add it under
 * index_hash() of the name, and compare the names of those that have the key.
 */
#ifndef SIM_INDEX_H
#define SIM_INDEX_H

#include "sim/compiler.h"

#define INDEX_LEVELS 10 /* each has a quarter of the nodes of the one below */

struct index_node {
	uint64_t key;
	int64_t serial; /* orders equal keys, and decides how many levels the node is on */
	struct index_node *next[INDEX_LEVELS];
};

/* All zero is empty. */
struct index {
	uint32_t count;
	uint32_t levels; /* that have a node */
	int64_t last_serial;
	struct index_node *first[INDEX_LEVELS];
};

/* Add @node after any others with @key, or ahead of them. */
void index_add(struct index *index, struct index_node *node, uint64_t key);
void index_add_ahead(struct index *index, struct index_node *node, uint64_t key);

void index_remove(struct index *index, const struct index_node *node);

/* The first node whose key is at least @key, or NULL. */
struct index_node *index_from(const struct index *index, uint64_t key);

/* A key for the @length bytes at @bytes. Start with a @seed of 0, or go on from another key. */
uint64_t index_hash(uint64_t seed, const void *bytes, size_t length);

static inline struct index_node *index_first(const struct index *index)
{
	return load_acquire(index->first[0]);
}

static inline struct index_node *index_next(const struct index_node *node)
{
	return load_acquire(node->next[0]);
}

static inline struct index_node *index_if_key(struct index_node *node, uint64_t key)
{
	return node && node->key == key ? node : NULL;
}

/* The first node with @key, or NULL. */
static inline struct index_node *index_find(const struct index *index, uint64_t key)
{
	return index_if_key(index_from(index, key), key);
}

static inline void *index_object(const struct index_node *node, size_t offset)
{
	return node ? (char *)node - offset : NULL;
}

/* The @type whose @member is @node. NULL stays NULL. */
#define index_entry(node, type, member) ((type *)index_object(node, offsetof(type, member)))

/* NOLINTBEGIN(bugprone-macro-parentheses): @each is declared here */
#define index_for_each(each, index, type, member)                              \
	for (type *each = index_entry(index_first(index), type, member); each; \
	     each = index_entry(index_next(&each->member), type, member))

/* The body may free @each. */
#define index_for_each_safe(each, index, type, member)                                           \
	for (type *each = index_entry(index_first(index), type, member), *each##_next;           \
	     each && (each##_next = index_entry(index_next(&each->member), type, member), true); \
	     each = each##_next)

#define index_for_each_with(each, index, wanted, type, member)                                   \
	for (type *each = index_entry(index_find(index, wanted), type, member); each;            \
	     each = index_entry(index_if_key(index_next(&each->member), each->member.key), type, \
				member))
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
