/*
 * Time for the counters' sequences. Each tick is cut into slots, and each slot has one call or the
 * tick, and then only work. So Linux and perfsim rotate and unthrottle between the same two calls,
 * and an event's times agree once they are rounded to slots.
 */
#include "counters.h"

#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	TICK_NS = 4000000,
	SLOT_NS = 500000,
	LOOK_NS =
		165000, /* a slot starts with a look at every event, and the tick comes after it */
	TICK_ERROR_NS = 15000,
	LATENESS_NS = 60000,
	QUICK_ROUNDS = 14, /* more than the guest allows samples in a tick */
	LONGEST_ROUND_NS = 24000,
	REST_US = 60000,
	STACK_SIZE = 65536,
};

static int clock_fd = -1;
static int64_t first_tick, slot_start;

static int open_timed(uint32_t type, uint64_t config, bool is_exclusive)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = type,
					.config = config,
					.exclusive = is_exclusive,
					.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING };
	const int fd = (int)syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0);

	if (fd < 0)
		fail("cannot open an event to tell the time");
	return fd;
}

static int64_t time_running(int fd)
{
	int64_t words[2];

	if (read(fd, words, sizeof(words)) != sizeof(words))
		fail("cannot tell the time");
	return words[1];
}

/* clock_gettime() would give the host's time under perfsim. */
static int64_t now(void)
{
	return time_running(clock_fd);
}

/*
 * Of two exclusive events, the second has run since the last tick. A thread opens the clock, so
 * that it has no owner whose prctl() would stop it.
 */
static int start_clock(void *unused __attribute__((unused)))
{
	clock_fd = open_timed(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, false);

	const int first = open_timed(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, true);
	const int second = open_timed(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, true);

	while (!time_running(second))
		;
	first_tick = -time_running(second);
	first_tick += now();
	close(first);
	close(second);
	return 0;
}

/* In the guest each instruction takes 1 ns. QEMU counts these without having to run them. */
static void work_and_call(int microseconds)
{
	while (microseconds--)
		__asm__ volatile(".rept 1000\nnop\n.endr");
	syscall(SYS_getppid);
}

/*
 * Under perfsim only system calls move the time. In the guest a general counter interrupts only at
 * one, so the first come quickly, to let every fast sampler reach its limit. Returns how late it
 * is.
 */
static int64_t work_until(int64_t end)
{
	int64_t left;

	for (int calls = 0; (left = end - now()) > 0;)
		for (int64_t more = left / LONGEST_ROUND_NS; more > 0; more--)
			work_and_call(calls++ < QUICK_ROUNDS ? 1 : 10);
	return -left;
}

/* After a fork that failed, a task's groups do not rotate until one succeeds. */
static int do_nothing(void *unused __attribute__((unused)))
{
	return 0;
}

void slots_begin(void)
{
	/* In the guest, let Linux free the last sequence's events now, and not in the middle of a
	 * slot. */
	if (sched_getscheduler(0) == SCHED_FIFO)
		usleep(REST_US);
	if (run_in_thread(clock_fd < 0 ? start_clock : do_nothing))
		fail("cannot make a thread");
	slot_start = first_tick - LOOK_NS + SLOT_NS;
	slot_start += ((now() - slot_start) / TICK_NS + 1) * TICK_NS;
	work_until(slot_start);
}

bool slot_finish(void)
{
	if (slot_has_tick())
		work_until(slot_start + LOOK_NS + TICK_ERROR_NS);
	slot_start += SLOT_NS;
	return work_until(slot_start) < LATENESS_NS;
}

bool slot_has_tick(void)
{
	return (slot_start + LOOK_NS - first_tick) % TICK_NS == 0;
}

int64_t in_slots(int64_t ns)
{
	return (ns + (ns < 0 ? -SLOT_NS : SLOT_NS) / 2) / SLOT_NS;
}

/* Unlike a hand-over by futex, this is exactly two switches and no other call, even under a tracer.
 */
int run_in_thread(int (*function)(void *))
{
	static _Alignas(16) char stacks[MAX_TASKS][STACK_SIZE];
	static int depth;
	/* libc declares that clone() never calls back, which lets a compiler keep our statics
	 * aside. */
	int (*volatile start)(int (*)(void *), void *, int, void *, ...) = clone;
	const int flags =
		CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_VFORK;
	char *stack = stacks[depth++] + STACK_SIZE;
	const int tid = start(function, stack, flags, NULL);

	depth--;
	return tid < 0 ? -1 : 0;
}
