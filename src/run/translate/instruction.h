/*
 * One x86-64 instruction: what it counts as, where it goes, and whether a copy of it can run.
 */
#ifndef RUN_TRANSLATE_INSTRUCTION_H
#define RUN_TRANSLATE_INSTRUCTION_H

#include "src/run/supervisor.h"
#include "src/run/translate/classes.h"

#include <Zydis/Zydis.h>

enum handling {
	HANDLE_COPY,
	HANDLE_BRANCH,
	HANDLE_SYSTEM_CALL,
	/* The rest are never translated. */
	HANDLE_STEP, /* it runs where it is, in a single step */
	HANDLE_CPUID,
	HANDLE_RDPMC,
};

struct instruction {
	struct perfsim_op op; /* with the target of a direct branch */
	enum handling handling;
	bool is[CLASSES];
	uint64_t relative; /* the address of an operand that is relative to rip, or 0 */
	uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* Decode the first @size of @instruction's bytes. What is no instruction is stepped, and faults. */
void instruction_decode(struct instruction *instruction, uint64_t ip, size_t size);

static inline uint64_t instruction_end(const struct instruction *instruction)
{
	return instruction->op.ip + instruction->op.length;
}

#endif
