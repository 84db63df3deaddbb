/*
 * Single-stepping, for --counts exact. A step stops short of a system call, which the thread then
 * makes again without stepping, so none is made unseen.
 *
 * A step ends in a SIGTRAP, and if that is blocked the host resets the program's handler for it.
 * So it is unblocked for each step, and a real one that gets in meanwhile is held back here.
 */
#include "src/run/counting/counting.h"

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
static void release_trap(struct tracee *tracee)
{
	const pid_t pid = tracee->process->pid;

	if (syscall(SYS_rt_tgsigqueueinfo, pid, tracee->tid, SIGTRAP, &tracee->held_trap))
		tgkill(pid, tracee->tid, SIGTRAP);
	tracee->held_trap.si_signo = 0;
}

bool steps_begin(struct tracee *tracee, int signal)
{
	if (signal)
		tracee->must_enter = false;
	tracee->stepping = run_options.counts == COUNTS_EXACT && tracee->in_user_mode &&
			   !tracee->must_enter && perfsim_counters_in_use() > 0;
	/* A handler's frame must save the true mask. */
	tracee->blocks_traps = tracee->stepping && !signal && block_traps(tracee, false);
	if (tracee->held_trap.si_signo && !tracee->blocks_traps)
		release_trap(tracee);
	return tracee->stepping;
}

void steps_end(struct tracee *tracee)
{
	if (tracee->blocks_traps)
		block_traps(tracee, true);
}

bool steps_take_signal(struct tracee *tracee, const siginfo_t *info,
		       const struct user_regs_struct *before)
{
	if (!tracee->stepping || info->si_signo != SIGTRAP)
		return false;
	if (info->si_code == TRAP_TRACE)
		counts_at_step(tracee, before);
	else if (info->si_code == SIGTRAP)
		return true; /* a step into a handler, before its first instruction */
	else if (tracee->blocks_traps)
		tracee->held_trap = *info;
	else
		return false;
	return true;
}
