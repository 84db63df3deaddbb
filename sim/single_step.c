/*
 * Stopping between any two instructions of this thread, with the x86 trap flag.
 * Linux: user_enable_single_step(), and the single-stepping of kprobes.
 */
#include "sim/single_step.h"
#include "sim/tsan.h"

#ifdef __x86_64__

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>

enum {
	TRAP_FLAG = 0x100,
	SYSCALL_SIZE = 2,
};

static __thread struct {
	single_step_fn *volatile each;
	void *data;
	uintptr_t last_ip;
	uint32_t repeats;
} stepper;

static pthread_mutex_t trap_lock = PTHREAD_MUTEX_INITIALIZER;
static struct sigaction previous_action;
static sigset_t previous_mask;

/*
 * A trap that finds SIGTRAP blocked kills the process, and pthread_create() and liburcu both block
 * every signal. So when the next instruction is that system call, make it here, sparing SIGTRAP.
 */
static bool emulate_sigprocmask(ucontext_t *context)
{
	greg_t *regs = context->uc_mcontext.gregs;
	const unsigned char *code = (const unsigned char *)regs[REG_RIP];
	const greg_t how = (int)regs[REG_RDI];
	uint64_t old, mask;

	if (regs[REG_RAX] != SYS_rt_sigprocmask || code[0] != 0x0f || code[1] != 0x05 ||
	    !regs[REG_RSI] || (how != SIG_BLOCK && how != SIG_SETMASK))
		return false;
	memcpy(&old, &context->uc_sigmask, sizeof(old));
	memcpy(&mask, (const void *)regs[REG_RSI], sizeof(mask));
	mask = (how == SIG_BLOCK ? mask | old : mask) & ~(1ULL << (SIGTRAP - 1));
	memcpy(&context->uc_sigmask, &mask, sizeof(mask));
	if (regs[REG_RDX])
		memcpy((void *)regs[REG_RDX], &old, sizeof(old));
	regs[REG_RAX] = 0;
	regs[REG_RIP] += SYSCALL_SIZE;
	return true;
}

/* A "rep" instruction traps after every byte. One stop part of the way through stands for all. */
static bool goes_on(uintptr_t ip)
{
	stepper.repeats = ip == stepper.last_ip ? stepper.repeats + 1 : 0;
	stepper.last_ip = ip;
	/* A thread that the body starts inherits the flag, and has no function. */
	return stepper.each && (stepper.repeats > 1 || stepper.each(ip, stepper.data));
}

static void on_trap(int number UNUSED, siginfo_t *info UNUSED, void *data)
{
	ucontext_t *context = data;
	greg_t *regs = context->uc_mcontext.gregs;
	const int saved_errno = errno;
	bool stepping;

	do
		stepping = goes_on(regs[REG_RIP]);
	while (stepping && emulate_sigprocmask(context));
	if (!stepping)
		regs[REG_EFL] &= ~TRAP_FLAG;
	errno = saved_errno;
}

NOINLINE void single_step_through(perfsim_handler_fn *body, void *body_data, single_step_fn *each,
				  void *data)
{
	stepper.each = each;
	stepper.data = data;
	stepper.last_ip = 0;
	/* This function makes a call, so it keeps nothing below the stack pointer. */
	__asm__ volatile("pushfq; orq %0, (%%rsp); popfq" : : "i"(TRAP_FLAG) : "memory", "cc");
	body(body_data);
	stepper.each = NULL;
	barrier();
	stepper.data = NULL;
}

void single_step_cancel(void)
{
	stepper.each = NULL;
}

/* The next trap finds no function, and clears the flag. */
single_step_fn *single_step_pause(void)
{
	single_step_fn *each = stepper.each;

	stepper.each = NULL;
	return each;
}

/* The red zone is stepped over, since this function may keep something there. */
void single_step_resume(single_step_fn *each)
{
	if (!each)
		return;
	stepper.each = each;
	__asm__ volatile(
		"lea -128(%%rsp), %%rsp; pushfq; orq %0, (%%rsp); popfq; lea 128(%%rsp), %%rsp"
		:
		: "i"(TRAP_FLAG)
		: "memory", "cc");
}

static bool is_traced(void)
{
	FILE *status = fopen("/proc/thread-self/status", "re");
	char line[256];
	int tracer = 0;

	if (!status)
		return false;
	while (fgets(line, sizeof(line), status) && sscanf(line, "TracerPid: %d", &tracer) != 1)
		continue;
	fclose(status);
	return tracer;
}

static void nothing(void *data UNUSED)
{
}

static bool note_trap(uintptr_t ip UNUSED, void *trapped)
{
	WRITE_ONCE(*(bool *)trapped, true);
	return false;
}

const char *single_step_open(void)
{
	/* SA_NODEFER leaves the signal mask alone, so a jump out of the handler needs no repair. */
	const struct sigaction action = { .sa_sigaction = on_trap,
					  .sa_flags = SA_SIGINFO | SA_NODEFER };
	bool trapped = false;
	sigset_t trap;

	if (tsan_is_watching())
		return "under ThreadSanitizer";
	if (is_traced())
		return "under a debugger";

	pthread_mutex_lock(&trap_lock);
	sigaction(SIGTRAP, &action, &previous_action);
	sigemptyset(&trap);
	sigaddset(&trap, SIGTRAP);
	pthread_sigmask(SIG_UNBLOCK, &trap, &previous_mask);
	single_step_through(nothing, NULL, note_trap, &trapped);
	if (READ_ONCE(trapped))
		return NULL;
	single_step_close();
	return "under valgrind or an emulator that ignores the trap flag";
}

void single_step_close(void)
{
	pthread_sigmask(SIG_SETMASK, &previous_mask, NULL);
	sigaction(SIGTRAP, &previous_action, NULL);
	pthread_mutex_unlock(&trap_lock);
}

#else

const char *single_step_open(void)
{
	return "on this architecture";
}

void single_step_close(void)
{
}

void single_step_through(perfsim_handler_fn *body, void *body_data, single_step_fn *each UNUSED,
			 void *data UNUSED)
{
	body(body_data);
}

void single_step_cancel(void)
{
}

single_step_fn *single_step_pause(void)
{
	return NULL;
}

void single_step_resume(single_step_fn *each UNUSED)
{
}

#endif
