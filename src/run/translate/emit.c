/*
 * The few instructions that translated code is made of, besides the program's own.
 */
#include "src/run/translate/emit.h"

enum {
	PREFIX_GS = 0x65,
	REX = 0x40,
	REX_W = 0x48,
	OPCODE_JUMP = 0xe9,
};

struct emitter emit_at(struct cache *cache, struct section *section, uint64_t ip)
{
	return (struct emitter){ cache, section, { .ip = ip, .borrowed = NO_REGISTER } };
}

struct emitter emit_aside(const struct emitter *from)
{
	return (struct emitter){ from->cache, &from->cache->cold, from->now };
}

void emit_move(struct emitter *emitter, bool stores, int reg, size_t offset, size_t size)
{
	EMIT(emitter, PREFIX_GS, (size == 8 ? REX_W : REX) | reg >> 3 << 2, stores ? 0x89 : 0x8b,
	     (reg & 7) << 3 | 4, 0x25);
	emit_value(emitter, offset, 4);
}

void emit_constant(struct emitter *emitter, int reg, uint64_t value)
{
	EMIT(emitter, REX_W | reg >> 3, 0xb8 | (reg & 7)); /* movabs */
	emit_value(emitter, value, 8);
}

/* End an instruction with the distance from there to the offset @to. */
static void emit_distance(struct emitter *emitter, uint32_t to)
{
	emit_value(emitter, to - (emit_offset(emitter) + 4), 4);
}

/* End an instruction with an operand, relative to rip, that holds @value. */
static void emit_literal(struct emitter *emitter, uint64_t value)
{
	struct emitter aside = emit_aside(emitter);

	aside.section->next = round_up(aside.section->next, sizeof(value));
	emit_distance(emitter, emit_offset(&aside));
	emit_value(&aside, value, sizeof(value));
}

void emit_push(struct emitter *emitter, uint64_t value)
{
	EMIT(emitter, 0xff, 0x35);
	emit_literal(emitter, value);
}

void emit_leave(struct emitter *emitter, uint64_t address)
{
	EMIT(emitter, 0xff, 0x25);
	emit_literal(emitter, address);
}

void emit_borrow(struct emitter *emitter, int reg)
{
	if (emitter->now.borrowed == reg)
		return;
	EMIT_STORE(emitter, reg, borrowed);
	emitter->now.borrowed = (int8_t)reg;
}

void emit_borrow_rax(struct emitter *emitter)
{
	EMIT_STORE(emitter, RAX, rax);
	emitter->now.saved_rax = true;
}

void emit_give_back(struct emitter *emitter)
{
	if (emitter->now.saved_rax)
		EMIT_LOAD(emitter, RAX, rax);
	emitter->now.saved_rax = false;
	EMIT_LOAD(emitter, emitter->now.borrowed, borrowed);
	emitter->now.borrowed = NO_REGISTER;
}

uint32_t emit_jump(struct emitter *emitter, int condition, uint32_t to)
{
	if (condition == ALWAYS)
		EMIT(emitter, OPCODE_JUMP);
	else
		EMIT(emitter, 0x0f, 0x80 | condition);
	emit_distance(emitter, to);
	return emit_offset(emitter);
}

/* jecxz cannot reach far. It goes to a jump, which the usual path sees as the operand of a nop. */
void emit_jump_if_no_ecx(struct emitter *emitter, uint32_t to)
{
	EMIT(emitter, 0x67, 0xe3, 3, 0x0f, 0x1f, 0x84);
	emit_jump(emitter, ALWAYS, to);
}

void emit_jump_unless_rax_is(struct emitter *emitter, uint64_t value, uint32_t to)
{
	emit_constant(emitter, RCX, -value);
	EMIT(emitter, REX_W, 0x8d, 0x0c, 0x01); /* lea rcx, [rcx + rax] */
	EMIT(emitter, 0xe3, JUMP_LENGTH);	/* jrcxz */
	emit_jump(emitter, ALWAYS, to);
}

/*
 * A trap is a system call, which the supervisor skips. An int3 would stop the thread too, but its
 * SIGTRAP would reset a handler that is blocked or ignored, and could swallow a real one.
 */
uint32_t emit_trap(struct emitter *emitter)
{
	const uint32_t start = emit_offset(emitter);

	emit_borrow(emitter, RCX);
	EMIT_STORE(emitter, R11, r11);
	EMIT(emitter, 0x0f, 0x05);
	return start;
}

/* Another CPU sees the whole of a store that lies within one cache line, or none of it. */
void emit_align(struct emitter *emitter, size_t skip, size_t size)
{
	while ((emit_offset(emitter) + skip) % CACHE_LINE + size > CACHE_LINE)
		EMIT(emitter, 0x90);
}

static void overwrite(const struct cache *cache, uint32_t offset, const void *bytes, size_t size)
{
	const uint32_t start = min_u64(offset, round_up(offset + 1, CACHE_LINE) - sizeof(uint64_t));
	uint64_t word;

	memcpy(&word, cache->memory + start, sizeof(word));
	memcpy((char *)&word + (offset - start), bytes, size);
	__asm__ volatile("movq %1, (%0)" : : "r"(cache->memory + start), "r"(word) : "memory");
}

void emit_retarget(const struct cache *cache, uint32_t jump_end, uint32_t to)
{
	const uint32_t distance = to - jump_end;

	overwrite(cache, jump_end - sizeof(distance), &distance, sizeof(distance));
}

void emit_divert(const struct cache *cache, uint32_t offset, uint32_t to)
{
	const uint64_t jump = OPCODE_JUMP | (uint64_t)(to - (offset + JUMP_LENGTH)) << 8;

	overwrite(cache, offset, &jump, JUMP_LENGTH);
}
