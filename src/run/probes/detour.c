/*
 * A single step over a copy of a probed instruction, which must do what it would have done in
 * place. Linux: arch_uprobe_pre_xol() and arch_uprobe_post_xol().
 *
 * The copy does not depend on where the instruction is: a spare register holds the address of an
 * operand that is relative to rip, and a direct branch goes to the byte after the copy's next.
 */
#include "src/run/counting/counting.h"
#include "src/run/probes/probes.h"
#include "src/run/translate/copy.h"

#include <string.h>

#define FAULTS (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE))

/* Other threads may be in the copy, but it is only ever written with the same bytes again. */
static int write_copy(const struct tracee *tracee, struct site *site, uint64_t address,
		      const struct instruction *instruction)
{
	const ZydisDecodedInstruction *decoded = &instruction->decoded;
	uint64_t words[COPY_SIZE / sizeof(uint64_t)] = { 0 };
	uint8_t *bytes = memcpy(words, instruction->bytes, instruction->op.length);
	const int base = instruction->relative ? copy_rebase(instruction, bytes) : NO_REGISTER;

	if (decoded->raw.imm[0].is_relative)
		memcpy(&bytes[decoded->raw.imm[0].offset], &(uint32_t){ 1 },
		       decoded->raw.imm[0].size / 8);
	for (size_t i = 0; !site->has_copy && i < ARRAY_SIZE(words); i++)
		thread_poke(tracee->tid, address + i * sizeof(words[0]), words[i]);
	site->has_copy = true;
	return base;
}

/* A handler that ran first would come back to the breakpoint, and so signals wait. */
void detour_begin(struct tracee *tracee, const struct instruction *instruction)
{
	const struct sites *sites = sites_of(tracee);
	struct site *site = site_at(sites, instruction->op.ip);
	struct detour *detour = &tracee->probing->detour;
	struct user_regs_struct regs = tracee->regs;

	detour->copy = sites->area + (1ULL + site->spot->number) * COPY_SIZE;
	detour->op = instruction->op;
	detour->base = write_copy(tracee, site, detour->copy, instruction);
	if (detour->base != NO_REGISTER) {
		detour->own_base = *translator_register(&regs, detour->base);
		*translator_register(&regs, detour->base) = instruction->relative;
	}
	regs.rip = detour->copy;
	regs.orig_rax = -1ULL;
	thread_set_registers(tracee->tid, &regs);
	detour->signal_mask = thread_get_mask(tracee->tid);
	thread_set_mask(tracee->tid, detour->signal_mask | ~FAULTS);
}

/* A fault of the instruction itself gives its address. */
static void correct_fault(const struct tracee *tracee, const struct detour *detour)
{
	siginfo_t info;

	if (!thread_get_signal(tracee->tid, &info) || info.si_code <= 0 ||
	    (uintptr_t)info.si_addr != detour->copy)
		return;
	info.si_addr = (void *)detour->op.ip;
	thread_set_signal(tracee->tid, &info);
}

/* A string instruction traps at each repeat with no move, and as on Linux each is another hit. */
static bool has_stepped(const struct tracee *tracee, const struct stop *stop)
{
	siginfo_t info;

	return stop->kind == STOP_SIGNAL && stop->status == SIGTRAP &&
	       !tracee->traps.is_next_taken && thread_get_signal(tracee->tid, &info) &&
	       info.si_code == TRAP_TRACE;
}

void detour_end(struct tracee *tracee, const struct stop *stop)
{
	struct probing *probing = tracee->probing;
	struct detour *detour = &probing->detour;
	struct user_regs_struct *regs = &tracee->regs;
	const struct perfsim_op *op = &detour->op;
	const uint64_t moved = regs->rip - detour->copy, next = op->ip + op->length;

	if (moved <= op->length)
		regs->rip = op->ip + moved;
	else if (moved == op->length + 1U)
		regs->rip = op->target;
	if (moved && (op->kind == PERFSIM_OP_CALL || op->kind == PERFSIM_OP_INDIRECT_CALL))
		tracee_write(tracee, regs->rsp, &next, sizeof(next));
	if (detour->base != NO_REGISTER)
		*translator_register(regs, detour->base) = detour->own_base;
	thread_set_registers(tracee->tid, regs);
	if (stop->kind == STOP_SIGNAL && stop->status != SIGTRAP)
		correct_fault(tracee, detour);
	if (moved || has_stepped(tracee, stop))
		probing->passing = 0;
	traps_close(tracee, stop);
	thread_set_mask(tracee->tid, detour->signal_mask);

	probing->has_just_passed = moved;
	detour->copy = 0;
}
