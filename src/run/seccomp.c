/*
 * The seccomp filters that the program installs. The host enforces them. We keep a copy only to
 * know at the entry stop what they will say. Linux: kernel/seccomp.c.
 */
#include "src/run/seccomp.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>

struct seccomp_filter {
	unsigned int references;
	struct seccomp_filter *older;
	uint32_t length; /* 0 for strict mode */
	struct sock_filter code[];
};

struct registers {
	uint32_t a, x, memory[BPF_MEMWORDS];
};

static uint32_t load(const struct registers *r, struct sock_filter op,
		     const struct seccomp_data *data)
{
	uint32_t word = op.k;

	if (BPF_MODE(op.code) == BPF_ABS && op.k <= sizeof(*data) - sizeof(word))
		memcpy(&word, (const char *)data + op.k, sizeof(word));
	if (BPF_MODE(op.code) == BPF_MEM)
		return r->memory[op.k % BPF_MEMWORDS];
	return BPF_MODE(op.code) == BPF_LEN ? sizeof(*data) : word;
}

static uint32_t calculate(uint16_t code, uint32_t a, uint32_t b)
{
	/* clang-format off */
	switch (BPF_OP(code)) {
	case BPF_ADD: return a + b;
	case BPF_SUB: return a - b;
	case BPF_MUL: return a * b;
	case BPF_DIV: return a / b;
	case BPF_AND: return a & b;
	case BPF_OR:  return a | b;
	case BPF_XOR: return a ^ b;
	case BPF_LSH: return a << b % 32;
	case BPF_RSH: return a >> b % 32;
	default:      return -a;
	}
	/* clang-format on */
}

/* How many instructions a jump skips. */
static uint32_t jump(struct sock_filter op, uint32_t a, uint32_t b)
{
	/* clang-format off */
	switch (BPF_OP(op.code)) {
	case BPF_JEQ:  return a == b ? op.jt : op.jf;
	case BPF_JGT:  return a > b ? op.jt : op.jf;
	case BPF_JGE:  return a >= b ? op.jt : op.jf;
	case BPF_JSET: return a & b ? op.jt : op.jf;
	default:       return op.k;
	}
	/* clang-format on */
}

/* The host has checked the code, but the program could change it before we read it. */
static uint32_t evaluate(const struct seccomp_filter *filter, const struct seccomp_data *data)
{
	struct registers r = { 0 };

	for (uint64_t at = 0; at < filter->length; at++) {
		const struct sock_filter op = filter->code[at];
		const uint32_t operand = BPF_SRC(op.code) == BPF_X ? r.x : op.k;

		switch (BPF_CLASS(op.code)) {
		case BPF_LD:
			r.a = load(&r, op, data);
			break;
		case BPF_LDX:
			r.x = load(&r, op, data);
			break;
		case BPF_ST:
		case BPF_STX:
			r.memory[op.k % BPF_MEMWORDS] = BPF_CLASS(op.code) == BPF_ST ? r.a : r.x;
			break;
		case BPF_ALU:
			if (BPF_OP(op.code) == BPF_DIV && !operand)
				return SECCOMP_RET_KILL_THREAD;
			r.a = calculate(op.code, r.a, operand);
			break;
		case BPF_JMP:
			at += jump(op, r.a, operand);
			break;
		case BPF_RET:
			return BPF_RVAL(op.code) == BPF_A ? r.a : op.k;
		default:
			r.a = r.x = BPF_MISCOP(op.code) == BPF_TAX ? r.a : r.x;
		}
	}
	return SECCOMP_RET_KILL_THREAD;
}

static bool allows(const struct seccomp_filter *filter, const struct call *call)
{
	struct seccomp_data data = { .nr = call->number,
				     .arch = AUDIT_ARCH_X86_64,
				     .instruction_pointer = call->entry.rip };

	if (!filter->length)
		return data.nr == SYS_read || data.nr == SYS_write || data.nr == SYS_exit ||
		       data.nr == SYS_rt_sigreturn;
	memcpy(data.args, call->args, sizeof(data.args));

	const uint32_t action = evaluate(filter, &data) & SECCOMP_RET_ACTION_FULL;

	return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG;
}

bool seccomp_allows(const struct tracee *tracee)
{
	const struct seccomp_filter *filter = tracee->seccomp;

	while (filter && allows(filter, &tracee->call))
		filter = filter->older;
	return !filter;
}

void seccomp_share(struct tracee *tracee, struct seccomp_filter *filter)
{
	struct seccomp_filter *own = tracee->seccomp;

	if (filter)
		filter->references++;
	tracee->seccomp = filter;
	while (own && !--own->references) {
		struct seccomp_filter *older = own->older;

		free(own);
		own = older;
	}
}

/* @address is that of a struct sock_fprog, or 0 for strict mode. */
static void install(struct tracee *tracee, uint64_t address)
{
	struct sock_fprog program = { 0 };

	if (address && tracee_read(tracee, address, &program, sizeof(program)))
		return;

	const size_t size = program.len * sizeof(struct sock_filter);
	struct seccomp_filter *filter = run_allocated(malloc(sizeof(*filter) + size));

	if (tracee_read(tracee, (uintptr_t)program.filter, filter->code, size)) {
		free(filter);
		return;
	}
	filter->references = 1;
	filter->older = tracee->seccomp;
	filter->length = program.len;
	tracee->seccomp = filter;
}

static void leave_prctl(struct tracee *tracee)
{
	const struct call *call = &tracee->call;

	if ((int)call->args[0] == PR_SET_SECCOMP && !call->result)
		install(tracee, call->args[1] == SECCOMP_MODE_FILTER ? call->args[2] : 0);
}

/* A result above 0 is a listener's descriptor, or else the id of a thread that was in the way. */
static void leave_seccomp(struct tracee *tracee)
{
	const struct call *call = &tracee->call;
	const unsigned int operation = call->args[0], flags = call->args[1];
	struct tracee *other;

	if (operation > SECCOMP_SET_MODE_FILTER || call->result < 0 ||
	    (call->result && !(flags & SECCOMP_FILTER_FLAG_NEW_LISTENER)))
		return;
	install(tracee, call->args[2]);
	if (flags & SECCOMP_FILTER_FLAG_TSYNC)
		LIST_FOREACH(other, &tracees, node)
			if (other->process == tracee->process)
				seccomp_share(other, tracee->seccomp);
}

const struct hook seccomp_hooks[] = {
	{ SYS_prctl, NULL, leave_prctl },
	{ SYS_seccomp, NULL, leave_seccomp },
	{ 0 },
};
