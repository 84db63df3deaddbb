/*
 * tracer SCENE: a program that holds its child with ptrace() while that is counted.
 */
#include <err.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#define ROUNDS 300

static long must(long result)
{
	if (result < 0)
		err(1, "a call has failed");
	return result;
}

static int count_instructions(pid_t pid)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.config = PERF_COUNT_HW_INSTRUCTIONS,
					.exclude_kernel = 1 };

	return (int)must(syscall(SYS_perf_event_open, &attr, pid, -1, -1, 0));
}

static int status_of(pid_t pid)
{
	int status;

	must(waitpid(pid, &status, 0));
	return status;
}

/* Opening an event has the supervisor inject calls, which a SIGSTOP can come between. */
static void work(long turns)
{
	for (int i = 0; i < ROUNDS; i++) {
		long left = turns;

		__asm__ volatile("1: dec %0; jnz 1b" : "+r"(left));
		close(count_instructions(0));
	}
}

static pid_t start_held(long turns)
{
	const pid_t pid = (pid_t)must(fork());

	if (!pid) {
		must(ptrace(PTRACE_TRACEME, 0, 0, 0));
		raise(SIGSTOP);
		work(turns);
		_exit(0);
	}
	status_of(pid);
	return pid;
}

/* Returns the instructions of a child that is held again and again with @request, if not 0. */
static long count_child(long turns, int request)
{
	const pid_t pid = start_held(turns);
	const int fd = count_instructions(pid);
	long count;

	do
		must(ptrace(PTRACE_DETACH, pid, 0, 0));
	while (request && !ptrace(request, pid, 0, 0) &&
	       (request == PTRACE_ATTACH || !ptrace(PTRACE_INTERRUPT, pid, 0, 0)) &&
	       WIFSTOPPED(status_of(pid)));
	waitpid(pid, NULL, 0);
	must(read(fd, &count, sizeof(count)));
	return count;
}

static void hold(void)
{
	const long least = count_child(1, 0);

	printf("%ld\n", (count_child(10001, 0) - least) / ROUNDS);
	printf("%ld\n", count_child(10001, PTRACE_ATTACH) - least);
	printf("%ld\n", count_child(10001, PTRACE_SEIZE) - least);
}

/* Prints how often a child stops at count_instructions(), and what that adds to its count. */
static void stop_at_breakpoint(void)
{
	const long undisturbed = count_child(100, 0);
	const pid_t pid = start_held(100);
	const int fd = count_instructions(pid);
	long count, stops = 0;

	must(ptrace(PTRACE_POKEUSER, pid, offsetof(struct user, u_debugreg[0]),
		    count_instructions));
	must(ptrace(PTRACE_POKEUSER, pid, offsetof(struct user, u_debugreg[7]), 1));
	while (!must(ptrace(PTRACE_CONT, pid, 0, 0)) && WIFSTOPPED(status_of(pid)))
		stops += ptrace(PTRACE_PEEKUSER, pid, offsetof(struct user, regs.rip), 0) ==
			 (long)count_instructions;
	must(read(fd, &count, sizeof(count)));
	printf("%ld %ld\n", stops, count - undisturbed);
}

static void show(long result)
{
	printf("%s\n", result ? strerrorname_np(errno) : "done");
	fflush(stdout);
}

static void ask_too_much(void)
{
	const pid_t pid = start_held(1);
	struct user_regs_struct regs;

	must(ptrace(PTRACE_GETREGS, pid, 0, &regs));
	show(ptrace(PTRACE_SETREGS, pid, 0, &regs));
	show(ptrace(PTRACE_POKEUSER, pid, offsetof(struct user, regs.rip), 0));
	show(ptrace(PTRACE_SINGLESTEP, pid, 0, 0));
	show(ptrace(PTRACE_SINGLESTEP, pid, 0, 0));
	show(ptrace(PTRACE_SETOPTIONS, pid, 0, PTRACE_O_TRACEFORK | PTRACE_O_EXITKILL));
	show(ptrace(PTRACE_TRACEME, 0, 0, 0));
	show(ptrace(PTRACE_CONT, pid, 0, 0));
	show(status_of(pid));
}

int main(int argc, char **argv)
{
	if (argc == 2 && strcmp(argv[1], "hold") == 0)
		hold();
	else if (argc == 2 && strcmp(argv[1], "break") == 0)
		stop_at_breakpoint();
	else if (argc == 2 && strcmp(argv[1], "too-much") == 0)
		ask_too_much();
	else
		errx(2, "name a scene");
}
