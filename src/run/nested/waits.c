/*
 * How a tracer learns of a stop or an end: wait4(), waitid() and SIGCHLD.
 * Linux: do_wait() in kernel/exit.c, and do_notify_parent_cldstop().
 *
 * The host goes on waiting for a tracer's real children. When there is news here, we interrupt that
 * wait, and put the news in the place of its result.
 */
#include "src/run/files/files.h"
#include "src/run/nested/bond.h"

#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define ERESTARTSYS 512
#define BY_PIDFD 3 /* P_PIDFD, which is newer than some of the libcs that we build with */
#define COMMON_OPTIONS (WNOHANG | WSTOPPED | WCONTINUED | __WNOTHREAD | __WCLONE | __WALL)

/* The arguments of either call. */
struct wait {
	const struct tracee *waiter;
	bool is_valid;
	idtype_t kind; /* P_ALL, P_PID or P_PGID */
	pid_t id;
	unsigned int options;
	uint64_t status, info, usage; /* addresses */
};

static pid_t pid_of_descriptor(const struct tracee *tracee, int fd)
{
	char name[PROC_PATH_SIZE], text[256];

	snprintf(name, sizeof(name), "fdinfo/%d", fd);
	tracee_read_file(tracee, name, text, sizeof(text));

	const char *line = strstr(text, "\nPid:");

	return line ? (pid_t)strtol(line + strlen("\nPid:"), NULL, 10) : 0;
}

static struct wait read_wait(const struct tracee *tracee)
{
	const uint64_t *args = tracee->call.args;
	struct wait wait = { .waiter = tracee };

	if (tracee->call.number == SYS_wait4) {
		const pid_t pid = (pid_t)args[0];

		wait.kind = pid > 0 ? P_PID : pid == -1 ? P_ALL : P_PGID;
		wait.id = pid > 0 ? pid : (pid_t)(0U - pid);
		wait.status = args[1];
		wait.options = args[2] | WEXITED;
		wait.usage = args[3];
		wait.is_valid = !((unsigned int)args[2] & ~COMMON_OPTIONS);
	} else {
		const bool is_pidfd = (int)args[0] == BY_PIDFD;

		wait.kind = is_pidfd ? P_PID : (idtype_t)args[0];
		wait.id = is_pidfd ? pid_of_descriptor(tracee, (int)args[1]) : (pid_t)args[1];
		wait.info = args[2];
		wait.options = args[3];
		wait.usage = args[4];
		wait.is_valid = !(wait.options & ~(COMMON_OPTIONS | WEXITED | WNOWAIT)) &&
				(wait.options & (WEXITED | WSTOPPED | WCONTINUED));
	}
	if (wait.kind == P_PGID && !wait.id)
		wait.id = getpgid(tracee->tid);
	return wait;
}

static bool is_wanted(const struct wait *wait, const struct bond *bond)
{
	const struct tracee *tracer = tracee_find(bond->tracer);

	if (!wait->is_valid || tracer->process != wait->waiter->process ||
	    ((wait->options & __WNOTHREAD) && tracer != wait->waiter) ||
	    (bond->state == BOND_ENDED && !(wait->options & WEXITED)))
		return false;
	return wait->kind == P_ALL || (wait->kind == P_PID && wait->id == bond->tid) ||
	       (wait->kind == P_PGID &&
		wait->id == (bond->state == BOND_ENDED ? bond->group : getpgid(bond->tid)));
}

static struct bond *find_wanted(const struct wait *wait, bool needs_news)
{
	struct bond *bond;

	TAILQ_FOREACH(bond, &bonds, node)
		if ((bond->is_news || !needs_news) && is_wanted(wait, bond))
			break;
	return bond;
}

static struct timeval time_of_ticks(unsigned long ticks)
{
	const unsigned long rate = sysconf(_SC_CLK_TCK);

	return (struct timeval){ (time_t)(ticks / rate), (long)(ticks % rate * 1000000 / rate) };
}

/* The times and faults, which are all that /proc has. A thread that has ended has left none. */
static struct rusage usage_of(const struct bond *bond)
{
	const struct tracee *tracee = bond->state == BOND_ENDED ? NULL : tracee_find(bond->tid);
	struct tracee_stat stat = { 0 };

	if (tracee)
		tracee_read_stat(tracee, &stat);
	return (struct rusage){ .ru_utime = time_of_ticks(stat.user_ticks),
				.ru_stime = time_of_ticks(stat.kernel_ticks),
				.ru_minflt = (long)stat.minor_faults,
				.ru_majflt = (long)stat.major_faults };
}

static siginfo_t describe(const struct bond *bond)
{
	siginfo_t info = { .si_signo = SIGCHLD };

	info.si_code = bond_code(bond, &info.si_status);
	info.si_pid = bond->tid;
	info.si_uid = bond->uid;
	return info;
}

static int write_if_asked(const struct wait *wait, uint64_t address, const void *from, size_t size)
{
	return address ? tracee_write(wait->waiter, address, from, size) : 0;
}

