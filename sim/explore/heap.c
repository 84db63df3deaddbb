/*
 * The checkers for use after free and for leaks. Linux: KASAN's quarantine, and kmemleak.
 */
#include "sim/alloc.h"
#include "sim/explore/run.h"

#include <string.h>

enum {
	FIRST_ROOM = 64
};

/* The table outlasts the run, so it must not be one of the run's own blocks. */
static bool grow(struct heap *heap)
{
	const size_t room = heap->room ? 2 * heap->room : FIRST_ROOM;

	this_thread.scheduler = NULL;

	struct heap_block *blocks =
		sim_grow(heap->blocks, heap->room * sizeof(*blocks), room * sizeof(*blocks));

	this_thread.scheduler = &deterministic_scheduler;
	if (blocks) {
		heap->blocks = blocks;
		heap->room = room;
	}
	return blocks;
}

bool heap_allocated(void *start, size_t size)
{
	struct heap *heap = &this_actor->run->heap;

	if (heap->count == heap->room && !grow(heap))
		return false;
	heap->blocks[heap->count++] = (struct heap_block){ .start = start, .size = size ?: 1 };
	return true;
}

struct heap_block *heap_find(const struct heap *heap, const void *address)
{
	for (size_t i = heap->count; i-- > 0;)
		if ((uintptr_t)address - (uintptr_t)heap->blocks[i].start < heap->blocks[i].size)
			return &heap->blocks[i];
	return NULL;
}

/* Fletcher's two sums, over words: a change of value or of place shows, at a word a cycle. */
static uint64_t checksum(const struct heap_block *block)
{
	uint64_t sum = 0, sum_of_sums = 0, word;
	size_t at = 0;

	for (; at + sizeof(word) <= block->size; at += sizeof(word)) {
		memcpy(&word, block->start + at, sizeof(word));
		sum += word;
		sum_of_sums += sum;
	}
	word = 0;
	memcpy(&word, block->start + at, block->size - at);
	return hash_mix(hash_mix(hash_mix(0, sum), sum_of_sums), word);
}

static void fail_on(struct run *run, const struct heap_block *block, const char *subject,
		    const char *verb)
{
	const size_t number = heap_number(&run->heap, block);

	if (block->watched)
		run_fail(run, "use-after-free",
			 "%s %s block #%zu (%zu bytes), which CPU %d freed after step %u", subject,
			 verb, number, block->size, block->freed_by, block->freed_after);
	else
		run_fail(run, "use-after-free",
			 "%s %s block #%zu (%zu bytes), which was freed outside the bodies",
			 subject, verb, number, block->size);
}

bool heap_freed(const void *start)
{
	struct run *run = this_actor->run;
	struct heap_block *block = heap_find(&run->heap, start);

	if (!block)
		return false;
	if (block->freed) {
		fail_on(run, block, "a second call", "frees");
		return true;
	}
	block->freed = true;
	run->heap.freed_count++;
	if (run->racing) {
		block->watched = true;
		block->freed_by = perfsim_current_cpu();
		block->freed_after = run->step_count;
		store_release(run->is_checking, true);
		barrier();
		block->checksum = checksum(block);
		store_release(run->is_checking, false);
	}
	return true;
}

void heap_check_point(struct run *run, const struct perfsim_point *point)
{
	if (!point->object || !run->heap.freed_count)
		return;

	const struct heap_block *block = heap_find(&run->heap, point->object);

	if (block && block->freed)
		fail_on(run, block, point->name, "touches");
}

void heap_check_writes(struct run *run)
{
	for (size_t i = 0; i < run->heap.count; i++) {
		const struct heap_block *block = &run->heap.blocks[i];

		if (block->watched && block->checksum != checksum(block))
			fail_on(run, block, "something", "wrote to");
	}
}

void heap_check_leaks(struct run *run)
{
	const struct heap *heap = &run->heap;

	for (size_t i = 0; i < heap->count; i++)
		if (!heap->blocks[i].freed)
			run_fail(run, "leak", "block #%zu (%zu bytes) was never freed; %zu in all",
				 i + 1, heap->blocks[i].size, heap->count - heap->freed_count);
}

void heap_if_abandoned(void *start, void (*undo)(void *start))
{
	struct heap_block *block = heap_find(&this_actor->run->heap, start);

	if (block)
		block->undo = undo;
}

void heap_abandon(struct heap *heap)
{
	for (size_t i = heap->count; i-- > 0;) {
		struct heap_block *block = &heap->blocks[i];

		if (block->undo && !block->freed)
			block->undo(block->start);
		block->undo = NULL;
	}
}

void heap_empty(struct heap *heap)
{
	while (heap->count)
		sim_free(heap->blocks[--heap->count].start);
	heap->freed_count = 0;
}
