/*
 * The requests of ptrace().
 */
#include "src/run/ptrace/thread.h"

#include <linux/audit.h>
#include <linux/hw_breakpoint.h>
#include <sys/debugreg.h>
#include <sys/ptrace.h>

/* A stop often sets a thread's registers twice, so the host is told only when it needs to know. */
static pid_t unwritten_tid;
static struct user_regs_struct unwritten;

void thread_flush(void)
{
	if (unwritten_tid)
		ptrace(PTRACE_SETREGS, unwritten_tid, 0, &unwritten);
	unwritten_tid = 0;
}

bool thread_seize(pid_t pid)
{
	return !ptrace(PTRACE_SEIZE, pid, 0,
		       PTRACE_O_EXITKILL | PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC |
			       PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE);
}

void thread_interrupt(pid_t tid)
{
	ptrace(PTRACE_INTERRUPT, tid, 0, 0);
}

void thread_resume(pid_t tid, enum resumption how, int signal)
{
	static const int requests[] = { [RESUME_TO_CALL] = PTRACE_SYSCALL,
					[RESUME_TO_SKIP] = PTRACE_SYSEMU,
					[RESUME_ONE_STEP] = PTRACE_SYSEMU_SINGLESTEP,
					[RESUME_WITH_JOB] = PTRACE_LISTEN };

	thread_flush();
	ptrace(requests[how], tid, 0, signal);
}

bool thread_is_entering(pid_t tid, bool *native)
{
	struct __ptrace_syscall_info info = { 0 };

	if (ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof(info), &info) < 0 && errno == EIO)
		run_fail(EXIT_CANNOT_SUPERVISE, "this command needs Linux 5.3 or later");
	*native = info.arch == AUDIT_ARCH_X86_64;
	return info.op == PTRACE_SYSCALL_INFO_ENTRY;
}

pid_t thread_other_id(pid_t tid)
{
	unsigned long message = 0;

	ptrace(PTRACE_GETEVENTMSG, tid, 0, &message);
	return (pid_t)message;
}

bool thread_get_registers(pid_t tid, struct user_regs_struct *regs)
{
	thread_flush();
	return !ptrace(PTRACE_GETREGS, tid, 0, regs);
}

void thread_set_registers(pid_t tid, const struct user_regs_struct *regs)
{
	if (unwritten_tid != tid)
		thread_flush();
	unwritten_tid = tid;
	unwritten = *regs;
}

bool thread_get_signal(pid_t tid, siginfo_t *info)
{
	return !ptrace(PTRACE_GETSIGINFO, tid, 0, info);
}

void thread_set_signal(pid_t tid, const siginfo_t *info)
{
	ptrace(PTRACE_SETSIGINFO, tid, 0, info);
}

uint64_t thread_get_mask(pid_t tid)
{
	uint64_t mask = 0;

	ptrace(PTRACE_GETSIGMASK, tid, sizeof(mask), &mask);
	return mask;
}

void thread_set_mask(pid_t tid, uint64_t mask)
{
	ptrace(PTRACE_SETSIGMASK, tid, sizeof(mask), &mask);
}

static bool set_debug_register(pid_t tid, unsigned int number, uint64_t value)
{
	return !ptrace(PTRACE_POKEUSER, tid, offsetof(struct user, u_debugreg[number]), value);
}

static uint64_t control_bits(struct watch watch)
{
	static const uint8_t lengths[] = { [2] = DR_LEN_2, [4] = DR_LEN_4, [8] = DR_LEN_8 };

	if (watch.kinds == HW_BREAKPOINT_X)
		return DR_RW_EXECUTE;
	return lengths[watch.length] | (watch.kinds == HW_BREAKPOINT_W ? DR_RW_WRITE : DR_RW_READ);
}

/*
 * The host checks a new address against the length that a register last had, even while it is
 * off. Zero suits every length.
 */
bool thread_set_watches(pid_t tid, const struct watch watches[THREAD_WATCHES])
{
	uint64_t control = 0;
	bool is_set = true;

	for (unsigned int i = 0; i < THREAD_WATCHES; i++) {
		if (!watches[i].kinds)
			continue;
		is_set &= set_debug_register(tid, i, 0);
		control |= 1U << (i * DR_ENABLE_SIZE) |
			   control_bits(watches[i]) << (DR_CONTROL_SHIFT + i * DR_CONTROL_SIZE);
	}
	is_set &= set_debug_register(tid, DR_CONTROL, control);
	for (unsigned int i = 0; i < THREAD_WATCHES; i++)
		is_set &= !watches[i].kinds || set_debug_register(tid, i, watches[i].address);
	return is_set || errno == ESRCH;
}

uint32_t thread_take_watches_hit(pid_t tid)
{
	const long status =
		ptrace(PTRACE_PEEKUSER, tid, offsetof(struct user, u_debugreg[DR_STATUS]), 0);
	const uint32_t hit = status == -1 ? 0 : status & ((1U << THREAD_WATCHES) - 1);

	if (hit)
		set_debug_register(tid, DR_STATUS, 0);
	return hit;
}

bool thread_poke(pid_t tid, uint64_t address, uint64_t word)
{
	return !ptrace(PTRACE_POKEDATA, tid, address, word);
}
