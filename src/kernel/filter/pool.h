/*
 * The blocks that make up one filter, which are freed together.
 */
#ifndef KERNEL_FILTER_POOL_H
#define KERNEL_FILTER_POOL_H

#include "sim/alloc.h"

/* The head of the list, and of each block. Its alignment is what vectors need. */
struct filter_pool {
	struct filter_pool *next;
} __attribute__((aligned(16)));

/* @size zeroed bytes, or NULL. */
static inline void *pool_alloc(struct filter_pool *pool, size_t size)
{
	struct filter_pool *block = sim_alloc(sizeof(*block) + size);

	if (!block)
		return NULL;
	block->next = pool->next;
	pool->next = block;
	return block + 1;
}

static inline void pool_free(struct filter_pool *pool)
{
	while (pool->next) {
		struct filter_pool *block = pool->next;

		pool->next = block->next;
		sim_free(block);
	}
}

#endif
