/*
 * Classifying an instruction, with Zydis. Translation and single-stepping both count by this.
 */
#include "src/run/translate/instruction.h"

#define VECTOR_SYSTEM_CALL 0x80

static bool decode(struct instruction *instruction, size_t size, ZydisDecodedOperand *operands)
{
	static ZydisDecoder decoder;
	static bool is_ready;

	if (!is_ready)
		ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	is_ready = true;
	return size && ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, instruction->bytes, size,
							   &instruction->decoded, operands));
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
static enum handling branch_handling(const ZydisDecodedInstruction *decoded)
{
	if (decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
	    ((decoded->attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE) && !decoded->raw.rex.W) ||
	    (kind_of(decoded) == PERFSIM_OP_RETURN && decoded->mnemonic != ZYDIS_MNEMONIC_RET))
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

static uint16_t bit_of(ZydisRegister reg)
{
	reg = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
	return reg >= ZYDIS_REGISTER_RAX && reg <= ZYDIS_REGISTER_R15
		       ? 1U << (reg - ZYDIS_REGISTER_RAX)
		       : 0;
}

static void read_operands(struct form *form, const ZydisDecodedInstruction *decoded,
			  const ZydisDecodedOperand *operands)
{
	const bool is_hint = decoded->meta.category == ZYDIS_CATEGORY_NOP ||
			     decoded->meta.category == ZYDIS_CATEGORY_WIDENOP ||
			     decoded->meta.category == ZYDIS_CATEGORY_PREFETCH;

	for (size_t i = 0; i < decoded->operand_count; i++) {
		const ZydisDecodedOperand *operand = &operands[i];

		if (cannot_move(operand))
			form->handling = HANDLE_STEP;
		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
			form->registers |= bit_of(operand->reg.value);
		if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
			continue;
		form->has_relative |= operand->mem.base == ZYDIS_REGISTER_RIP;
		if (is_hint || operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
			continue;
		form->is[LOADS] |= !!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ);
		form->is[STORES] |= !!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE);
	}
}

/* All prefixes but REX invert the bit. */
static bool extends_base(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->encoding) {
	case ZYDIS_INSTRUCTION_ENCODING_VEX:
		return decoded->raw.vex.size == 3 && !decoded->raw.vex.B;
	case ZYDIS_INSTRUCTION_ENCODING_EVEX:
		return !decoded->raw.evex.B;
	case ZYDIS_INSTRUCTION_ENCODING_XOP:
		return !decoded->raw.xop.B;
	default:
		return decoded->raw.rex.B;
	}
}

static struct form form_of(const ZydisDecodedInstruction *decoded,
			   const ZydisDecodedOperand *operands)
{
	const enum perfsim_op_kind kind = kind_of(decoded);
	const bool is_branch = kind != PERFSIM_OP_PLAIN;
	struct form form = {
		.length = decoded->length,
		.kind = kind,
		.handling = is_branch ? branch_handling(decoded) : other_handling(decoded),
		.is = { [INSTRUCTIONS] = true,
			[CONDITIONALS] = kind == PERFSIM_OP_CONDITIONAL,
			[JUMPS] = is_branch && kind != PERFSIM_OP_CONDITIONAL },
		.opcode = kind == PERFSIM_OP_CONDITIONAL ? decoded->opcode : 0,
		.modrm_at = decoded->raw.modrm.offset,
		.immediate_at = decoded->raw.imm[0].offset,
		.immediate_size = decoded->raw.imm[0].size / 8,
		.has_target = decoded->raw.imm[0].is_relative,
		.is_lea = decoded->mnemonic == ZYDIS_MNEMONIC_LEA && decoded->operand_width == 64,
		.uses_fs = decoded->attributes & ZYDIS_ATTRIB_HAS_SEGMENT_FS,
		.has_short_address = decoded->address_width == 32,
		.extends_base = extends_base(decoded),
		.extends_index = decoded->raw.rex.X,
	};

	read_operands(&form, decoded, operands);
	if (!form.has_relative)
		form.registers = 0;
	return form;
}

static int64_t signed_at(const uint8_t *bytes, size_t size)
{
	uint64_t value = 0;

	for (size_t i = 0; i < size; i++)
		value = value >> 8 | (uint64_t)bytes[i] << 56;
	return size ? (int64_t)value >> (64 - 8 * size) : 0;
}

int64_t instruction_immediate(const struct instruction *instruction)
{
	const struct form *form = &instruction->form;

	return signed_at(&instruction->bytes[form->immediate_at], form->immediate_size);
}

void instruction_place(struct instruction *instruction, uint64_t ip)
{
	const struct form *form = &instruction->form;
	const uint64_t end = ip + form->length;

	instruction->op = (struct perfsim_op){
		.ip = ip,
		.target = form->has_target ? end + instruction_immediate(instruction) : 0,
		.length = form->length,
		.kind = form->kind,
	};
	instruction->handling = form->handling;
	instruction->relative =
		form->has_relative ? end + signed_at(&instruction->bytes[form->modrm_at + 1], 4)
				   : 0;
}

void instruction_decode(struct instruction *instruction, uint64_t ip, size_t size)
{
	static const struct form unknown = { .length = 1,
					     .handling = HANDLE_STEP,
					     .is[INSTRUCTIONS] = true };
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];

	if (decode(instruction, size, operands)) {
		instruction->form = form_of(&instruction->decoded, operands);
	} else {
		instruction->form = unknown;
		instruction->decoded.mnemonic = ZYDIS_MNEMONIC_INVALID;
	}
	instruction_place(instruction, ip);
}
