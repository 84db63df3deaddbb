/*
 * A single step and a debug register each end in a SIGTRAP, and if that is blocked the host resets
 * the program's handler for it. So it is unblocked while the thread runs with either, and a real
 * one that gets in meanwhile is held back here.
 */
#include "src/run/counting/counting.h"

#include <unistd.h>

/* The host lets us repeat the details only of a signal that was queued, as ours are. */
void traps_release(struct tracee *tracee)
{
	const pid_t pid = tracee->process->pid;
	siginfo_t *held = &tracee->traps.held;

	if (held->si_signo && syscall(SYS_rt_tgsigqueueinfo, pid, tracee->tid, SIGTRAP, held))
		tgkill(pid, tracee->tid, SIGTRAP);
	held->si_signo = 0;
}

void traps_open(struct tracee *tracee)
{
	const uint64_t mask = thread_get_mask(tracee->tid);

	tracee->traps.are_blocked = mask & SIGNAL_BIT(SIGTRAP);
	if (tracee->traps.are_blocked)
		thread_set_mask(tracee->tid, mask & ~SIGNAL_BIT(SIGTRAP));
	else
		traps_release(tracee);
}

void traps_close(struct tracee *tracee, const struct stop *stop)
{
	struct traps *traps = &tracee->traps;
	siginfo_t info;

	if (!traps->are_blocked)
		return;
	traps->are_blocked = false;
	thread_set_mask(tracee->tid, thread_get_mask(tracee->tid) | SIGNAL_BIT(SIGTRAP));
	if (stop->kind == STOP_CALL) {
		traps_release(tracee);
	} else if (stop->kind == STOP_SIGNAL && stop->status == SIGTRAP &&
		   thread_get_signal(tracee->tid, &info) && info.si_code != TRAP_TRACE) {
		traps->held = info;
		traps->is_next_taken = true;
	}
}

bool traps_take_signal(struct tracee *tracee, const siginfo_t *info)
{
	const bool is_taken = tracee->traps.is_next_taken && info->si_signo == SIGTRAP;

	if (is_taken)
		tracee->traps.is_next_taken = false;
	return is_taken;
}
