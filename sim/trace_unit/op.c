/*
 * Instructions as x86-64 and A64 machine code. PT and ETM leave out whatever a decoder can learn
 * by walking the program, so a trace of theirs is useless without it.
 */
#include "sim/error.h"
#include "sim/trace_unit/encode.h"

#include <inttypes.h>
#include <string.h>

#define OP_KINDS (PERFSIM_OP_RETURN + 1)
#define OP_FLAGS (2 * PERFSIM_OP_DATA_LOSS - 1)

/* An instruction with a displacement of 0, and the field that the displacement goes in. */
struct form {
	uint64_t code;
	uint8_t length, shift, bits;
};

static const struct form forms[][OP_KINDS] = {
	[PERFSIM_ARCH_X86_64] = {
		[PERFSIM_OP_PLAIN] = { 0xc0ff48, 3, 0, 0 },	   /* inc %rax */
		[PERFSIM_OP_LOAD] = { 0x078b48, 3, 0, 0 },	   /* mov (%rdi), %rax */
		[PERFSIM_OP_STORE] = { 0x078948, 3, 0, 0 },	   /* mov %rax, (%rdi) */
		[PERFSIM_OP_CONDITIONAL] = { 0x850f, 6, 16, 32 },  /* jne */
		[PERFSIM_OP_JUMP] = { 0xe9, 5, 8, 32 },		   /* jmp */
		[PERFSIM_OP_CALL] = { 0xe8, 5, 8, 32 },		   /* call */
		[PERFSIM_OP_INDIRECT_JUMP] = { 0xe0ff, 2, 0, 0 },  /* jmp *%rax */
		[PERFSIM_OP_INDIRECT_CALL] = { 0xd0ff, 2, 0, 0 },  /* call *%rax */
		[PERFSIM_OP_RETURN] = { 0xc3, 1, 0, 0 },	   /* ret */
	},
	[PERFSIM_ARCH_AARCH64] = {
		[PERFSIM_OP_PLAIN] = { 0x91000400, 4, 0, 0 },	      /* add x0, x0, #1 */
		[PERFSIM_OP_LOAD] = { 0xf9400020, 4, 0, 0 },	      /* ldr x0, [x1] */
		[PERFSIM_OP_STORE] = { 0xf9000020, 4, 0, 0 },	      /* str x0, [x1] */
		[PERFSIM_OP_CONDITIONAL] = { 0x54000001, 4, 5, 19 },  /* b.ne */
		[PERFSIM_OP_JUMP] = { 0x14000000, 4, 0, 26 },	      /* b */
		[PERFSIM_OP_CALL] = { 0x94000000, 4, 0, 26 },	      /* bl */
		[PERFSIM_OP_INDIRECT_JUMP] = { 0xd61f0000, 4, 0, 0 }, /* br x0 */
		[PERFSIM_OP_INDIRECT_CALL] = { 0xd63f0000, 4, 0, 0 }, /* blr x0 */
		[PERFSIM_OP_RETURN] = { 0xd65f03c0, 4, 0, 0 },	      /* ret */
	},
};

static int check_kind(const struct perfsim_op *op)
{
	if (op->kind < OP_KINDS)
		return 0;
	return refuse(EINVAL, "the op at %#" PRIx64 " is of unknown kind %u", op->ip, op->kind);
}

int op_check(const struct perfsim_op *op)
{
	if (!op->length || op->length > PERFSIM_MAX_OP_LENGTH)
		return refuse(EINVAL, "the op at %#" PRIx64 " needs a length from 1 to %d", op->ip,
			      PERFSIM_MAX_OP_LENGTH);
	if (op->flags & ~OP_FLAGS)
		return refuse(EINVAL, "the op at %#" PRIx64 " has unknown flags", op->ip);
	if (op->flags & PERFSIM_OP_NOT_TAKEN && op->kind != PERFSIM_OP_CONDITIONAL)
		return refuse(EINVAL, "the op at %#" PRIx64 " is not taken, yet has no condition",
			      op->ip);
	return check_kind(op);
}

int perfsim_op_assemble(enum perfsim_arch arch, const struct perfsim_op *op, void *code)
{
	if (!op || !code)
		return refuse_null("the instruction, or the place for its code,");
	if ((unsigned int)arch >= ARRAY_SIZE(forms))
		return refuse(EINVAL, "unknown architecture %d", arch);
	if (check_kind(op))
		return -EINVAL;

	const struct form *form = &forms[arch][op->kind];
	const bool is_arm = arch == PERFSIM_ARCH_AARCH64;
	/* x86 counts bytes from the next instruction, and Arm counts words from this one. */
	const int64_t distance = op->target - op->ip - (is_arm ? 0 : form->length);
	const uint64_t displacement = form->bits ? distance / (is_arm ? 4 : 1) : 0;
	const uint64_t mask = (1ULL << form->bits) - 1;
	struct packets out = { 0 };

	if (is_arm && (op->ip % 4 || (form->bits && op->target % 4)))
		return refuse(EINVAL, "A64 code lies at multiples of 4, unlike the op at %#" PRIx64,
			      op->ip);
	if (displacement + (mask + 1) / 2 > mask)
		return refuse(ERANGE, "the branch at %#" PRIx64 " cannot reach %#" PRIx64, op->ip,
			      op->target);
	packets_put(&out, form->code | (displacement & mask) << form->shift, form->length);
	memcpy(code, out.bytes, out.size);
	return form->length;
}
