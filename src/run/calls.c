/*
 * A system call, from its entry stop to its exit stop: tracepoints, hooks, and the ways to change
 * it. Linux: syscall_trace_enter() and syscall_exit_work().
 *
 * The entry stop comes before seccomp, so a filter sees only the call that we leave in place.
 */
#include "src/run/calls.h"
#include "src/run/call_trace.h"
#include "src/run/files/files.h"
#include "src/run/nested/nested.h"
#include "src/run/tasks/tasks.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
	CALL_NUMBERS = 512,
	HOOKS_PER_CALL = 6,
	FIRST_RESTART = -512, /* Linux's ERESTARTSYS, which the others follow */
	X32_BIT = 0x40000000,
	I386_GETPID = 20,
	I386_CLONE = 120,
	I386_PERF_EVENT_OPEN = 336,
};

static struct hook hooks[CALL_NUMBERS][HOOKS_PER_CALL + 1];

static bool is_hook(const struct hook *hook)
{
	return hook->enter || hook->leave;
}

void calls_add_hooks(const struct hook *table)
{
	for (; is_hook(table); table++) {
		size_t used = 0;

		while (is_hook(&hooks[table->number][used]))
			used++;
		if (used == HOOKS_PER_CALL)
			run_fail(EXIT_CANNOT_SUPERVISE, "system call %d has too many hooks",
				 table->number);
		hooks[table->number][used] = *table;
	}
}

static const struct hook *hooks_of(const struct call *call)
{
	static const struct hook none;

	return call->native && (unsigned int)call->number < CALL_NUMBERS ? hooks[call->number]
									 : &none;
}

static unsigned long long *argument_register(struct user_regs_struct *regs, int index)
{
	unsigned long long *const all[] = { &regs->rdi, &regs->rsi, &regs->rdx,
					    &regs->r10, &regs->r8,  &regs->r9 };

	return all[index];
}

static void write_registers(struct tracee *tracee)
{
	thread_set_registers(tracee->tid, &tracee->regs);
}

void call_set_argument(struct tracee *tracee, int index, uint64_t value)
{
	tracee->call.changed = true;
	*argument_register(&tracee->regs, index) = value;
}

/* The host makes a harmless call instead. Some filters would kill the thread for an invalid one. */
void call_answer(struct tracee *tracee, long result)
{
	tracee->call.answered = tracee->call.changed = true;
	tracee->call.result = result;
	tracee->regs.orig_rax = tracee->call.native ? SYS_getpid : I386_GETPID;
}

/*
 * To the machine, a call that is made again goes on from the one before, and so does the
 * restart_syscall() by which the host resumes a poll() after a signal.
 */
static void begin(struct tracee *tracee, bool native)
{
	struct call *call = &tracee->call;
	const struct sys_call before = call->sys;
	const bool resumes = tracee->regs.orig_rax == SYS_restart_syscall &&
			     (call->repeat || call->result == SYS_WILL_RESUME);
	const bool repeats = call->repeat && call->entry.rsp == tracee->regs.rsp;

	*call = (struct call){ .active = true,
			       .native = native,
			       .number = (int)tracee->regs.orig_rax,
			       .entry = tracee->regs };
	for (int i = 0; i < PERFSIM_SYSCALL_ARGUMENTS; i++)
		call->args[i] = *argument_register(&tracee->regs, i);
	call->sys = (struct sys_call){ &run_front,
				       &tracee->process->sys,
				       tracee->tid,
				       .number = resumes ? before.number : call->number,
				       .is_repeat = resumes || (repeats && (before.must_repeat ||
									    before.is_repeat)),
				       .deadline = repeats ? before.deadline : 0 };
	memcpy(call->sys.args, resumes ? before.args : call->args, sizeof(call->args));
}

