/*
 * Single-stepping: for the few instructions that are not translated, and for all of them with
 * --counts steps, which is the reference that translation is tested against.
 *
 * A step ends in a SIGTRAP, and if that is blocked the host resets the program's handler for it.
 * So it is unblocked for each step, and a real one that gets in meanwhile is held back here.
 */
#include "src/run/counting/counting.h"

#include <asm/processor-flags.h>
#include <string.h>
#include <unistd.h>

#define TRAP_BIT (1ULL << (SIGTRAP - 1))

/* Returns whether that changed anything. */
static bool block_traps(const struct tracee *tracee, bool blocked)
{
	const uint64_t mask = thread_get_mask(tracee->tid);

	if (!!(mask & TRAP_BIT) == blocked)
		return false;
	thread_set_mask(tracee->tid, mask ^ TRAP_BIT);
	return true;
}

/* The host lets us repeat the details only of a signal that was queued, as ours are. */
void steps_release_signal(struct tracee *tracee)
{
	const pid_t pid = tracee->process->pid;
	siginfo_t *held = &tracee->step.held_trap;

	if (held->si_signo && syscall(SYS_rt_tgsigqueueinfo, pid, tracee->tid, SIGTRAP, held))
		tgkill(pid, tracee->tid, SIGTRAP);
	held->si_signo = 0;
}

void steps_begin(struct tracee *tracee, const struct instruction *instruction)
{
	const ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
	struct step *step = &tracee->step;

	step->op = instruction->op;
	memcpy(step->is, instruction->is, sizeof(step->is));
	step->is_unknown = mnemonic == ZYDIS_MNEMONIC_INVALID;
	step->pushes_flags = mnemonic == ZYDIS_MNEMONIC_PUSHF || mnemonic == ZYDIS_MNEMONIC_PUSHFQ;
	step->pops_flags = mnemonic == ZYDIS_MNEMONIC_POPF || mnemonic == ZYDIS_MNEMONIC_POPFQ ||
			   mnemonic == ZYDIS_MNEMONIC_IRETQ;
	step->blocks_traps = block_traps(tracee, false);
	if (!step->blocks_traps)
		steps_release_signal(tracee);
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
static bool take_trap(struct tracee *tracee)
{
	struct step *step = &tracee->step;
	siginfo_t info;

	if (!thread_get_signal(tracee->tid, &info) || info.si_signo != SIGTRAP)
		return false;
	if (info.si_code != TRAP_TRACE && step->blocks_traps) {
		step->held_trap = info;
		step->owes_trap = true;
	}
	return info.si_code == TRAP_TRACE && !step->owes_trap;
}

bool steps_end(struct tracee *tracee, struct stop *stop)
{
	struct step *step = &tracee->step;
	const bool has_moved = tracee->regs.rip != step->op.ip;
	bool has_retired = false;

	if (step->blocks_traps)
		block_traps(tracee, true);
	if (stop->kind == STOP_JOB || stop->kind == STOP_INTERRUPT) {
		/* A stop of the whole process can come between the instruction and its trap. */
		has_retired = has_moved;
		step->owes_trap |= has_moved;
	} else if (stop->kind == STOP_SIGNAL && take_trap(tracee)) {
		/* A string instruction traps at each repeat, and retires once. */
		has_retired = has_moved || step->op.kind != PERFSIM_OP_PLAIN;
		stop->kind = STOP_INTERRUPT;
	}
	hide_trap_flag(tracee, has_retired);
	return has_retired;
}

bool steps_take_signal(struct tracee *tracee, const siginfo_t *info)
{
	const bool is_owed = tracee->step.owes_trap && info->si_signo == SIGTRAP;

	if (is_owed)
		tracee->step.owes_trap = false;
	return is_owed;
}
