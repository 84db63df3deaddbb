/*
 * The program of the workload "branches". It has every kind of op, and seeded dice decide its
 * branches, so that no two stretches of its trace look alike.
 */
#include "src/cli/workloads/branchy.h"

#include "sim/compiler.h"

#define DATA_ADDRESS 0x7f0000000000

enum label {
	MAIN = 0,
	ALPHA = 6,
	ALPHA_LOOP = 7,
	ALPHA_END = 14,
	BETA = 15,
	BETA_ELSE = 21,
	BETA_END = 23,
	GAMMA = 24,
	GAMMA_LOAD = 26,
	GAMMA_STORE = 29,
};

/* A conditional branch is taken @quarters of the time; an indirect one goes to either label. */
static const struct line {
	enum perfsim_op_kind kind;
	enum label to, or_to;
	unsigned int quarters;
	const char *function; /* that starts here */
} lines[BRANCHY_LINES] = {
	[MAIN] = { .function = "main" },
	{ .kind = PERFSIM_OP_CALL, .to = ALPHA },
	{ .kind = PERFSIM_OP_LOAD },
	{ .kind = PERFSIM_OP_INDIRECT_CALL, .to = BETA, .or_to = GAMMA, .quarters = 2 },
	{ .kind = PERFSIM_OP_STORE },
	{ .kind = PERFSIM_OP_JUMP, .to = MAIN },

	[ALPHA] = { .function = "alpha" },
	[ALPHA_LOOP] = { .kind = PERFSIM_OP_LOAD },
	{ .kind = PERFSIM_OP_PLAIN },
	{ .kind = PERFSIM_OP_PLAIN },
	{ .kind = PERFSIM_OP_STORE },
	{ .kind = PERFSIM_OP_CONDITIONAL, .to = ALPHA_LOOP, .quarters = 3 },
	{ .kind = PERFSIM_OP_CONDITIONAL, .to = ALPHA_END, .quarters = 2 },
	{ .kind = PERFSIM_OP_CALL, .to = BETA },
	[ALPHA_END] = { .kind = PERFSIM_OP_RETURN },

	[BETA] = { .function = "beta" },
	{ .kind = PERFSIM_OP_LOAD },
	{ .kind = PERFSIM_OP_CONDITIONAL, .to = BETA_ELSE, .quarters = 1 },
	{ .kind = PERFSIM_OP_PLAIN },
	{ .kind = PERFSIM_OP_CALL, .to = GAMMA },
	{ .kind = PERFSIM_OP_JUMP, .to = BETA_END },
	[BETA_ELSE] = { .kind = PERFSIM_OP_STORE },
	{ .kind = PERFSIM_OP_PLAIN },
	[BETA_END] = { .kind = PERFSIM_OP_RETURN },

	[GAMMA] = { .function = "gamma" },
	{ .kind = PERFSIM_OP_INDIRECT_JUMP, .to = GAMMA_LOAD, .or_to = GAMMA_STORE, .quarters = 2 },
	[GAMMA_LOAD] = { .kind = PERFSIM_OP_LOAD },
	{ .kind = PERFSIM_OP_PLAIN },
	{ .kind = PERFSIM_OP_RETURN },
	[GAMMA_STORE] = { .kind = PERFSIM_OP_STORE },
	{ .kind = PERFSIM_OP_PLAIN },
	{ .kind = PERFSIM_OP_RETURN },
};

/* A branch forward gets its target only in the second pass. */
static int assemble(struct branchy *program, enum perfsim_arch arch)
{
	struct perfsim_symbol *symbol = NULL;
	size_t size = 0;

	for (size_t i = 0; i < BRANCHY_LINES; i++) {
		struct perfsim_op *op = &program->ops[i];

		op->kind = lines[i].kind;
		op->ip = BRANCHY_ADDRESS + size;
		op->target = program->ops[lines[i].to].ip ?: op->ip;

		const int length = perfsim_op_assemble(arch, op, program->code + size);

		if (length < 0)
			return length;
		if (!symbol || lines[i].function) {
			symbol = symbol ? symbol + 1 : program->symbols;
			*symbol = (struct perfsim_symbol){ lines[i].function, op->ip, 0 };
		}
		op->length = length;
		symbol->length += length;
		size += length;
	}
	program->image = *PERFSIM_OPTIONS(
		image, .arch = arch, .address = BRANCHY_ADDRESS, .code = program->code,
		.code_size = size, .symbols = program->symbols, .symbol_count = BRANCHY_FUNCTIONS);
	return 0;
}

int branchy_load(struct branchy *program, enum perfsim_arch arch)
{
	*program = (struct branchy){ .dice = 1 };

	const int error = assemble(program, arch);

	return error ?: assemble(program, arch);
}

static unsigned int roll(struct branchy *program, unsigned int sides)
{
	program->dice = program->dice * 1664525 + 1013904223;
	return (program->dice >> 16) % sides;
}

/* Returns the line that a branch goes on with. */
static size_t branch(struct branchy *program, const struct line *line, struct perfsim_op *op)
{
	const bool first_choice = !line->quarters || roll(program, 4) < line->quarters;
	const size_t next = program->line + 1;

	if (line->kind == PERFSIM_OP_RETURN)
		return program->returns[--program->depth];
	if (line->kind == PERFSIM_OP_CALL || line->kind == PERFSIM_OP_INDIRECT_CALL)
		program->returns[program->depth++] = next;
	if (first_choice)
		return line->to;
	op->flags |= PERFSIM_OP_MISS; /* the first choice is the one predicted */
	if (line->kind != PERFSIM_OP_CONDITIONAL)
		return line->or_to;
	op->flags |= PERFSIM_OP_NOT_TAKEN;
	return next;
}

struct perfsim_op branchy_step(struct branchy *program)
{
	const struct line *line = &lines[program->line];
	struct perfsim_op op = program->ops[program->line];

	op.latency = 1;
	if (line->kind >= PERFSIM_OP_CONDITIONAL) {
		program->line = branch(program, line, &op);
		if (!(op.flags & PERFSIM_OP_NOT_TAKEN))
			op.target = program->ops[program->line].ip;
		program->turns += program->line == MAIN;
		return op;
	}
	if (line->kind != PERFSIM_OP_PLAIN) {
		op.target = DATA_ADDRESS + sizeof(uint64_t) * roll(program, 4096);
		op.flags = roll(program, 8) ? 0 : PERFSIM_OP_MISS;
		op.latency = op.flags ? 120 : 4;
	}
	program->line++;
	return op;
}
