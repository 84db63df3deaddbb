/*
 * The program of the workload "branches": its code for either architecture, and a CPU to walk it.
 */
#ifndef CLI_WORKLOADS_BRANCHY_H
#define CLI_WORKLOADS_BRANCHY_H

#include <perfsim/trace_unit.h>

enum {
	BRANCHY_ADDRESS = 0x401000,
	BRANCHY_LINES = 32,
	BRANCHY_FUNCTIONS = 4,
	BRANCHY_TURNS = 4096,			    /* of main's loop, in the workload */
	BRANCHY_SNAPSHOT_TURNS = BRANCHY_TURNS / 2, /* between its snapshots */
};

struct branchy {
	struct perfsim_image image; /* it points into this struct */
	struct perfsim_symbol symbols[BRANCHY_FUNCTIONS];
	uint8_t code[BRANCHY_LINES * PERFSIM_MAX_OP_LENGTH];
	struct perfsim_op ops[BRANCHY_LINES];

	size_t line; /* the next to execute */
	size_t returns[BRANCHY_FUNCTIONS], depth;
	uint32_t dice;
	unsigned int turns; /* of main's loop, so far */
};

/* Assemble @program, and put it at the start of main. Returns 0 or the assembler's error. */
int branchy_load(struct branchy *program, enum perfsim_arch arch);

/* The next instruction. Every run gives the same ones. */
struct perfsim_op branchy_step(struct branchy *program);

#endif
