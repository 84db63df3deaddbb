/*
 * A thread's way into the cache, and out of it.
 */
#include "src/run/translate/translator.h"
#include "src/run/counting/counting.h"
#include "src/run/files/files.h"
#include "src/run/translate/blocks.h"
#include "src/run/translate/space.h"

#include <asm/processor-flags.h>
#include <stdio.h>
#include <string.h>

#define LOW_SUM ((1ULL << SUM_SHIFT) - 1)

unsigned long long *translator_register(struct user_regs_struct *regs, int number)
{
	unsigned long long *const all[] = {
		&regs->rax, &regs->rcx, &regs->rdx, &regs->rbx, &regs->rsp, &regs->rbp,
		&regs->rsi, &regs->rdi, &regs->r8,  &regs->r9,	&regs->r10, &regs->r11,
		&regs->r12, &regs->r13, &regs->r14, &regs->r15,
	};

	return all[number];
}

/* Any two bytes that read as a system call will do. The vDSO, which comes last, has some. */
uint64_t translator_find_system_call(struct tracee *tracee)
{
	struct source *source = &space_of(tracee)->source;
	char page[PAGE_SIZE];

	source_open(source, tracee, tracee->regs.rip);
	for (size_t i = source->region_count; i--;) {
		const struct region *region = &source->regions[i];

		for (uint64_t at = region->start; region->code == CODE_STABLE && at < region->end &&
						  !tracee_read(tracee, at, page, sizeof(page));
		     at += sizeof(page)) {
			const char *found = memmem(page, sizeof(page), "\x0f\x05", 2);

			if (found)
				return at + (found - page);
		}
	}
	return 0;
}

/* Once blocks classify they go on doing so, or a program could have them flushed at each open. */
static void begin_cache(struct cache *cache, bool logs)
{
	cache->logs = logs;
	cache->classifies |= demand.classes > 0;
	links_begin(cache);
}

/* Returns NULL, or why it cannot be done. */
static const char *create_cache(struct tracee *tracee, bool logs)
{
	static char reason[128];
	const uint64_t system_call = translator_find_system_call(tracee);
	struct call saved;

	if (!system_call)
		return "its code cannot be read";
	call_borrow(tracee, system_call, &saved);

	struct cache *cache = tracee->translation.space->cache = cache_create(tracee);

	snprintf(reason, sizeof(reason), "it cannot map the code cache (%s)", strerror(errno));
	call_give_back(tracee, &saved);
	if (!cache)
		return reason;
	begin_cache(cache, logs);
	return NULL;
}

const char *translator_prepare(struct tracee *tracee, bool logs)
{
	struct cache *cache = space_of(tracee)->cache;

	space_notice_rewrites();
	if (!cache)
		return create_cache(tracee, logs);
	if (cache_is_full(cache) || cache->logs != logs || (demand.classes && !cache->classifies)) {
		space_hold_others(tracee);
		links_free(cache);
		cache_empty(cache);
		begin_cache(cache, logs);
	}
	return NULL;
}

/* Returns NULL if the first instruction cannot be translated. */
static const struct block *next_block(struct tracee *tracee, unsigned int limit)
{
	struct space *space = tracee->translation.space;
	struct block *block = links_block(space->cache, tracee->regs.rip, limit);
	const bool needs_gate = tracee->translation.missed_gate == block->ip && limit == MAX_BLOCK;

	tracee->translation.missed_gate = 0;
	if ((!block->size || needs_gate) &&
	    source_open(&space->source, tracee, block->ip) >= CODE_STABLE)
		blocks_translate(space->cache, &space->source, block, needs_gate);
	return block->size ? block : NULL;
}

/* Faults in the cache are not the program's, so we take them while nothing is counting. */
static void prevent_faults(struct tracee *tracee)
{
	struct cache *cache = tracee->translation.space->cache;
	struct call saved;

	if (!demand.faults || !cache_may_fault(cache, tracee->translation.slot))
		return;

	const uint64_t system_call = translator_find_system_call(tracee);

	faults_take(tracee, false);
	call_borrow(tracee, system_call, &saved);
	cache_touch(cache, tracee->translation.slot, tracee);
	call_give_back(tracee, &saved);
	faults_skip(tracee);
}

static uint64_t first_sum(const struct tracee *tracee)
{
	return -((tracee->translation.budget + 1ULL) << SUM_SHIFT);
}

static bool watches_cache(const struct tracee *tracee)
{
	for (size_t i = 0; i < THREAD_WATCHES; i++)
		if (tracee->watches[i].kinds &&
		    tracee->watches[i].address - tracee->translation.space->cache->base <
			    CACHE_SIZE)
			return true;
	return false;
}

bool translator_enter(struct tracee *tracee, uint32_t budget)
{
	struct cache *cache = tracee->translation.space->cache;
	const struct block *block = next_block(tracee, MAX_BLOCK);
	struct user_regs_struct regs = tracee->regs;

	if (tracee->translation.must_step || watches_cache(tracee)) {
		tracee->translation.must_step = false;
		return false;
	}
	/* Our own loads are not all aligned. HotSpot sets this flag, to see whether it can. */
	if (regs.eflags & X86_EFLAGS_AC)
		return false;
	if (block && block->count > budget)
		block = next_block(tracee, budget);
	if (!block || !(tracee->translation.slot = cache_take_slot(cache)))
		return false;
	prevent_faults(tracee);
	tracee->translation.budget = cache->logs ? min_u64(budget, LOG_ENTRIES) : budget;
	memset(tracee->translation.slot, 0, offsetof(struct slot, log));
	tracee->translation.slot->instructions_conditionals = first_sum(tracee);
	tracee->translation.own_gs_base = regs.gs_base;
	regs.gs_base = cache_address_of(cache, tracee->translation.slot);
	regs.rip = cache->base + block->door;
	regs.orig_rax = -1ULL;
	thread_set_registers(tracee->tid, &regs);
	return true;
}

