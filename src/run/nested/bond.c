/*
 * The stops of a thread that another thread of the program traces.
 * Linux: ptrace_stop() and its callers in kernel/signal.c, and exit_ptrace().
 */
#include "src/run/nested/bond.h"

#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

struct bond_list bonds = TAILQ_HEAD_INITIALIZER(bonds);

struct bond *bond_of(pid_t tid)
{
	struct bond *bond;

	TAILQ_FOREACH(bond, &bonds, node)
		if (bond->tid == tid && bond->state != BOND_ENDED)
			break;
	return bond;
}

static void read_ids(struct bond *bond, const struct tracee *tracee)
{
	bond->group = getpgid(tracee->tid);
	bond->uid = tracee_status(tracee, "Uid", 10);
}

struct bond *bond_make(const struct tracee *tracee, const struct tracee *tracer)
{
	struct bond *bond = run_allocated(calloc(1, sizeof(*bond)));

	bond->tid = tracee->tid;
	bond->tracer = tracer->tid;
	bond->is_child = tracee->tid == tracee->process->pid &&
			 (pid_t)tracee_status(tracee, "PPid", 10) == tracer->process->pid;
	read_ids(bond, tracee);
	TAILQ_INSERT_HEAD(&bonds, bond, node);
	return bond;
}

void bond_free(struct bond *bond)
{
	TAILQ_REMOVE(&bonds, bond, node);
	waits_wake(bond);
	free(bond);
}

int bond_code(const struct bond *bond, int *status)
{
	if (WIFSIGNALED(bond->status)) {
		*status = WTERMSIG(bond->status);
		return WCOREDUMP(bond->status) ? CLD_DUMPED : CLD_KILLED;
	}
	*status = bond->status >> 8;
	return WIFEXITED(bond->status) ? CLD_EXITED : CLD_TRAPPED;
}

/* What a signal carries when the thread @sender sends it with kill(), or as an event. */
static siginfo_t info_from(pid_t sender, int signal, int code)
{
	const struct tracee *tracee = tracee_find(sender);
	siginfo_t info = { .si_signo = signal, .si_code = code };

	info.si_pid = sender;
	info.si_uid = tracee ? tracee_status(tracee, "Uid", 10) : 0;
	return info;
}

