/* Breakpoint events: what can be watched, the four registers, hits, signals and moving one. */
#include "abi.h"

#include <linux/hw_breakpoint.h>

#define BREAKPOINT(kind, place, length, ...)                                                   \
	ATTR(.type = PERF_TYPE_BREAKPOINT, .bp_type = HW_BREAKPOINT_##kind,                    \
	     .bp_addr = (uintptr_t)(place), .bp_len = (length), .exclude_kernel = 1, __VA_ARGS__)
#define ON_WORD(kind, ...) BREAKPOINT(kind, &words[0], 8, __VA_ARGS__)
#define KERNEL_DATA 0xffff888000001000

static _Alignas(64) volatile long words[4];
static volatile long traps;
static siginfo_t last_trap;

__attribute__((noinline, aligned(16))) static void target(void)
{
	__asm__ volatile("");
}

static long write_word(long times)
{
	for (long i = 0; i < times; i++)
		words[0] = i;
	return 0;
}

static void shapes(void)
{
	const volatile char *bytes = (const volatile char *)words;
	char label[64];

	for (unsigned int kind = 0; kind <= 8; kind++) {
		snprintf(label, sizeof(label), "kind %u", kind);
		try_open(label, ON_WORD(W, .bp_type = kind));
	}
	for (unsigned int length = 0; length <= 9; length++) {
		snprintf(label, sizeof(label), "%u bytes of data", length);
		try_open(label, BREAKPOINT(W, bytes, length));
		snprintf(label, sizeof(label), "%u bytes of data at 4", length);
		try_open(label, BREAKPOINT(W, bytes + 4, length));
		snprintf(label, sizeof(label), "%u bytes of code", length);
		try_open(label, BREAKPOINT(X, bytes + 1, length));
	}
	try_open("16 bytes at 8", BREAKPOINT(W, bytes + 8, 16));
	try_open("address 0", BREAKPOINT(W, 0, 8));
	try_open("the kernel's, which is excluded", BREAKPOINT(W, KERNEL_DATA, 8));
	try_open("the kernel's", BREAKPOINT(W, KERNEL_DATA, 8, .exclude_kernel = 0));
	try_open("with branches", ON_WORD(W, .sample_period = 1,
					  .sample_type = PERF_SAMPLE_BRANCH_STACK,
					  .branch_sample_type = PERF_SAMPLE_BRANCH_ANY));
	try_open("the real-time clock", ON_WORD(W, .use_clockid = 1, .clockid = CLOCK_REALTIME));
}

static void registers(void)
{
	struct task *other = start_thread("other");
	int fds[4];

	for (int i = 0; i < 3; i++)
		fds[i] = open_on(ON_WORD(W, .disabled = 1), 0, i ? -1 : 0);
	fds[3] = open_on(ON_WORD(W), -1, 0);
	try_open("a fifth", ON_WORD(W));
	try_open("a fifth that is too long", BREAKPOINT(W, words, 3));
	try_open_with("a third on CPU 1", ON_WORD(W), 0, 1, -1, 0);
	try_open_with("for all of CPU 0", ON_WORD(W), -1, 0, -1, 0);
	try_open_with("for all of CPU 1", ON_WORD(W), -1, 1, -1, 0);
	try_open_with("for another thread", ON_WORD(W), other->tid, -1, -1, 0);
	close(fds[0]);
	try_open("after a close", ON_WORD(W));
	for (int i = 1; i < 4; i++)
		close(fds[i]);

	for (int i = 0; i < 4; i++)
		fds[i] = open_on(ON_WORD(W), other->tid, -1);
	finish(other);
	try_open_with("for a CPU, after their thread has exited", ON_WORD(W), -1, 0, -1, 0);
	for (int i = 0; i < 4; i++)
		close(fds[i]);
}

/* One at a time, since QEMU confuses the hits of two breakpoints on data. */
static void count_hits(const char *label, struct perf_event_attr *attr)
{
	const int fd = open_self(attr);

	write_word(2);
	words[1] = words[0];
	*((volatile char *)words + 8) = 1;
	for (int i = 0; i < 5; i++)
		target();
	control(fd, DISABLE, 0);
	write_word(1);
	target();
	say_count(label, fd);
	close(fd);
}

static void counts(void)
{
	count_hits("writes", ON_WORD(W));
	count_hits("reads and writes", ON_WORD(RW));
	count_hits("writes that cover a byte", BREAKPOINT(W, (volatile char *)words + 9, 1));
	count_hits("calls", BREAKPOINT(X, target, 8));
}

static void samples(void)
{
	struct perf_event_attr *attr = BREAKPOINT(X, target, 8, .sample_period = 2,
						  .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_ADDR);
	const int fd = open_self(attr);
	struct ring ring = map_ring(fd, attr, 1);
	struct record record;

	for (int i = 0; i < 5; i++)
		target();
	while (next_record(&ring, &record))
		say("sample with misc %d, at the function: %d %d", record.header.misc,
		    record.word[1] == (uintptr_t)target, record.word[2] == (uintptr_t)target);
	unmap_ring(&ring);
	close(fd);
}

static void moving(void)
{
	keep_contexts_apart();

	const int fd = open_self(ON_WORD(W, .inherit = 1));
	struct task *child = start_process("child");

	call_in(child, write_word, 3);
	say_count("in a child", fd);
	try_control("move", fd, MODIFY_ATTRIBUTES, BREAKPOINT(W, &words[1], 8, .inherit = 1));
	call_in(child, write_word, 3);
	words[1] = 1;
	say_count("moved", fd);
	try_control("change inherit too", fd, MODIFY_ATTRIBUTES, ON_WORD(W));
	try_control("change the type", fd, MODIFY_ATTRIBUTES, DUMMY());
	control(fd, DISABLE, 0);
	try_control("a bad length", fd, MODIFY_ATTRIBUTES, BREAKPOINT(W, words, 3, .inherit = 1));
	words[1] = 1;
	say_count("a refused change has enabled it", fd);
	try_control("to code, disabled", fd, MODIFY_ATTRIBUTES,
		    BREAKPOINT(X, target, 8, .inherit = 1, .disabled = 1));
	target();
	say_count("disabled", fd);
	control(fd, ENABLE, 0);
	target();
	say_count("enabled", fd);
	finish(child);
	close(fd);
}

static void on_trap(int signal __attribute__((unused)), siginfo_t *info,
		    void *context __attribute__((unused)))
{
	last_trap = *info;
	traps++;
	target();
}

/* The handler hits a breakpoint too, while SIGTRAP is blocked. */
static void signals(void)
{
	const int fd = open_self(ON_WORD(W, .sample_period = 1, .sigtrap = 1, .remove_on_exec = 1));
	const int in_handler = open_self(BREAKPOINT(X, target, 8));
	sigset_t set;

	sigaction(SIGTRAP, &(struct sigaction){ .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO },
		  NULL);
	write_word(3);
	say("%ld traps, code %d, at the word: %d", traps, last_trap.si_code,
	    last_trap.si_addr == words);
	say_count("hits in the handler", in_handler);
	sigemptyset(&set);
	sigaddset(&set, SIGTRAP);
	sigprocmask(SIG_BLOCK, &set, NULL);
	write_word(3);
	sigpending(&set);
	say("blocked: %ld traps, pending: %d", traps, sigismember(&set, SIGTRAP));
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	say("unblocked: %ld traps", traps);
	say_count("hits", fd);
	close(fd);
	close(in_handler);
}

int main(void)
{
	shapes();
	registers();
	counts();
	samples();
	moving();
	signals();
	return 0;
}
