/*
 * The memory that the supervisor shares with one address space, where translated code runs.
 *
 *   slots   one for each thread that is in the cache, which GS points to
 *   table   from the low bits of an indirect branch's target to its gate
 *   hot     the blocks
 *   cold    their traps and constants
 *
 * The program can write only to the slots. It all lies below 2 GiB, so any address in it fits in
 * an instruction. A place in the cache is known by its offset.
 */
#ifndef RUN_TRANSLATE_CACHE_H
#define RUN_TRANSLATE_CACHE_H

#include "sim/index.h"
#include "src/run/tracee.h"
#include "src/run/translate/instruction.h"
#include "src/run/translate/rows.h"

#include <obstack.h>

enum {
	CACHE_SLOTS = 256,
	TABLE_ENTRIES = 1 << 16,
	HOT_SIZE = 48 << 20,
	COLD_SIZE = 16 << 20,
	LOG_ENTRIES = 1 << 15,
	LOG_COUNT_BITS = 6,
	SUM_SHIFT = 25,
	RECENT_PAGES = 1024,
};

struct slot {
	/*
	 * A sum holds two classes, the first above SUM_SHIFT, so that one addition counts both. The
	 * first sum starts below zero, and a block that brings it to zero has exceeded the budget.
	 */
	uint64_t instructions_conditionals, loads_stores, jumps;
	uint64_t borrowed, rax, r11; /* the program's registers, while we use them */

	/* The blocks entered: each is the place of its first op, above the count of its ops. */
	uint32_t log_bytes;
	uint32_t log[LOG_ENTRIES];
} __attribute__((aligned(PAGE_SIZE)));

enum {
	TABLE_AT = CACHE_SLOTS * sizeof(struct slot),
	HOT_AT = TABLE_AT + TABLE_ENTRIES * sizeof(uint32_t),
	COLD_AT = HOT_AT + HOT_SIZE,
	CACHE_SIZE = COLD_AT + COLD_SIZE,
};

struct section {
	uint32_t start, next, end;
	uint32_t touched; /* how far the program's page tables are known to reach */
	struct rows rows;
};

struct cache {
	uint8_t *memory;
	uint32_t base; /* its address in the program */
	struct section hot, cold;
	struct index pages; /* of the program, each with its blocks */
	struct page *recent_pages[RECENT_PAGES];
	struct obstack directory; /* the memory of those pages and blocks */

	bool classifies;	/* whether blocks count more than their first sum */
	bool logs;		/* whether blocks write to the log */
	struct perfsim_op *ops; /* of all blocks, if they do */
	size_t op_count;

	bool is_taken[CACHE_SLOTS], is_touched[CACHE_SLOTS];
};

/* Map a cache into @tracee, between call_borrow() and call_give_back(). Or NULL, with errno. */
struct cache *cache_create(struct tracee *tracee);
void cache_destroy(struct cache *cache);

/* Take away all code. No thread may be in the cache. */
void cache_empty(struct cache *cache);

/* Whether one more round of translation might not fit. */
bool cache_is_full(const struct cache *cache);

/* A slot that no thread is using, or NULL. */
struct slot *cache_take_slot(struct cache *cache);
void cache_return_slot(struct cache *cache, const struct slot *slot);

/* Whether a thread with @slot could take a page fault in the cache; and preventing that. */
bool cache_may_fault(const struct cache *cache, const struct slot *slot);
void cache_touch(struct cache *cache, const struct slot *slot, struct tracee *borrowed);

/* Find the @row for the program's @address. Returns false if that is not in the cache's code. */
bool cache_row_at(const struct cache *cache, uint64_t address, struct row *row);

static inline uint64_t cache_address_of(const struct cache *cache, const void *place)
{
	return cache->base + ((const uint8_t *)place - cache->memory);
}

static inline uint32_t *cache_table(const struct cache *cache)
{
	return (uint32_t *)(cache->memory + TABLE_AT);
}

#endif