static void restore_registers(struct tracee *tracee, const struct row *row, bool has_trapped)
{
	struct user_regs_struct *regs = &tracee->regs;
	const struct slot *slot = tracee->translation.slot;

	if (has_trapped) {
		regs->rax = regs->orig_rax;
		regs->r11 = slot->r11;
		regs->orig_rax = -1ULL;
	}
	regs->rip = row->ip_is_in_rax ? regs->rax : row->ip;
	if (row->borrowed != NO_REGISTER)
		*translator_register(regs, row->borrowed) = slot->borrowed;
	if (row->saved_rax)
		regs->rax = slot->rax;
}

static void take_trap(struct tracee *tracee, const struct row *row)
{
	call_skip(tracee);
	if (row->ip_is_in_rax)
		tracee->translation.missed_gate = tracee->regs.rip;
	if (row->is_stale)
		links_close(tracee->translation.space->cache, row->ip, row->ip + 1);
}

static struct tally read_sums(const struct tracee *tracee, const struct row *row)
{
	const struct slot *slot = tracee->translation.slot;
	const uint64_t first = slot->instructions_conditionals - first_sum(tracee);
	struct tally tally = { {
		[INSTRUCTIONS] = first >> SUM_SHIFT,
		[CONDITIONALS] = first & LOW_SUM,
		[JUMPS] = slot->jumps,
		[LOADS] = slot->loads_stores >> SUM_SHIFT,
		[STORES] = slot->loads_stores & LOW_SUM,
	} };

	/* The program could have written anything here. */
	for (size_t i = 0; i < CLASSES; i++)
		tally.of[i] = min_u64(max_u64(tally.of[i], row->ahead[i]) - row->ahead[i],
				      tracee->translation.budget);
	return tally;
}

/* Each block went to where the next one starts. One with no ops is only a system call. */
static void read_log(struct tracee *tracee, const struct row *row, uint64_t ip, retired_fn *retired)
{
	const struct cache *cache = tracee->translation.space->cache;
	const struct slot *slot = tracee->translation.slot;
	const size_t entries = min_u64(slot->log_bytes / sizeof(*slot->log), LOG_ENTRIES);
	const struct perfsim_op *last = NULL;
	size_t last_count = 0;

	for (size_t i = 0; i < entries; i++) {
		const size_t first = slot->log[i] >> LOG_COUNT_BITS;
		const size_t count = slot->log[i] & ((1U << LOG_COUNT_BITS) - 1);

		if (!count || first + count > cache->op_count)
			continue;
		if (last)
			retired(tracee, last, last_count, cache->ops[first].ip);
		last = &cache->ops[first];
		last_count = count;
	}
	if (last_count > row->logged_ahead)
		retired(tracee, last, last_count - row->logged_ahead, ip);
}

struct tally translator_leave(struct tracee *tracee, struct stop *stop, retired_fn *retired)
{
	/* The only way out of the cache is to a system call, which is counted when it is made. */
	struct row row = { .ahead[INSTRUCTIONS] = 1 };
	struct cache *cache = tracee->translation.space->cache;
	const bool is_call = stop && stop->kind == STOP_CALL;
	const bool is_inside =
		stop &&
		cache_row_at(cache, tracee->regs.rip - (is_call ? SYSCALL_LENGTH : 0), &row);
	const struct tally tally = read_sums(tracee, &row);

	tracee->translation.is_midway = row.saved_rax && !row.ip_is_in_rax;
	if (is_inside)
		restore_registers(tracee, &row, is_call);
	if (is_call)
		tracee->translation.expects_trap = is_inside;
	if (is_inside && is_call) {
		take_trap(tracee, &row);
		stop->kind = STOP_INTERRUPT;
	}
	if (stop) {
		tracee->regs.gs_base = tracee->translation.own_gs_base;
		thread_set_registers(tracee->tid, &tracee->regs);
		read_log(tracee, &row,
			 tracee->regs.rip - (is_call && !is_inside ? SYSCALL_LENGTH : 0), retired);
	}
	cache_return_slot(cache, tracee->translation.slot);
	tracee->translation.slot = NULL;
	return tally;
}

bool translator_take_back_access(struct tracee *tracee)
{
	return tracee->translation.must_step = tracee->translation.is_midway;
}

void translator_fetch(struct tracee *tracee, struct instruction *instruction)
{
	const uint64_t ip = tracee->regs.rip;

	instruction_decode(
		instruction, ip,
		tracee_read_some(tracee, ip, instruction->bytes, sizeof(instruction->bytes)));
}

bool translator_correct_fault(const struct tracee *tracee, siginfo_t *info)
{
	const struct cache *cache =
		tracee->translation.space ? tracee->translation.space->cache : NULL;
	const bool names_instruction =
		info->si_signo == SIGILL || info->si_signo == SIGFPE || info->si_signo == SIGTRAP;

	if (!cache || !names_instruction || info->si_code <= 0 ||
	    !cache_row_at(cache, (uintptr_t)info->si_addr, &(struct row){ 0 }))
		return false;
	info->si_addr = (void *)tracee->regs.rip;
	return true;
}