/* Returns the call's result. The news is taken even if it cannot be written. */
static long report(const struct wait *wait, struct bond *bond)
{
	const siginfo_t info = describe(bond);
	const struct rusage usage = wait->usage ? usage_of(bond) : (struct rusage){ 0 };
	const size_t info_size = offsetof(siginfo_t, si_status) + sizeof(info.si_status);
	const long result = wait->waiter->call.number == SYS_wait4 ? bond->tid : 0;
	const bool faults =
		write_if_asked(wait, wait->status, &bond->status, sizeof(bond->status)) ||
		write_if_asked(wait, wait->usage, &usage, sizeof(usage)) ||
		write_if_asked(wait, wait->info, &info, info_size);

	bond->is_news = wait->options & WNOWAIT;
	if (!bond->is_news && bond->state == BOND_ENDED)
		bond_free(bond);
	return faults ? -EFAULT : result;
}

static void enter_wait(struct tracee *tracee)
{
	const bool has_no_child = tracee->nested.has_no_child;

	tracee->nested.has_no_child = false;
	if (TAILQ_EMPTY(&bonds))
		return;

	const struct wait wait = read_wait(tracee);
	struct bond *bond = find_wanted(&wait, true);

	if (bond) {
		call_answer(tracee, report(&wait, bond));
	} else if (has_no_child && !(wait.options & WNOHANG) && find_wanted(&wait, false)) {
		tracee->call.changed = tracee->nested.is_pausing = true;
		tracee->regs.orig_rax = SYS_pause;
	}
}

/* The host tells a real parent of a job stop, which as its tracer it is told of here. */
static bool is_told_twice(const struct wait *wait, long result)
{
	siginfo_t info;
	int status;
	pid_t pid = 0;

	if (result > 0 && !tracee_read(wait->waiter, wait->status, &status, sizeof(status)) &&
	    WIFSTOPPED(status))
		pid = (pid_t)result;
	if (!result && !tracee_read(wait->waiter, wait->info, &info, sizeof(info)) &&
	    info.si_code == CLD_STOPPED && !(wait->options & WNOWAIT))
		pid = info.si_pid;

	const struct bond *bond = bond_of(pid);

	return bond && is_wanted(wait, bond);
}

static void set_result(struct call *call, long result)
{
	call->changed = true;
	call->result = result;
}

/* The host will not wait for a thread that is no child. So the call is made again, as a pause(). */
static void leave_wait(struct tracee *tracee)
{
	struct call *call = &tracee->call;

	if (tracee->nested.is_pausing)
		set_result(call, -ERESTARTSYS);
	tracee->nested.is_pausing = false;
	if (call->answered || TAILQ_EMPTY(&bonds))
		return;

	const struct wait wait = read_wait(tracee);
	struct bond *bond = find_wanted(&wait, true);

	if (bond && (call->result == -ERESTARTSYS || call->result == -ECHILD)) {
		set_result(call, report(&wait, bond));
	} else if (call->result == -ECHILD && find_wanted(&wait, false)) {
		set_result(call, 0);
		call->repeat = tracee->nested.has_no_child = !(wait.options & WNOHANG);
	} else if (is_told_twice(&wait, call->result)) {
		call->repeat = call->changed = true;
	}
}

static bool is_waiting(const struct tracee *tracee)
{
	const struct call *call = &tracee->call;

	return call->active && call->native && !call->answered && !call->at_exit &&
	       (call->number == SYS_wait4 || call->number == SYS_waitid);
}

/* A wait that finds nothing after all is made again by the host, unseen by the program. */
void waits_wake(const struct bond *bond)
{
	const struct tracee *tracer = tracee_find(bond->tracer);
	struct tracee *tracee;

	if (!tracer)
		return;
	LIST_FOREACH(tracee, &tracees, node) {
		if (tracee->process == tracer->process && is_waiting(tracee) &&
		    (bond->is_news || tracee->nested.is_pausing)) {
			thread_interrupt(tracee->tid);
			tracee->interrupted = true;
		}
	}
}

void waits_notify(const struct bond *bond)
{
	const struct tracee *tracer = tracee_find(bond->tracer);
	const bool is_stop = bond->state != BOND_ENDED;
	siginfo_t info = describe(bond);

	waits_wake(bond);
	if ((is_stop && tracer->process->skips_stop_signals) ||
	    (tracee_status(tracer, "SigIgn", 16) & SIGNAL_BIT(SIGCHLD)))
		return;
	if (is_stop && bond->state != BOND_AT_SIGNAL && bond->status >> 16 != PTRACE_EVENT_EXEC)
		info.si_code = CLD_STOPPED;
	if (is_stop)
		info.si_status = WSTOPSIG(bond->status);
	/* It has the signal of a job stop, or none. */
	if (info.si_code == CLD_STOPPED && bond->state != BOND_AT_JOB_STOP)
		info.si_status = 0;
	signals_send((struct f_owner_ex){ F_OWNER_PID, tracer->process->pid }, &info);
}

static void enter_sigaction(struct tracee *tracee)
{
	struct {
		uint64_t handler, flags;
	} action;

	if ((int)tracee->call.args[0] == SIGCHLD &&
	    !tracee_read(tracee, tracee->call.args[1], &action, sizeof(action)))
		tracee->process->skips_stop_signals = action.flags & SA_NOCLDSTOP;
}

const struct hook wait_hooks[] = {
	{ SYS_wait4, enter_wait, leave_wait },
	{ SYS_waitid, enter_wait, leave_wait },
	{ SYS_rt_sigaction, enter_sigaction, NULL },
	{ 0 },
};
