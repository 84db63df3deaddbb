/*
 * Making the cache, and keeping the books of its parts.
 */
#include "src/run/translate/cache.h"
#include "src/run/calls.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define CACHE_NAME "perfsim-cache"

enum {
	/*
	 * Far from a heap that grows upwards, and below AddressSanitizer's shadow. Bits 12 to 27
	 * are unlike the stack's, as AMD's L1 cache tells lines apart by a hash of them: with the
	 * slots at 0x78000000, a Python loop takes 1.8 times as long on Zen 3.
	 */
	PREFERRED_BASE = 0x700f0000,
	MOST_IN_A_ROUND = 512 << 10,
	TOUCHED_AT_ONCE = 256 << 10,
};

/* Returns the address in the program, or -errno. A child of fork() makes a cache of its own. */
static long map_into(struct tracee *tracee, long fd)
{
	const long base = INJECT(tracee, mmap, PREFERRED_BASE, CACHE_SIZE, PROT_READ | PROT_EXEC,
				 MAP_SHARED | MAP_32BIT, fd, 0);

	if (base < 0)
		return base;

	const long error =
		INJECT(tracee, madvise, base, CACHE_SIZE, MADV_DONTFORK)
			?: INJECT(tracee, mprotect, base, TABLE_AT, PROT_READ | PROT_WRITE);

	if (error)
		INJECT(tracee, munmap, base, CACHE_SIZE);
	return error ?: base;
}

struct cache *cache_create(struct tracee *tracee)
{
	const uint64_t name = tracee_lend(tracee, CACHE_NAME, sizeof(CACHE_NAME));
	int own;
	const long fd = call_share_file(tracee, INJECT(tracee, memfd_create, name, MFD_CLOEXEC),
					O_RDWR, &own);

	if (fd < 0) {
		errno = (int)-fd;
		return NULL;
	}

	void *memory = ftruncate(own, CACHE_SIZE)
			       ? MAP_FAILED
			       : mmap(NULL, CACHE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, own, 0);
	const long base = memory == MAP_FAILED ? -errno : map_into(tracee, fd);

	close(own);
	INJECT(tracee, close, fd);
	if (base < 0) {
		if (memory != MAP_FAILED)
			munmap(memory, CACHE_SIZE);
		errno = (int)-base;
		return NULL;
	}

	struct cache *cache = run_allocated(malloc(sizeof(*cache)));

	*cache = (struct cache){ .memory = memory,
				 .base = (uint32_t)base,
				 .hot = { HOT_AT, HOT_AT, COLD_AT, .touched = TABLE_AT },
				 .cold = { COLD_AT, COLD_AT, CACHE_SIZE, .touched = COLD_AT } };
	return cache;
}

void cache_destroy(struct cache *cache)
{
	munmap(cache->memory, CACHE_SIZE);
	rows_free(&cache->hot.rows);
	rows_free(&cache->cold.rows);
	free(cache->ops);
	free(cache);
}

void cache_empty(struct cache *cache)
{
	memset(cache_table(cache), 0, HOT_AT - TABLE_AT);
	cache->hot.next = cache->hot.start;
	cache->cold.next = cache->cold.start;
	rows_free(&cache->hot.rows);
	rows_free(&cache->cold.rows);
	cache->op_count = 0;
}

bool cache_is_full(const struct cache *cache)
{
	return cache->hot.end - cache->hot.next < MOST_IN_A_ROUND ||
	       cache->cold.end - cache->cold.next < MOST_IN_A_ROUND;
}

static size_t number_of(const struct cache *cache, const struct slot *slot)
{
	return slot - (const struct slot *)cache->memory;
}

struct slot *cache_take_slot(struct cache *cache)
{
	bool *free_one = memchr(cache->is_taken, false, sizeof(cache->is_taken));

	if (!free_one)
		return NULL;
	*free_one = true;
	return (struct slot *)cache->memory + (free_one - cache->is_taken);
}

void cache_return_slot(struct cache *cache, const struct slot *slot)
{
	cache->is_taken[number_of(cache, slot)] = false;
}

bool cache_may_fault(const struct cache *cache, const struct slot *slot)
{
	return !cache->is_touched[number_of(cache, slot)] || cache->hot.touched < cache->hot.next ||
	       cache->cold.touched < cache->cold.next;
}

static void touch_section(const struct cache *cache, struct section *section, struct tracee *tracee)
{
	const uint32_t end = min_u64(round_up(section->next + 1, TOUCHED_AT_ONCE), section->end);

	if (section->touched >= end)
		return;
	INJECT(tracee, madvise, cache->base + section->touched, end - section->touched,
	       MADV_POPULATE_READ);
	section->touched = end;
}

void cache_touch(struct cache *cache, const struct slot *slot, struct tracee *borrowed)
{
	bool *is_touched = &cache->is_touched[number_of(cache, slot)];

	if (!*is_touched)
		INJECT(borrowed, madvise, cache_address_of(cache, slot), sizeof(*slot),
		       MADV_POPULATE_WRITE);
	*is_touched = true;
	touch_section(cache, &cache->hot, borrowed);
	touch_section(cache, &cache->cold, borrowed);
}

bool cache_row_at(const struct cache *cache, uint64_t address, struct row *row)
{
	const uint64_t offset = address - cache->base;
	const struct section *section = offset < COLD_AT ? &cache->hot : &cache->cold;

	if (offset < section->start || offset >= section->next)
		return false;
	*row = rows_find(&section->rows, offset);
	return true;
}
