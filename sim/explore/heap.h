/*
 * The blocks of one run. A freed block is kept, unchanged, until the run ends: a stale reader then
 * finds what it expects and lives to be reported. Linux: KASAN's quarantine, and kmemleak.
 */
#ifndef SIM_EXPLORE_HEAP_H
#define SIM_EXPLORE_HEAP_H

#include "sim/compiler.h"

#include <perfsim/point.h>

struct run;

struct heap_block {
	char *start;
	size_t size;
	void (*undo)(void *start); /* see sim_if_abandoned() */
	bool freed;
	bool watched; /* it was freed by a body, and the members below are set */
	int freed_by;
	uint32_t freed_after; /* steps */
	uint64_t checksum;
};

struct heap {
	struct heap_block *blocks; /* oldest first; reports number them from 1 */
	size_t count, room;
	size_t freed_count;
};

/* The scheduler's hooks. */
bool heap_allocated(void *start, size_t size);
bool heap_freed(const void *start);
void heap_if_abandoned(void *start, void (*undo)(void *start));

/* The block that holds @address, or NULL. */
struct heap_block *heap_find(const struct heap *heap, const void *address);

static inline size_t heap_number(const struct heap *heap, const struct heap_block *block)
{
	return block - heap->blocks + 1;
}

/* Each fails the run: if @point's object is freed, if a freed block has changed, or on a leak. */
void heap_check_point(struct run *run, const struct perfsim_point *point);
void heap_check_writes(struct run *run);
void heap_check_leaks(struct run *run);

/* Give back what the blocks that are still live hold outside the heap, newest first. */
void heap_abandon(struct heap *heap);

/* Really free every block. The thread is no longer under the scheduler. */
void heap_empty(struct heap *heap);

#endif