static bool is_stop_signal(int signal)
{
	return signal == SIGSTOP || signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

/* Only a thread that has stopped for a signal can be given one. */
void bond_continue(struct bond *bond, int signal)
{
	struct stop stop = { bond->tid, STOP_RELEASED, bond->state == BOND_AT_SIGNAL ? signal : 0 };

	if (stop.status && stop.status != bond->cause.si_signo) {
		const siginfo_t info = info_from(bond->tracer, signal, SI_USER);

		thread_set_signal(bond->tid, &info);
	}
	if (bond->state == BOND_BEFORE_SIGCONT)
		stop = (struct stop){ bond->tid, STOP_SIGNAL, SIGCONT };
	bond->has_told_of_sigcont = bond->state == BOND_BEFORE_SIGCONT;
	bond->has_left_job_stop |= bond->state == BOND_AT_JOB_STOP;
	bond->has_left_job_stop &= !is_stop_signal(stop.status);
	bond->state = BOND_RUNNING;
	bond->is_news = false;
	stops_put_back(stop);
}

/* If its process is still stopped, the thread joins it: an interrupt is how it finds out. */
void bond_detach(struct bond *bond, int signal)
{
	const struct tracee *tracee = tracee_find(bond->tid);

	if (bond->state != BOND_ENDED) {
		if (bond->state != BOND_RUNNING)
			bond_continue(bond, signal);
		if (bond->has_left_job_stop)
			thread_interrupt(bond->tid);
		if (bond->due_signal)
			tgkill(tracee->process->pid, bond->tid, bond->due_signal);
	}
	bond_free(bond);
}

void nested_classify(const struct tracee *tracee, struct stop *stop)
{
	struct bond *bond = bond_of(tracee->tid);

	if (bond && bond->has_left_job_stop && stop->kind == STOP_JOB)
		stop->kind = STOP_INTERRUPT;
}

/* The signals that Linux sends by itself come from the supervisor here, which must not show. */
static void read_cause(struct bond *bond)
{
	siginfo_t *info = &bond->cause;

	if (!thread_get_signal(bond->tid, info) || info->si_signo != bond->sent_signal ||
	    info->si_code != SI_TKILL || info->si_pid != getpid())
		return;
	bond->sent_signal = 0;
	*info = info->si_signo == SIGTRAP
			? info_from(bond->tid, SIGTRAP, SI_USER)
			: (siginfo_t){ .si_signo = SIGSTOP, .si_code = SI_KERNEL };
	thread_set_signal(bond->tid, info);
}

static void stop_at_event(struct bond *bond, int signal, int event)
{
	bond->state = BOND_AT_EVENT;
	bond->status = W_STOPCODE(event << 8 | signal);
	bond->cause = info_from(bond->tid, signal, event << 8 | signal);
}

static void stop_at_signal(struct bond *bond, int signal)
{
	bond->has_left_job_stop &= signal != SIGCONT;
	if (signal == SIGCONT && bond->is_seized && !bond->has_told_of_sigcont) {
		stop_at_event(bond, SIGTRAP, PTRACE_EVENT_STOP);
		bond->state = BOND_BEFORE_SIGCONT;
		return;
	}
	bond->state = BOND_AT_SIGNAL;
	bond->status = W_STOPCODE(signal);
	read_cause(bond);
}

static void stop_with_job(struct bond *bond, int signal)
{
	stop_at_event(bond, signal, bond->is_seized ? PTRACE_EVENT_STOP : 0);
	bond->state = BOND_AT_JOB_STOP;
	if (!bond->is_seized)
		bond->cause.si_signo = 0;
}

bool nested_hold(struct tracee *tracee, struct stop stop, int signal)
{
	struct bond *bond = bond_of(tracee->tid);

	tracee->nested.is_job_stopped = stop.kind == STOP_JOB && !bond;
	if (!bond)
		return false;
	if (stop.kind == STOP_SIGNAL && signal)
		stop_at_signal(bond, signal);
	else if (stop.kind == STOP_JOB)
		stop_with_job(bond, stop.status);
	else if (stop.kind == STOP_EXEC && (bond->options & PTRACE_O_TRACEEXEC))
		stop_at_event(bond, SIGTRAP, PTRACE_EVENT_EXEC);
	else if (bond->wants_interrupt && !tracee->call.active && !signal)
		stop_at_event(bond, SIGTRAP, PTRACE_EVENT_STOP);
	else
		return false;
	bond->wants_interrupt = false; /* any stop stands in for it */
	bond->is_news = true;
	read_ids(bond, tracee);
	waits_notify(bond);
	return true;
}

bool nested_keep_signal(const struct tracee *tracee, int signal)
{
	struct bond *bond = signal == SIGSTOP ? bond_of(tracee->tid) : NULL;

	if (bond)
		bond->due_signal = signal;
	return bond;
}

void nested_resume(const struct tracee *tracee)
{
	struct bond *bond = bond_of(tracee->tid);

	if (!bond)
		return;
	if (bond->wants_interrupt)
		thread_interrupt(tracee->tid);
	if (bond->due_signal) {
		tgkill(tracee->process->pid, tracee->tid, bond->due_signal);
		bond->sent_signal = bond->due_signal;
		bond->due_signal = 0;
	}
}

void nested_fork(const struct tracee *parent, pid_t child)
{
	struct tracee *tracee = tracee_find(child);

	if (!tracee)
		return;
	tracee->nested.parent =
		tracee->process == parent->process ? parent->nested.parent : parent->tid;
	tracee->process->skips_stop_signals = parent->process->skips_stop_signals;
}

/* A signal that no wait has reported is delivered after all. */
static void release_all(pid_t tracer)
{
	for (struct bond *bond = TAILQ_FIRST(&bonds), *next; bond; bond = next) {
		next = TAILQ_NEXT(bond, node);
		if (bond->tracer != tracer)
			continue;
		if ((bond->options & PTRACE_O_EXITKILL) && bond->state != BOND_ENDED)
			kill(bond->tid, SIGKILL);
		bond_detach(bond, bond->is_news ? WSTOPSIG(bond->status) : 0);
	}
}

/* A thread that execs takes its leader's id. The leader's end is reported to nobody. */
static void replace_leader(pid_t leader, pid_t former)
{
	struct bond *bond = bond_of(leader);

	if (bond)
		bond_free(bond);
	release_all(leader);
	TAILQ_FOREACH(bond, &bonds, node) {
		if (bond->tracer == former)
			bond->tracer = leader;
		if (bond->tid == former && bond->state != BOND_ENDED)
			bond->tid = leader;
	}
}

void nested_exec(struct tracee *tracee, pid_t former)
{
	if (former && former != tracee->tid)
		replace_leader(tracee->tid, former);
	tracee->process->skips_stop_signals = false;

	struct bond *bond = bond_of(tracee->tid);

	if (!bond)
		return;

	const struct tracee *tracer = tracee_find(bond->tracer);

	bond->is_child = (pid_t)tracee_status(tracee, "PPid", 10) == tracer->process->pid;
	if (!bond->is_seized && !(bond->options & PTRACE_O_TRACEEXEC))
		bond->due_signal = SIGTRAP;
}

void nested_end(pid_t tid, int status)
{
	release_all(tid);

	struct bond *bond = bond_of(tid);

	if (!bond)
		return;
	if (bond->is_child) {
		bond_free(bond);
		return;
	}
	bond->state = BOND_ENDED;
	bond->status = status;
	bond->is_news = true;
	waits_notify(bond);
}