void call_postpone(struct tracee *tracee, bool native)
{
	begin(tracee, native);
	call_answer(tracee, 0);
	tracee->call.repeat = true;
	tracee->call.native = false; /* so that no hook or tracepoint sees it */
	write_registers(tracee);
}

/* The 32-bit ABIs are not simulated, but they are no way round the supervisor either. */
static void guard_other_abis(struct tracee *tracee)
{
	struct call *call = &tracee->call;

	if (call->number == (call->native ? X32_BIT | SYS_perf_event_open : I386_PERF_EVENT_OPEN))
		call_answer(tracee, -ENOSYS);
	if (!call->native && call->number == I386_CLONE && (tracee->regs.rbx & CLONE_UNTRACED)) {
		call->changed = true;
		tracee->regs.rbx &= ~(uint64_t)CLONE_UNTRACED;
	}
}

static void ask_machine(struct tracee *tracee)
{
	struct sys_call *sys = &tracee->call.sys;

	perfsim_private_enter(sys);
	if (sys->is_answered)
		call_answer(tracee, sys->result);
	if (!sys->is_answered && sys->host_number != sys->number) {
		tracee->call.changed = true;
		tracee->regs.orig_rax = sys->host_number;
	}
	for (int i = 0; !sys->is_answered && i < PERFSIM_SYSCALL_ARGUMENTS; i++)
		if (sys->host_args[i] != sys->args[i])
			call_set_argument(tracee, i, sys->host_args[i]);
}

void call_enter(struct tracee *tracee, bool native)
{
	struct call *call = &tracee->call;

	begin(tracee, native);
	guard_other_abis(tracee);
	if (native)
		call_trace_enter(tracee);
	wakeups_at_entry(tracee);
	for (const struct hook *hook = hooks_of(call); is_hook(hook) && !call->answered; hook++)
		if (hook->enter)
			hook->enter(tracee);
	if (native && !call->answered)
		ask_machine(tracee);
	if (perfsim_current_cpu() < 0)
		cpus_enter(tracee);
	if (call->changed && !call->injected)
		write_registers(tracee);
}

static void restore_registers(struct tracee *tracee)
{
	const struct call *call = &tracee->call;

	tracee->regs = call->entry;
	tracee->regs.rax = call->result;
	if (call->repeat) {
		tracee->regs.rax = call->entry.orig_rax;
		tracee->regs.orig_rax = -1ULL;
		tracee->regs.rip -= SYSCALL_LENGTH;
	}
	write_registers(tracee);
}

static void tell_machine(struct call *call)
{
	call->sys.result = call->result;
	perfsim_private_leave(&call->sys);
	call->repeat = call->sys.must_repeat;
	call->changed |= call->repeat || call->injected || call->result != call->sys.result;
	call->result = call->sys.result;
}

void call_abandon(struct tracee *tracee)
{
	call_trace_end(tracee);
	tracee->call.result = -EINTR;
	if (tracee->call.sys.finish)
		tell_machine(&tracee->call);
}

void call_leave(struct tracee *tracee)
{
	struct call *call = &tracee->call;

	call->at_exit = true;
	if (!call->answered)
		call->result = (long)tracee->regs.rax;
	if (call->sys.finish)
		tell_machine(call);
	for (const struct hook *hook = hooks_of(call); is_hook(hook); hook++)
		if (hook->leave)
			hook->leave(tracee);
	if (call->changed)
		restore_registers(tracee);
	if (call->injected)
		thread_set_mask(tracee->tid, call->signal_mask);
	tracee->here.regs[PERF_REG_X86_AX] = call->result;
	wakeups_at_exit(tracee);
	if (call->native)
		call_trace_exit(tracee);
	call->active = false;
}

