/*
 * The program's calls of ptrace() on its own threads. Linux: kernel/ptrace.c.
 */
#include "src/run/nested/bond.h"

#include <sys/ptrace.h>
#include <sys/uio.h>
#include <unistd.h>

/* TRACESYSGOOD changes only the stops of PTRACE_SYSCALL, which is refused. */
#define SIMULATED_OPTIONS (PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL)
#define LAST_SIGNAL 64

/* A debugger may try a request thousands of times, so each is named only when it changes. */
static long refuse_request(const char *kind, unsigned long number, long error)
{
	static const char *last_kind;
	static unsigned long last_number;

	if (kind != last_kind || number != last_number)
		run_warn("ptrace %s %#lx is not simulated: a program can only hold its threads, "
			 "read their registers and set their debug registers",
			 kind, number);
	last_kind = kind;
	last_number = number;
	return error;
}

static long check_options(unsigned long options, long if_unknown)
{
	if (options & ~(unsigned long)PTRACE_O_MASK)
		return if_unknown;
	options &= ~(unsigned long)SIMULATED_OPTIONS;
	return options ? refuse_request("option", options, -EINVAL) : 0;
}

/* It is traced by the thread that made it, or by whichever has adopted it since. */
static long trace_me(const struct tracee *tracee)
{
	const pid_t parent_pid = (pid_t)tracee_status(tracee, "PPid", 10);
	const struct tracee *parent = tracee_find(tracee->nested.parent);

	if (bond_of(tracee->tid))
		return -EPERM;
	if (!parent || parent->process->pid != parent_pid)
		parent = tracee_find(parent_pid);
	if (!parent) {
		run_warn("pid %d cannot be traced by its parent, which is not part of the program",
			 tracee->tid);
		return -EPERM;
	}
	bond_make(tracee, parent);
	return 0;
}

/*
 * The host decides who may read a thread's memory as it decides who may trace it. So the tracer
 * reads address 0, where nothing is: EFAULT means that it was allowed to.
 */
static bool may_attach(struct tracee *tracer, const struct tracee *target)
{
	const struct iovec nowhere = { NULL, 1 };
	const uint64_t lent = tracee_lend(tracer, &nowhere, sizeof(nowhere));

	return INJECT(tracer, process_vm_readv, target->tid, lent, 1, lent, 1, 0) == -EFAULT;
}

static long attach(struct tracee *tracer, const struct tracee *target, bool seizes)
{
	const uint64_t address = tracer->call.args[2], options = seizes ? tracer->call.args[3] : 0;
	const long error = seizes && address ? -EIO : check_options(options, -EIO);

	if (error)
		return error;
	if (target->process == tracer->process || bond_of(target->tid) ||
	    !may_attach(tracer, target))
		return -EPERM;

	struct bond *bond = bond_make(target, tracer);

	bond->is_seized = seizes;
	bond->options = options;
	bond->due_signal = seizes ? 0 : SIGSTOP;
	nested_resume(target);
	/* A thread that was stopped already says so again, to its new tracer. */
	if (target->nested.is_job_stopped)
		thread_interrupt(target->tid);
	return 0;
}

static long interrupt(struct bond *bond)
{
	if (!bond->is_seized)
		return -EIO;
	bond->wants_interrupt = true;
	if (bond->state == BOND_RUNNING)
		thread_interrupt(bond->tid);
	return 0;
}

static long set_options(struct bond *bond, unsigned long options)
{
	const long error = check_options(options, -EINVAL);

	if (!error)
		bond->options = options;
	return error;
}

static long peek_user(const struct tracee *tracer, const struct tracee *target)
{
	uint64_t value;

	return registers_peek(target, tracer->call.args[2], &value)
		       ?: tracee_write(tracer, tracer->call.args[3], &value, sizeof(value));
}

static long poke_user(struct tracee *target, uint64_t offset, uint64_t value)
{
	if (offset < sizeof(target->regs))
		return refuse_request("POKEUSER at offset", offset, -EIO);
	return registers_poke(target, offset, value);
}

static long act_on_stopped(const struct tracee *tracer, struct tracee *target,
			   unsigned long request)
{
	struct bond *bond = bond_of(target->tid);
	const uint64_t data = tracer->call.args[3];

	switch (request) {
	case PTRACE_CONT:
	case PTRACE_DETACH:
		if (data > LAST_SIGNAL)
			return -EIO;
		(request == PTRACE_CONT ? bond_continue : bond_detach)(bond, (int)data);
		return 0;
	case PTRACE_SETOPTIONS:
		return set_options(bond, data);
	case PTRACE_GETSIGINFO:
		if (!bond->cause.si_signo)
			return -EINVAL;
		return tracee_write(tracer, data, &bond->cause, sizeof(bond->cause));
	case PTRACE_GETREGS:
		return tracee_write(tracer, data, &target->regs, sizeof(target->regs));
	case PTRACE_PEEKUSER:
		return peek_user(tracer, target);
	case PTRACE_POKEUSER:
		return poke_user(target, tracer->call.args[2], data);
	default:
		return refuse_request("request", request, -EIO);
	}
}

static long act(struct tracee *tracer, struct tracee *target, unsigned long request)
{
	struct bond *bond = bond_of(target->tid);

	if (request == PTRACE_ATTACH || request == PTRACE_SEIZE)
		return attach(tracer, target, request == PTRACE_SEIZE);
	if (!bond || bond->tracer != tracer->tid)
		return -ESRCH;
	if (request == PTRACE_INTERRUPT)
		return interrupt(bond);
	if (request == PTRACE_KILL) {
		tgkill(target->process->pid, target->tid, SIGKILL);
		return 0;
	}
	/* One that has been killed has left its stop, though we may not have seen it end. */
	if (bond->state == BOND_RUNNING ||
	    !thread_get_registers(bond->tid, &(struct user_regs_struct){ 0 }))
		return -ESRCH;
	return act_on_stopped(tracer, target, request);
}

/* Any other process is the host's to answer for. */
static void enter_ptrace(struct tracee *tracee)
{
	const unsigned long request = tracee->call.args[0];
	struct tracee *target = tracee_find((pid_t)tracee->call.args[1]);

	if (request == PTRACE_TRACEME)
		call_answer(tracee, trace_me(tracee));
	else if (target)
		call_answer(tracee, act(tracee, target, request));
}

const struct hook request_hooks[] = {
	{ SYS_ptrace, enter_ptrace, NULL },
	{ 0 },
};
