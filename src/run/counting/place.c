/*
 * Where a stopped thread is: its registers, its stack, and its callers by frame pointers.
 * Linux: perf_callchain_user() and perf_reg_value() on x86.
 */
#include "src/run/counting/counting.h"
#include "src/run/files/files.h"
#include "src/run/probes/probes.h"

#include <asm/processor-flags.h>
#include <string.h>

enum {
	MAX_CALLERS = 127, /* perf_event_max_stack */
	MAX_STACK_BYTES = 65536,
};

static void read_registers(uint64_t *to, const struct user_regs_struct *regs)
{
	const uint64_t flags = regs->eflags & ~X86_EFLAGS_RF; /* which depends on how it stopped */
	const uint64_t all[PERF_REG_X86_64_MAX] = {
		regs->rax, regs->rbx, regs->rcx, regs->rdx, regs->rsi, regs->rdi,
		regs->rbp, regs->rsp, regs->rip, flags,	    regs->cs,  regs->ss,
		regs->ds,  regs->es,  regs->fs,	 regs->gs,  regs->r8,  regs->r9,
		regs->r10, regs->r11, regs->r12, regs->r13, regs->r14, regs->r15,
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

void place_move(struct tracee *tracee, struct place *place)
{
	const struct user_regs_struct *regs = &tracee->regs;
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
		frame->caller_count = uprobes_correct_callers(
			tracee, place->callers, read_callers(place->callers, tracee, regs->rbp),
			MAX_CALLERS);
	}
	if (demand.stacks) {
		place->stack = place->stack ?: run_allocated(malloc(MAX_STACK_BYTES));
		frame->stack = place->stack;
		frame->stack_size = tracee_read_some(tracee, regs->rsp, place->stack,
						     min_u64(demand.stack_size, MAX_STACK_BYTES));
	}
	if (demand.branch_stacks)
		branches_read(place, tracee);
	run_check(perfsim_task_set_frame(frame));
}
