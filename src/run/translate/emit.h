/*
 * Writing instructions into the cache, each with a row that says what the program's own state is
 * when a thread stops there. None of them changes the flags or uses the program's stack.
 */
#ifndef RUN_TRANSLATE_EMIT_H
#define RUN_TRANSLATE_EMIT_H

#include "src/run/translate/cache.h"

#include <string.h>

enum {
	NO_REGISTER = -1,
	RAX = 0,
	RCX = 1,
	RSP = 4,
	R11 = 11,
	R12 = 12,
	ALWAYS = -1, /* in place of a jump's condition */
	JUMP_LENGTH = 5,
};

struct emitter {
	struct cache *cache;
	struct section *section;
	struct row now; /* for the next instruction */
};

/* Go on in @section, at a place where the program is at @ip, with all of its registers. */
struct emitter emit_at(struct cache *cache, struct section *section, uint64_t ip);

/* Go on in the cold section, from the state that @from has reached. */
struct emitter emit_aside(const struct emitter *from);

static inline uint32_t emit_offset(const struct emitter *emitter)
{
	return emitter->section->next;
}

/* Start an instruction with these bytes. */
static inline void emit_bytes(struct emitter *emitter, const uint8_t *bytes, size_t size)
{
	rows_add(&emitter->section->rows, emit_offset(emitter), &emitter->now);
	memcpy(emitter->cache->memory + emitter->section->next, bytes, size);
	emitter->section->next += size;
}

/* Add the low @size bytes of @value to it. */
static inline void emit_value(struct emitter *emitter, uint64_t value, size_t size)
{
	memcpy(emitter->cache->memory + emitter->section->next, &value, size);
	emitter->section->next += size;
}

#define EMIT(emitter, ...) \
	emit_bytes(emitter, (const uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ }))

/* mov between a register and a member of the thread's slot, of 4 or 8 bytes. */
void emit_move(struct emitter *emitter, bool stores, int reg, size_t offset, size_t size);
#define EMIT_MOVE(emitter, stores, reg, member)                        \
	emit_move(emitter, stores, reg, offsetof(struct slot, member), \
		  sizeof(((struct slot *)0)->member))
#define EMIT_LOAD(emitter, reg, member) EMIT_MOVE(emitter, false, reg, member)
#define EMIT_STORE(emitter, reg, member) EMIT_MOVE(emitter, true, reg, member)

void emit_constant(struct emitter *emitter, int reg, uint64_t value);
void emit_push(struct emitter *emitter, uint64_t value);

/* Make @reg ours; or rax as well. emit_give_back() restores both. */
void emit_borrow(struct emitter *emitter, int reg);
void emit_borrow_rax(struct emitter *emitter);
void emit_give_back(struct emitter *emitter);

/* Jump to the offset @to. Returns the jump's end, by which emit_retarget() knows it. */
uint32_t emit_jump(struct emitter *emitter, int condition, uint32_t to);

/* Jump to the offset @to if ecx is zero; or unless rax is @value, for which rcx must be ours. */
void emit_jump_if_no_ecx(struct emitter *emitter, uint32_t to);
void emit_jump_unless_rax_is(struct emitter *emitter, uint64_t value, uint32_t to);

/* Jump out of the cache, to the program's @address. */
void emit_leave(struct emitter *emitter, uint64_t address);

/* Stop for the supervisor. Returns where that begins. */
uint32_t emit_trap(struct emitter *emitter);

/* Pad, so that @size bytes at @skip bytes from here can be changed under a running thread. */
void emit_align(struct emitter *emitter, size_t skip, size_t size);

/* Change a jump's target. Threads may be running it. */
void emit_retarget(const struct cache *cache, uint32_t jump_end, uint32_t to);

/* Write a jump over the instruction at @offset. Threads may be running that too. */
void emit_divert(const struct cache *cache, uint32_t offset, uint32_t to);

#endif
