/*
 * A block is the program's instructions up to a branch, behind a prologue that
 *
 *   1. compares them with the program's, if those can change;
 *   2. counts them all at once, and traps if that exceeds the thread's budget;
 *   3. logs the block, if branches are being recorded.
 *
 * A thread that stops in the middle has been counted too far, and its row says by how much.
 */
#include "src/run/translate/blocks.h"
#include "src/run/translate/copy.h"

#include <string.h>

/* A trap costs as much as translating many blocks, so each round guesses at what comes next. */
#define BLOCKS_IN_A_ROUND 64

struct listing {
	struct instruction instructions[MAX_BLOCK];
	size_t count, size;
	bool can_change;
	uint8_t totals[CLASSES];
};

struct round {
	struct cache *cache;
	const struct source *source;
	size_t translated;

	struct wish {
		struct block *block;
		bool needs_gate;
	} wishes[1 + BLOCKS_IN_A_ROUND];
	size_t wish_count;
};

/* Where code can change, a store may be changing the very next instruction. */
static void read_listing(struct listing *listing, const struct source *source,
			 const struct block *block)
{
	listing->count = listing->size = listing->can_change = 0;
	memset(listing->totals, 0, sizeof(listing->totals));
	while (listing->count < block->limit) {
		struct instruction *instruction = &listing->instructions[listing->count];
		const bool can_change =
			source_fetch(source, block->ip + listing->size, instruction);

		if (instruction->handling >= HANDLE_STEP || (can_change && listing->totals[STORES]))
			return;
		listing->can_change |= can_change;
		listing->count++;
		listing->size += instruction->op.length;
		for (size_t i = 0; i < CLASSES; i++)
			listing->totals[i] += instruction->form.is[i];
		if (instruction->handling != HANDLE_COPY)
			return;
	}
}

/* Load rax from the program's @address, with 1, 2, 4 or 8 bytes. */
static void emit_peek(struct emitter *emitter, uint64_t address, size_t size)
{
	if (size < 4)
		EMIT(emitter, 0xb8, 0, 0, 0, 0); /* mov eax, 0 */
	if (size == 1)
		EMIT(emitter, 0xa0);
	else
		EMIT(emitter, size == 2 ? 0x66 : size == 4 ? 0x40 : 0x48, 0xa1);
	emit_value(emitter, address, sizeof(address));
}

static void emit_comparison(struct emitter *emitter, const struct listing *listing)
{
	uint8_t bytes[MAX_BLOCK * ZYDIS_MAX_INSTRUCTION_LENGTH], *next = bytes;
	size_t piece = sizeof(uint64_t);

	for (size_t i = 0; i < listing->count; i++)
		next = mempcpy(next, listing->instructions[i].bytes,
			       listing->instructions[i].op.length);
	while (piece > listing->size)
		piece /= 2;
	emit_borrow_rax(emitter);

	struct emitter aside = emit_aside(emitter);

	aside.now.is_stale = true;

	const uint32_t stale = emit_trap(&aside);

	for (size_t done = 0; done < listing->size; done += piece) {
		const size_t at = min_u64(done, listing->size - piece);
		uint64_t expected = 0;

		memcpy(&expected, &bytes[at], piece);
		emit_peek(emitter, emitter->now.ip + at, piece);
		emit_jump_unless_rax_is(emitter, expected, stale);
	}
}

static void emit_sum(struct emitter *emitter, size_t offset, uint32_t amount)
{
	if (!amount)
		return;
	emit_move(emitter, false, RCX, offset, sizeof(uint64_t));
	EMIT(emitter, 0x48, 0x8d, 0x89); /* lea rcx, [rcx + amount] */
	emit_value(emitter, amount, sizeof(amount));
	emit_move(emitter, true, RCX, offset, sizeof(uint64_t));
}

static void emit_pair(struct emitter *emitter, size_t offset, const uint8_t *totals,
		      enum count_class high, enum count_class low)
{
	emit_sum(emitter, offset, totals[high] << SUM_SHIFT | totals[low]);
	emitter->now.ahead[high] = totals[high];
	emitter->now.ahead[low] = totals[low];
}

static void emit_counting(struct emitter *emitter, const uint8_t *totals)
{
	emit_pair(emitter, offsetof(struct slot, instructions_conditionals), totals, INSTRUCTIONS,
		  CONDITIONALS);

	struct emitter aside = emit_aside(emitter);

	/* bswap rcx, for the upper half. */
	EMIT(emitter, 0x48, 0x0f, 0xc9);
	emit_jump_if_no_ecx(emitter, emit_trap(&aside));
	if (!emitter->cache->classifies)
		return;
	emit_pair(emitter, offsetof(struct slot, loads_stores), totals, LOADS, STORES);
	emit_sum(emitter, offsetof(struct slot, jumps), totals[JUMPS]);
	emitter->now.ahead[JUMPS] = totals[JUMPS];
}

