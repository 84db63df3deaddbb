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

/* What follows from an instruction's bytes up to any displacement or immediate. */
struct form {
	uint8_t length, kind, handling; /* as in struct instruction */
	bool is[CLASSES];
	uint16_t registers; /* if it has_relative, a bit for each general one that is an operand */
	uint8_t opcode;	    /* of a conditional branch */
	uint8_t modrm_at, immediate_at, immediate_size : 4;
	bool has_target : 1;   /* the immediate is relative to rip */
	bool has_relative : 1; /* an operand in memory is, by the four bytes after ModRM */
	bool is_lea : 1;       /* of 64 bits */
	bool uses_fs : 1, has_short_address : 1;
	bool extends_base : 1, extends_index : 1; /* a prefix adds 8 to that register's number */
};

struct instruction {
	struct perfsim_op op; /* with the target of a direct branch */
	enum handling handling;
	uint64_t relative; /* the address of an operand that is relative to rip, or 0 */
	struct form form;
	uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
	ZydisDecodedInstruction decoded; /* only instruction_decode() fills this in */
};

/* Decode the first @size of @instruction's bytes. What is no instruction is stepped, and faults. */
void instruction_decode(struct instruction *instruction, uint64_t ip, size_t size);

/* Fill in the rest of an instruction at @ip, from its form and its bytes. */
void instruction_place(struct instruction *instruction, uint64_t ip);

/* Its first immediate, taken as signed, or 0. */
int64_t instruction_immediate(const struct instruction *instruction);

static inline uint64_t instruction_end(const struct instruction *instruction)
{
	return instruction->op.ip + instruction->op.length;
}

#endif
