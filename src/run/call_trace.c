/*
 * Firing the tracepoints of system calls where Linux does, which is not always at ptrace's stops.
 * Linux: syscall_trace_enter() and syscall_exit_work().
 *
 * - The entry stop comes before seccomp, and sys_enter after it.
 * - A call can be cut short and made again only because it is traced: by an ignored signal, or by
 *   the supervisor. So such an exit is held back until a signal shows that Linux would have it.
 * - A thread that is killed in a call returns from it, but does not stop there.
 */
#include "src/run/call_trace.h"
#include "src/kernel/sys/probes.h"
#include "src/run/counting/counting.h"
#include "src/run/seccomp.h"
#include "src/run/tasks/tasks.h"

/* The results of a call that a signal has cut short, besides SYS_WILL_RESUME and EINTR. */
enum {
	MAY_RESTART = -512,	   /* ERESTARTSYS */
	RESTARTS_UNHANDLED = -514, /* ERESTARTNOHAND */
};

#define CS_64_BIT 0x33

/* The call's kernel functions return *@result, or never do if that is NULL. */
static void leave_functions(struct traced_call *traced, const long *result)
{
	perfsim_private_leave_functions(traced->functions, result);
	traced->functions = NULL;
}

bool call_trace_enter(struct tracee *tracee)
{
	struct traced_call *traced = &tracee->traced;
	const struct call *call = &tracee->call;
	const bool goes_on =
		traced->owes_exit && call->entry.rsp == traced->stack &&
		(call->number == traced->number || call->number == SYS_restart_syscall);

	traced->owes_exit = false;
	if (goes_on)
		return false;
	leave_functions(traced, NULL);
	traced->number = call->number;
	traced->stack = call->entry.rsp;
	if (!seccomp_allows(tracee))
		return false;
	perfsim_syscall_enter(call->number, call->args);
	traced->functions = perfsim_private_enter_functions(call->number, call->args, in_kernel.ip);
	return true;
}

/* The result of a call that sleeps until a signal comes. */
static long result_if_cut_short(const struct sys_call *call)
{
	switch (call->number) {
	case SYS_poll:
	case SYS_nanosleep:
		return SYS_WILL_RESUME;
	case SYS_clock_nanosleep:
		return call->args[1] & TIMER_ABSTIME ? RESTARTS_UNHANDLED : SYS_WILL_RESUME;
	case SYS_futex:
		return call->args[3] ? SYS_WILL_RESUME : MAY_RESTART;
	case SYS_ppoll:
	case SYS_select:
	case SYS_pselect6:
	case SYS_pause:
	case SYS_rt_sigsuspend:
	case SYS_msgrcv:
	case SYS_msgsnd:
		return RESTARTS_UNHANDLED;
	case SYS_epoll_wait:
	case SYS_epoll_pwait:
	case SYS_epoll_pwait2:
	case SYS_rt_sigtimedwait:
	case SYS_semop:
	case SYS_semtimedop:
		return -EINTR;
	default:
		return MAY_RESTART;
	}
}

/* The exit has the number that the registers have by then: exec and rt_sigreturn() change it. */
void call_trace_exit(struct tracee *tracee)
{
	struct traced_call *traced = &tracee->traced;
	const struct call *call = &tracee->call;

	if (call->repeat || call_will_restart(tracee)) {
		traced->owes_exit = true;
		traced->result = call->repeat ? result_if_cut_short(&call->sys) : call->result;
	} else if (tracee->regs.cs == CS_64_BIT) {
		const int number = (int)tracee->regs.orig_rax;

		leave_functions(traced, &call->result);
		perfsim_syscall_exit(number == call->number ? traced->number : number,
				     call->result);
	}
}

static bool is_ignored(const struct tracee *tracee, int number)
{
	const uint64_t bit = SIGNAL_BIT(number);
	const bool is_by_default =
		number == SIGCHLD || number == SIGCONT || number == SIGURG || number == SIGWINCH;

	return is_by_default ? !(tracee_status(tracee, "SigCgt", 16) & bit)
			     : tracee_status(tracee, "SigIgn", 16) & bit;
}

static void pay_exit(struct traced_call *traced)
{
	traced->owes_exit = false;
	leave_functions(traced, &traced->result);
	perfsim_syscall_exit(traced->number, traced->result);
}

void call_trace_signal(struct tracee *tracee, int number)
{
	if (tracee->traced.owes_exit && !is_ignored(tracee, number))
		pay_exit(&tracee->traced);
}

static bool sends_signal(int number)
{
	return number == SYS_kill || number == SYS_tkill || number == SYS_tgkill;
}

/* The host does not say what the call returned. Most likely it was asleep, or sent the signal. */
void call_trace_end(struct tracee *tracee)
{
	struct traced_call *traced = &tracee->traced;
	const struct call *call = &tracee->call;

	if (call->active && call->native && call->number != SYS_exit &&
	    call->number != SYS_exit_group && seccomp_allows(tracee)) {
		traced->owes_exit = true;
		traced->result = call->answered		      ? call->result
				 : sends_signal(call->number) ? 0
							      : result_if_cut_short(&call->sys);
	}
	if (traced->owes_exit && tracee->task) {
		cpus_enter(tracee);
		pay_exit(traced);
	}
	leave_functions(traced, NULL);
}
