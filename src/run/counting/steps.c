/*
 * Single-stepping: for the few instructions that are not translated, and for all of them with
 * --counts steps, which is the reference that translation is tested against.
 */
#include "src/run/counting/counting.h"

#include <asm/processor-flags.h>
#include <string.h>

void steps_begin(struct tracee *tracee, const struct instruction *instruction)
{
	const ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
	struct step *step = &tracee->step;

	step->op = instruction->op;
	memcpy(step->is, instruction->form.is, sizeof(step->is));
	step->is_counted = exact_is_needed(tracee);
	step->is_unknown = mnemonic == ZYDIS_MNEMONIC_INVALID;
	step->pushes_flags = mnemonic == ZYDIS_MNEMONIC_PUSHF || mnemonic == ZYDIS_MNEMONIC_PUSHFQ;
	step->pops_flags = mnemonic == ZYDIS_MNEMONIC_POPF || mnemonic == ZYDIS_MNEMONIC_POPFQ ||
			   mnemonic == ZYDIS_MNEMONIC_IRETQ;
}

/* A step sets the trap flag. The host hides that, except from pushf, and in steps after a popf. */
static void hide_trap_flag(struct tracee *tracee, bool has_retired)
{
	const struct step *step = &tracee->step;
	uint16_t flags;

	if ((tracee->regs.eflags & X86_EFLAGS_TF) && !(has_retired && step->pops_flags)) {
		tracee->regs.eflags &= ~X86_EFLAGS_TF;
		thread_set_registers(tracee->tid, &tracee->regs);
	}
	if (!has_retired || !step->pushes_flags ||
	    tracee_read(tracee, tracee->regs.rsp, &flags, sizeof(flags)))
		return;
	flags &= ~X86_EFLAGS_TF;
	tracee_write(tracee, tracee->regs.rsp, &flags, sizeof(flags));
}

/* Returns whether the stop is the trap that ends a step. */
static bool is_its_trap(const struct tracee *tracee)
{
	siginfo_t info;

	return thread_get_signal(tracee->tid, &info) && info.si_signo == SIGTRAP &&
	       info.si_code == TRAP_TRACE && !tracee->traps.is_next_taken;
}

bool steps_end(struct tracee *tracee, struct stop *stop)
{
	const struct step *step = &tracee->step;
	const bool has_moved = tracee->regs.rip != step->op.ip;
	bool has_retired = false;

	if (stop->kind == STOP_JOB || stop->kind == STOP_INTERRUPT) {
		/* A stop of the whole process can come between the instruction and its trap. */
		has_retired = has_moved;
		tracee->traps.is_next_taken |= has_moved;
	} else if (stop->kind == STOP_SIGNAL && is_its_trap(tracee)) {
		/* A string instruction traps at each repeat, and retires once. */
		has_retired = has_moved || step->op.kind != PERFSIM_OP_PLAIN;
		stop->kind = STOP_INTERRUPT;
	}
	hide_trap_flag(tracee, has_retired);
	return has_retired;
}
