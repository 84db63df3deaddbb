/*
 * Where a stopped thread is: its registers, its stack, and its callers by frame pointers.
 * Linux: perf_callchain_user() and perf_reg_value() on x86.
 */
#include "src/run/counting/counting.h"
#include "src/run/files/files.h"

#include <string.h>

enum {
	MAX_CALLERS = 127, /* perf_event_max_stack */
	MAX_STACK_BYTES = 65536,
	MAX_INSTRUCTION_LENGTH = 15,
};

static void read_registers(uint64_t *to, const struct user_regs_struct *regs)
{
	const uint64_t all[PERF_REG_X86_64_MAX] = {
		regs->rax, regs->rbx, regs->rcx, regs->rdx,    regs->rsi, regs->rdi,
		regs->rbp, regs->rsp, regs->rip, regs->eflags, regs->cs,  regs->ss,
		regs->ds,  regs->es,  regs->fs,	 regs->gs,     regs->r8,  regs->r9,
		regs->r10, regs->r11, regs->r12, regs->r13,    regs->r14, regs->r15,
	};

	memcpy(to, all, sizeof(all));
}

static size_t read_callers(uint64_t *callers, const struct tracee *tracee, uint64_t pointer)
{
	struct {
		uint64_t next, return_address;
	} link = { .next = pointer };
	size_t count = 0;

	while (count < MAX_CALLERS && link.next &&
	       !tracee_read(tracee, link.next, &link, sizeof(link)))
		callers[count++] = link.return_address;
	return count;
}

void place_read(struct place *place, const struct tracee *tracee,
		const struct user_regs_struct *regs)
{
	struct perfsim_frame *frame = &place->frame;

	*frame = (struct perfsim_frame){ .size = sizeof(*frame),
					 .ip = regs->rip,
					 .regs = place->regs,
					 .reg_count = ARRAY_SIZE(place->regs) };
	read_registers(place->regs, regs);
	if (demand.callers) {
		place->callers =
			place->callers ?: run_allocated(calloc(MAX_CALLERS, sizeof(uint64_t)));
		frame->callers = place->callers;
		frame->caller_count = read_callers(place->callers, tracee, regs->rbp);
	}
	if (demand.stacks) {
		place->stack = place->stack ?: run_allocated(malloc(MAX_STACK_BYTES));
		frame->stack = place->stack;
		frame->stack_size = tracee_read_some(tracee, regs->rsp, place->stack,
						     min_u64(demand.stack_size, MAX_STACK_BYTES));
	}
}

static bool is_prefix(uint8_t byte)
{
	static const uint8_t legacy[] = { 0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65,
					  0x66, 0x67, 0xf0, 0xf2, 0xf3 };

	return (byte & 0xf0) == 0x40 || memchr(legacy, byte, sizeof(legacy));
}

bool place_is_branch(const struct tracee *tracee, uint64_t address)
{
	uint8_t bytes[MAX_INSTRUCTION_LENGTH + 2] = { 0 };
	const uint8_t *code = bytes;

	tracee_read_some(tracee, address, bytes, MAX_INSTRUCTION_LENGTH);
	while (is_prefix(*code))
		code++;

	const unsigned int extension = code[1] >> 3 & 7;

	switch (code[0]) {
	case 0x70 ... 0x7f: /* jcc */
	case 0xc2 ... 0xc3: /* ret */
	case 0xe0 ... 0xe3: /* loop and jrcxz */
	case 0xe8 ... 0xe9: /* call and jmp */
	case 0xeb:
		return true;
	case 0x0f: /* jcc, with a long offset */
		return (code[1] & 0xf0) == 0x80;
	case 0xff: /* call and jmp, through a pointer */
		return extension >= 2 && extension <= 5;
	default:
		return false;
	}
}
