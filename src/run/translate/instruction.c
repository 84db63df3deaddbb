/*
 * Classifying an instruction, with Zydis. Translation and single-stepping both count by this.
 */
#include "src/run/translate/instruction.h"

#include <string.h>

#define VECTOR_SYSTEM_CALL 0x80

static bool decode(struct instruction *instruction, size_t size)
{
	static ZydisDecoder decoder;
	static bool is_ready;

	if (!is_ready)
		ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	is_ready = true;
	return size &&
	       ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, instruction->bytes, size,
						   &instruction->decoded, instruction->operands));
}

static enum perfsim_op_kind kind_of(const ZydisDecodedInstruction *decoded)
{
	const bool is_direct = decoded->raw.imm[0].is_relative;

	if (decoded->mnemonic == ZYDIS_MNEMONIC_JMP)
		return is_direct ? PERFSIM_OP_JUMP : PERFSIM_OP_INDIRECT_JUMP;
	if (decoded->mnemonic == ZYDIS_MNEMONIC_CALL)
		return is_direct ? PERFSIM_OP_CALL : PERFSIM_OP_INDIRECT_CALL;
	if (decoded->meta.category == ZYDIS_CATEGORY_RET)
		return PERFSIM_OP_RETURN;
	return is_direct && decoded->mnemonic != ZYDIS_MNEMONIC_XBEGIN ? PERFSIM_OP_CONDITIONAL
								       : PERFSIM_OP_PLAIN;
}

/* Only the usual forms are translated: near, and with a target of 64 bits. */
static enum handling branch_handling(const struct instruction *instruction)
{
	const ZydisDecodedInstruction *decoded = &instruction->decoded;

	if (decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
	    ((decoded->attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE) && !decoded->raw.rex.W) ||
	    (instruction->op.kind == PERFSIM_OP_RETURN && decoded->mnemonic != ZYDIS_MNEMONIC_RET))
		return HANDLE_STEP;
	return HANDLE_BRANCH;
}

static enum handling other_handling(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_SYSENTER:
		return HANDLE_SYSTEM_CALL;
	case ZYDIS_MNEMONIC_INT:
		return decoded->raw.imm[0].value.u == VECTOR_SYSTEM_CALL ? HANDLE_SYSTEM_CALL
									 : HANDLE_STEP;
	case ZYDIS_MNEMONIC_CPUID:
		return HANDLE_CPUID;
	case ZYDIS_MNEMONIC_RDPMC:
		return HANDLE_RDPMC;
	case ZYDIS_MNEMONIC_INT1:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_POPF: /* it may set the trap flag */
	case ZYDIS_MNEMONIC_POPFQ:
	case ZYDIS_MNEMONIC_RDGSBASE:
	case ZYDIS_MNEMONIC_WRGSBASE:
	case ZYDIS_MNEMONIC_XBEGIN:
		return HANDLE_STEP;
	default:
		return HANDLE_COPY;
	}
}

/* Translated code has GS for itself. */
static bool cannot_move(const ZydisDecodedOperand *operand)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
		return operand->reg.value == ZYDIS_REGISTER_GS;
	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
	       (operand->mem.segment == ZYDIS_REGISTER_GS ||
		operand->mem.base == ZYDIS_REGISTER_EIP);
}

static void read_operands(struct instruction *instruction)
{
	const ZydisDecodedInstruction *decoded = &instruction->decoded;
	const bool is_hint = decoded->meta.category == ZYDIS_CATEGORY_NOP ||
			     decoded->meta.category == ZYDIS_CATEGORY_WIDENOP ||
			     decoded->meta.category == ZYDIS_CATEGORY_PREFETCH;

	for (size_t i = 0; i < decoded->operand_count; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];

		if (cannot_move(operand))
			instruction->handling = HANDLE_STEP;
		if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
			continue;
		if (operand->mem.base == ZYDIS_REGISTER_RIP)
			instruction->relative =
				instruction_end(instruction) + decoded->raw.disp.value;
		if (is_hint || operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
			continue;
		instruction->is[LOADS] |= !!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ);
		instruction->is[STORES] |= !!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE);
	}
}

void instruction_decode(struct instruction *instruction, uint64_t ip, size_t size)
{
	const ZydisDecodedInstruction *decoded = &instruction->decoded;
	struct perfsim_op *op = &instruction->op;

	*op = (struct perfsim_op){ .ip = ip, .length = 1 };
	memset(instruction->is, 0, sizeof(instruction->is));
	instruction->is[INSTRUCTIONS] = true;
	instruction->relative = 0;
	instruction->handling = HANDLE_STEP;
	if (!decode(instruction, size)) {
		instruction->decoded.mnemonic = ZYDIS_MNEMONIC_INVALID;
		return;
	}
	op->length = decoded->length;
	op->kind = kind_of(decoded);
	if (decoded->raw.imm[0].is_relative)
		op->target = instruction_end(instruction) + decoded->raw.imm[0].value.s;
	if (op->kind == PERFSIM_OP_PLAIN) {
		instruction->handling = other_handling(decoded);
	} else {
		instruction->handling = branch_handling(instruction);
		instruction->is[op->kind == PERFSIM_OP_CONDITIONAL ? CONDITIONALS : JUMPS] = true;
	}
	read_operands(instruction);
}