/* A system call is made outside the cache, and is left out. */
static void emit_logging(struct emitter *emitter, const struct listing *listing)
{
	struct cache *cache = emitter->cache;
	const size_t first = cache->op_count;

	for (size_t i = 0; i < listing->count; i++) {
		if (listing->instructions[i].handling == HANDLE_SYSTEM_CALL)
			break;
		cache->ops = run_grown(cache->ops, cache->op_count, sizeof(*cache->ops));
		cache->ops[cache->op_count++] = listing->instructions[i].op;
	}
	EMIT_LOAD(emitter, RCX, log_bytes);
	EMIT(emitter, 0x65, 0xc7, 0x81); /* mov dword gs:[rcx + log], entry */
	emit_value(emitter, offsetof(struct slot, log), 4);
	emit_value(emitter, first << LOG_COUNT_BITS | (cache->op_count - first), 4);
	EMIT(emitter, 0x8d, 0x49, sizeof(uint32_t)); /* lea ecx, [rcx + 4] */
	EMIT_STORE(emitter, RCX, log_bytes);
	emitter->now.logged_ahead = cache->op_count - first;
}

static void emit_prologue(struct emitter *emitter, const struct listing *listing)
{
	emit_borrow(emitter, RCX);
	if (listing->can_change)
		emit_comparison(emitter, listing);
	emit_counting(emitter, listing->totals);
	if (emitter->cache->logs)
		emit_logging(emitter, listing);
	emit_give_back(emitter);
}

static void wish_for_sequel(struct round *round, const struct instruction *last)
{
	const bool is_call =
		last->op.kind == PERFSIM_OP_CALL || last->op.kind == PERFSIM_OP_INDIRECT_CALL;
	const uint64_t ip =
		last->op.kind == PERFSIM_OP_CONDITIONAL ? last->op.target : instruction_end(last);

	if (is_call || last->op.kind == PERFSIM_OP_CONDITIONAL ||
	    last->handling == HANDLE_SYSTEM_CALL)
		round->wishes[round->wish_count++] =
			(struct wish){ links_block(round->cache, ip, MAX_BLOCK), is_call };
}

/* Returns the block that it runs on into, with no jump emitted; or NULL. */
static struct block *emit_block(struct round *round, struct block *block,
				const struct listing *listing, uint32_t *start)
{
	struct emitter emitter = emit_at(round->cache, &round->cache->hot, block->ip);
	bool goes_on = true;

	emit_align(&emitter, 0, JUMP_LENGTH);
	*start = emit_offset(&emitter);
	emit_prologue(&emitter, listing);
	for (size_t i = 0; i < listing->count; i++)
		goes_on = copy_instruction(&emitter, &listing->instructions[i]);
	block->size = listing->size;
	block->count = listing->count;
	round->translated++;
	if (block->limit == MAX_BLOCK)
		wish_for_sequel(round, &listing->instructions[listing->count - 1]);
	else if (goes_on)
		emit_trap(&emitter);
	return goes_on && block->limit == MAX_BLOCK
		       ? links_block(round->cache, emitter.now.ip, MAX_BLOCK)
		       : NULL;
}

/* Emit @block and those that it runs on into. No thread gets in until the last is complete. */
static void emit_run(struct round *round, struct block *block, bool needs_gate)
{
	static struct listing listing;
	struct cache *cache = round->cache;
	struct block *const first = block, *blocks[BLOCKS_IN_A_ROUND];
	uint32_t starts[BLOCKS_IN_A_ROUND];
	const uint32_t gate = needs_gate ? links_emit_gate(cache, block->ip) : 0;
	size_t count = 0;

	/* A block with a door must be entered by it, unless the supervisor sends a thread in. */
	while (block && !block->size && round->translated < BLOCKS_IN_A_ROUND &&
	       (!block->door || (!count && !gate))) {
		read_listing(&listing, round->source, block);
		if (!listing.count)
			break;
		blocks[count] = block;
		block = emit_block(round, block, &listing, &starts[count++]);
	}
	if (block && (count || gate)) {
		struct emitter emitter = emit_at(cache, &cache->hot, block->ip);

		links_jump(&emitter, ALWAYS, block);
	}
	while (count--)
		links_open(cache, blocks[count], starts[count]);
	if (gate)
		links_open_gate(cache, first, gate);
}

void blocks_translate(struct cache *cache, const struct source *source, struct block *block,
		      bool needs_gate)
{
	struct round round = { cache, source, .wishes = { { block, needs_gate } },
			       .wish_count = 1 };

	for (size_t i = 0; i < round.wish_count && round.translated < BLOCKS_IN_A_ROUND; i++) {
		const struct wish *wish = &round.wishes[i];

		if (wish->block->door)
			emit_run(&round, wish->block, false);
		emit_run(&round, wish->block, wish->needs_gate && !wish->block->has_gate);
	}
}