/* With signals blocked, only SIGSTOP, a stop of the whole process, or death can come between. */
static bool run_to_syscall_stop(struct tracee *tracee, bool *missed_stop)
{
	for (int signal = 0;;) {
		thread_resume(tracee->tid, RESUME_TO_CALL, signal);

		const struct stop stop = stops_wait_for(tracee->tid);

		if (stop.kind == STOP_ENDED || stop.kind == STOP_EXEC) {
			stops_put_back(stop);
			tracee->lost = true;
			return false;
		}
		if (stop.kind == STOP_CALL)
			return true;
		*missed_stop = true;
		signal = stop.kind == STOP_SIGNAL && !nested_keep_signal(tracee, stop.status)
				 ? stop.status
				 : 0;
	}
}

void call_skip(struct tracee *tracee)
{
	struct user_regs_struct regs = tracee->regs;

	tracee->owes_exit = true;
	if (tracee->skips)
		return;
	regs.orig_rax = SYS_getpid;
	thread_set_registers(tracee->tid, &regs);
	call_end_skip(tracee);
}

void call_end_skip(struct tracee *tracee)
{
	bool missed_stop = false;

	if (!tracee->owes_exit)
		return;
	run_to_syscall_stop(tracee, &missed_stop);
	tracee->owes_exit = false;
	tracee->interrupted = false; /* the exit has stood in for it */
}

bool call_will_restart(const struct tracee *tracee)
{
	const long result = (long)tracee->regs.rax;

	return (int)tracee->regs.orig_rax != -1 && result <= FIRST_RESTART &&
	       result >= SYS_WILL_RESUME;
}

void call_borrow(struct tracee *tracee, uint64_t address, struct call *saved)
{
	call_end_skip(tracee);
	*saved = tracee->call;
	tracee->call = (struct call){ .entry = tracee->regs, .at_exit = true };
	tracee->call.entry.rip = address + SYSCALL_LENGTH;
}

void call_give_back(struct tracee *tracee, const struct call *saved)
{
	if (tracee->call.injected)
		thread_set_mask(tracee->tid, tracee->call.signal_mask);
	write_registers(tracee);
	tracee->call = *saved;
}

long call_inject(struct tracee *tracee, int number, const uint64_t args[PERFSIM_SYSCALL_ARGUMENTS])
{
	const bool at_entry = !tracee->call.at_exit;
	struct user_regs_struct regs = tracee->call.entry;
	bool missed_stop = false;

	if (tracee->lost)
		return -ESRCH;
	for (int i = 0; i < PERFSIM_SYSCALL_ARGUMENTS; i++)
		*argument_register(&regs, i) = args[i];
	if (!tracee->call.injected) {
		tracee->call.signal_mask = thread_get_mask(tracee->tid);
		thread_set_mask(tracee->tid, UINT64_MAX);
	}
	if (at_entry) {
		regs.orig_rax = number;
	} else {
		regs.rax = number;
		regs.rip -= SYSCALL_LENGTH;
	}
	tracee->call.injected = tracee->call.at_exit = true;
	thread_set_registers(tracee->tid, &regs);
	if ((!at_entry && !run_to_syscall_stop(tracee, &missed_stop)) ||
	    !run_to_syscall_stop(tracee, &missed_stop) || !thread_get_registers(tracee->tid, &regs))
		return -ESRCH;
	/* The stop that this causes says whether the process is stopped. */
	if (missed_stop)
		thread_interrupt(tracee->tid);
	return (long)regs.rax;
}

long call_share_file(struct tracee *tracee, long fd, int flags, int *own)
{
	if (fd < 0)
		return fd;
	*own = tracee_open(tracee, flags, "fd/%ld", fd);
	if (*own >= 0)
		return fd;
	INJECT(tracee, close, fd);
	return *own;
}

long call_inject_open(struct tracee *tracee, int own, int flags)
{
	char path[PROC_PATH_SIZE];
	const int length = snprintf(path, sizeof(path), "/proc/%d/fd/%d", getpid(), own);

	return INJECT(tracee, openat, (uint64_t)AT_FDCWD, tracee_lend(tracee, path, length + 1),
		      flags);
}
