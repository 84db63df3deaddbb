/*
 * A program that has names but no code: a row of equal functions, each of which is one loop.
 */
#ifndef CLI_WORKLOADS_FUNCTIONS_H
#define CLI_WORKLOADS_FUNCTIONS_H

#include "src/cli/cli.h"

#define FUNCTION_SIZE 0x100UL
#define INSTRUCTION_SIZE 4

#define FUNCTION_ADDRESS(number) (0x401000 + FUNCTION_SIZE * (number))

/* A row of a table of symbols, and the image of the whole @table. */
#define FUNCTION(number, name) [number] = { name, FUNCTION_ADDRESS(number), FUNCTION_SIZE }
#define FUNCTIONS_IMAGE(table)                                                              \
	PERFSIM_OPTIONS(image, .address = FUNCTION_ADDRESS(0),                              \
			.code_size = ARRAY_SIZE(table) * FUNCTION_SIZE, .symbols = (table), \
			.symbol_count = ARRAY_SIZE(table))

/* Spend the counts of @work in the function @number, which has @depth @callers. */
static inline void function_run(int number, struct perfsim_work work, const uint64_t *callers,
				size_t depth)
{
	work.size = sizeof(work);
	work.frame = PERFSIM_OPTIONS(frame, .ip = FUNCTION_ADDRESS(number), .callers = callers,
				     .caller_count = depth);
	work.ip_step = INSTRUCTION_SIZE;
	work.loop_length = FUNCTION_SIZE / INSTRUCTION_SIZE;
	cli_check(perfsim_run(&work));
}

#endif
