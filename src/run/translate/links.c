/*
 * Linking blocks, so that a thread goes from one to the next without a stop.
 *
 * An indirect branch looks up the low bits of its target in the table, and jumps to a gate. That
 * compares the whole address, and leads to its block or on to the gate that was there before.
 */
#include "src/run/translate/links.h"

#include <string.h>

#define CHAINS 128
#define DIRECTORY_CHUNK (64 << 10)

/* A page of the program, and the blocks that start in it. */
struct page {
	struct index_node node;
	struct block *chains[CHAINS];
};

struct waiting {
	uint32_t jump_end;
	struct waiting *next;
};

/* glibc's macro aligns a pointer by adding to NULL. */
__attribute__((no_sanitize("pointer-overflow"))) static void *allocate(struct cache *cache,
								       size_t size)
{
	return obstack_alloc(&cache->directory, size);
}

static struct page *page_at(struct cache *cache, uint64_t address)
{
	struct page **recent = &cache->recent_pages[address / PAGE_SIZE % RECENT_PAGES];

	if (!*recent || (*recent)->node.key != address)
		*recent = index_entry(index_find(&cache->pages, address), struct page, node);
	if (!*recent) {
		*recent = allocate(cache, sizeof(**recent));
		memset(*recent, 0, sizeof(**recent));
		index_add(&cache->pages, &(*recent)->node, address);
	}
	return *recent;
}

static size_t chain_of(uint64_t ip)
{
	return ip % PAGE_SIZE / (PAGE_SIZE / CHAINS);
}

struct block *links_block(struct cache *cache, uint64_t ip, unsigned int limit)
{
	struct block **chain = &page_at(cache, ip & -PAGE_SIZE)->chains[chain_of(ip)];
	struct block *block = *chain;

	while (block && (block->ip != ip || block->limit != limit))
		block = block->next;
	if (!block) {
		block = allocate(cache, sizeof(*block));
		*block = (struct block){ .ip = ip, .limit = limit, .next = *chain };
		*chain = block;
	}
	return block;
}

static struct emitter looking_up(struct cache *cache)
{
	return (struct emitter){ cache,
				 &cache->hot,
				 { .borrowed = RCX, .saved_rax = true, .ip_is_in_rax = true } };
}

static void *new_chunk(long size)
{
	return run_allocated(malloc(size));
}

/* The table counts from the start of the hot section, so an empty entry leads here. */
void links_begin(struct cache *cache)
{
	struct emitter emitter = looking_up(cache);

	obstack_specify_allocation(&cache->directory, DIRECTORY_CHUNK, sizeof(void *), new_chunk,
				   free);
	emit_trap(&emitter);
}

static uint32_t emit_trap_for(struct cache *cache, struct block *block)
{
	struct emitter emitter = emit_at(cache, &cache->cold, block->ip);

	block->trap = block->trap ?: emit_trap(&emitter);
	return block->trap;
}

void links_jump(struct emitter *emitter, int condition, struct block *block)
{
	if (block->door) {
		emit_jump(emitter, condition, block->door);
		return;
	}

	struct waiting *waiting = allocate(emitter->cache, sizeof(*waiting));

	emit_align(emitter, condition == ALWAYS ? 1 : 2, sizeof(uint32_t));
	waiting->jump_end = emit_jump(emitter, condition, emit_trap_for(emitter->cache, block));
	waiting->next = block->waiting;
	block->waiting = waiting;
}

void links_jump_to_rax(struct emitter *emitter)
{
	const uint32_t base = emitter->cache->base;

	EMIT(emitter, 0x0f, 0xb7, 0xc8); /* movzx ecx, ax */
	EMIT(emitter, 0x8b, 0x0c, 0x8d); /* mov ecx, [table + rcx * 4] */
	emit_value(emitter, base + TABLE_AT, 4);
	EMIT(emitter, 0x8d, 0x89); /* lea ecx, [rcx + hot] */
	emit_value(emitter, base + HOT_AT, 4);
	EMIT(emitter, 0xff, 0xe1); /* jmp rcx */
}

uint32_t links_emit_gate(struct cache *cache, uint64_t ip)
{
	struct emitter emitter = looking_up(cache);
	const uint32_t gate = emit_offset(&emitter);

	emit_jump_unless_rax_is(&emitter, ip, HOT_AT + cache_table(cache)[ip % TABLE_ENTRIES]);
	emitter.now.ip = ip;
	emitter.now.ip_is_in_rax = false;
	emit_give_back(&emitter);
	return gate;
}

void links_open_gate(const struct cache *cache, struct block *block, uint32_t gate)
{
	store_release(cache_table(cache)[block->ip % TABLE_ENTRIES], gate - HOT_AT);
	block->has_gate = true;
}

/* The trap is made now, so that closing needs no room. */
void links_open(struct cache *cache, struct block *block, uint32_t start)
{
	emit_trap_for(cache, block);
	if (block->door)
		emit_divert(cache, block->door, start);
	else
		block->door = start;
	for (; block->waiting; block->waiting = block->waiting->next)
		emit_retarget(cache, block->waiting->jump_end, block->door);
}

static void close_page(const struct cache *cache, const struct page *page, uint64_t start,
		       uint64_t end)
{
	for (size_t i = 0; i < CHAINS; i++) {
		for (struct block *block = page->chains[i]; block; block = block->next) {
			if (!block->size || block->ip >= end || block->ip + block->size <= start)
				continue;
			emit_divert(cache, block->door, block->trap);
			block->size = 0;
		}
	}
}

/* A block can reach into the next page, but no further. */
void links_close(const struct cache *cache, uint64_t start, uint64_t end)
{
	const uint64_t first = max_u64(start & -PAGE_SIZE, PAGE_SIZE) - PAGE_SIZE;

	for (struct index_node *node = index_from(&cache->pages, first); node && node->key < end;
	     node = index_next(node))
		close_page(cache, index_entry(node, struct page, node), start, end);
}

void links_free(struct cache *cache)
{
	obstack_free(&cache->directory, NULL);
	cache->pages = (struct index){ 0 };
	memset(cache->recent_pages, 0, sizeof(cache->recent_pages));
}
