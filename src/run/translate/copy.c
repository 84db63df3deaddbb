/*
 * The translation of one instruction. Most are copied. Those that use rip are rewritten, so that
 * the program's registers and stack hold only its own addresses.
 *
 * Whatever can fault comes before the instruction has any effect, as it does in the original.
 */
#include "src/run/translate/copy.h"

#include <string.h>

enum {
	OPCODE_FIRST_LOOP = 0xe0, /* loopne, loope, loop and jrcxz */
	MODRM_BASE_AND_DISP32 = 0x80,
	MODRM_REG = 0x38,
};

static void retire(struct emitter *emitter, const struct instruction *instruction, uint64_t next)
{
	for (size_t i = 0; i < (emitter->cache->classifies ? CLASSES : JUMPS); i++)
		emitter->now.ahead[i] -= instruction->form.is[i];
	emitter->now.logged_ahead -= emitter->cache->logs;
	emitter->now.ip = next;
}

/* A register that @instruction does not use, and could have as its base with no other change. */
static int spare_base(const struct instruction *instruction)
{
	const uint32_t used = instruction->form.registers | 1U << RSP | 1U << R12;
	int reg = instruction->form.extends_base ? 15 : 7;

	while (used & 1U << reg)
		reg--;
	return reg;
}

int copy_rebase(const struct instruction *instruction, uint8_t *bytes)
{
	const int base = spare_base(instruction);
	uint8_t *modrm = &bytes[instruction->form.modrm_at];

	*modrm = MODRM_BASE_AND_DISP32 | (*modrm & MODRM_REG) | (base & 7);
	memset(modrm + 1, 0, sizeof(int32_t));
	return base;
}

static void copy_plain(struct emitter *emitter, const struct instruction *instruction)
{
	const struct form *form = &instruction->form;
	const uint64_t end = emitter->cache->base + emit_offset(emitter) + form->length;
	const int64_t displacement = (int64_t)(instruction->relative - end);
	const bool is_far = instruction->relative && displacement != (int32_t)displacement;
	uint8_t bytes[sizeof(instruction->bytes)];

	if (is_far && form->is_lea) {
		emit_constant(emitter, __builtin_ctz(form->registers), instruction->relative);
		retire(emitter, instruction, instruction_end(instruction));
		return;
	}
	memcpy(bytes, instruction->bytes, sizeof(bytes));
	if (is_far) {
		const int base = copy_rebase(instruction, bytes);

		emit_borrow(emitter, base);
		emit_constant(emitter, base, instruction->relative);
	} else if (instruction->relative) {
		memcpy(&bytes[form->modrm_at + 1], &displacement, sizeof(int32_t));
	}
	emit_bytes(emitter, bytes, form->length);
	retire(emitter, instruction, instruction_end(instruction));
	if (is_far)
		emit_give_back(emitter);
}

/* These have only a short form. It skips a short jump, which is the way on when it is not taken. */
static void copy_loop(struct emitter *emitter, const struct instruction *instruction,
		      struct block *target)
{
	emit_bytes(emitter, instruction->bytes, instruction->op.length - 1);
	emit_value(emitter, 2, 1);
	retire(emitter, instruction, instruction_end(instruction));
	EMIT(emitter, 0xeb, 0);

	const uint32_t from = emit_offset(emitter);

	emitter->now.ip = target->ip;
	links_jump(emitter, ALWAYS, target);
	emitter->cache->memory[from - 1] = emit_offset(emitter) - from;
	emitter->now.ip = instruction_end(instruction);
}

static void copy_conditional(struct emitter *emitter, const struct instruction *instruction)
{
	struct block *target = links_block(emitter->cache, instruction->op.target, MAX_BLOCK);

	if (instruction->form.opcode >= OPCODE_FIRST_LOOP) {
		copy_loop(emitter, instruction, target);
		return;
	}
	links_jump(emitter, instruction->form.opcode & 0xf, target);
	retire(emitter, instruction, instruction_end(instruction));
}

/* mov rax, with the operand of an indirect jump or call. */
static void load_target(struct emitter *emitter, const struct instruction *instruction)
{
	const struct form *form = &instruction->form;
	const uint8_t *modrm = &instruction->bytes[form->modrm_at];
	uint8_t bytes[sizeof(instruction->bytes) + 1], *next = bytes;

	if (form->uses_fs)
		*next++ = 0x64;
	if (instruction->relative) {
		next = mempcpy(next, "\x48\xa1", 2);
		next = mempcpy(next, &instruction->relative, sizeof(instruction->relative));
	} else {
		if (form->has_short_address)
			*next++ = 0x67;
		*next++ = 0x48 | form->extends_index << 1 | form->extends_base;
		*next++ = 0x8b;
		*next++ = *modrm & ~MODRM_REG;
		next = mempcpy(next, modrm + 1, form->length - form->modrm_at - 1);
	}
	emit_bytes(emitter, bytes, next - bytes);
}

/* A return can take more from the stack. The stack pointer must change in one instruction. */
static void pop_target(struct emitter *emitter, uint16_t more)
{
	if (!more) {
		EMIT(emitter, 0x58); /* pop rax */
		return;
	}
	EMIT(emitter, 0x48, 0x8b, 0x04, 0x24); /* mov rax, [rsp] */
	EMIT(emitter, 0x48, 0x8d, 0xa4, 0x24); /* lea rsp, [rsp + 8 + more] */
	emit_value(emitter, sizeof(uint64_t) + more, 4);
}

static void copy_indirect(struct emitter *emitter, const struct instruction *instruction)
{
	emit_borrow(emitter, RCX);
	emit_borrow_rax(emitter);
	if (instruction->op.kind == PERFSIM_OP_RETURN)
		pop_target(emitter, (uint16_t)instruction_immediate(instruction));
	else
		load_target(emitter, instruction);
	if (instruction->op.kind == PERFSIM_OP_INDIRECT_CALL)
		emit_push(emitter, instruction_end(instruction));
	retire(emitter, instruction, 0);
	emitter->now.ip_is_in_rax = true;
	links_jump_to_rax(emitter);
}

bool copy_instruction(struct emitter *emitter, const struct instruction *instruction)
{
	/* It is made at its own address, where seccomp, signals and restarts expect it. */
	if (instruction->handling == HANDLE_SYSTEM_CALL) {
		emit_leave(emitter, instruction->op.ip);
		return false;
	}
	switch (instruction->op.kind) {
	case PERFSIM_OP_PLAIN:
		copy_plain(emitter, instruction);
		return true;
	case PERFSIM_OP_CONDITIONAL:
		copy_conditional(emitter, instruction);
		return true;
	case PERFSIM_OP_CALL:
		emit_push(emitter, instruction_end(instruction));
		retire(emitter, instruction, instruction->op.target);
		return true;
	case PERFSIM_OP_JUMP:
		retire(emitter, instruction, instruction->op.target);
		return true;
	default:
		copy_indirect(emitter, instruction);
		return false;
	}
}
