/*
 * Overflows as real signals. The codes and bands are those of tests/linux/abi/wakeup-signal.
 */
#include "tests/intercept/plain.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>

#define INSTRUCTIONS(...) PERFSIM_ATTR(.config = PERF_COUNT_HW_INSTRUCTIONS, __VA_ARGS__)

static volatile int count;
static siginfo_t seen[8];
static uint64_t counts[8];
static bool rearms;

static void note(int number UNUSED, siginfo_t *info, void *context UNUSED)
{
	if (count < (int)ARRAY_SIZE(seen))
		seen[count] = *info;
	if (rearms) {
		counts[count] = read_fd(info->si_fd);
		ioctl(info->si_fd, PERF_EVENT_IOC_REFRESH, 1);
	}
	count++;
}

static void listen_for(int number)
{
	test_sigaction(number, &(struct sigaction){ .sa_sigaction = note, .sa_flags = SA_SIGINFO });
}

/* Have the event send @number to this process, or SIGIO if that is 0. */
static int open_async(struct perf_event_attr *attr, int number)
{
	const int fd = open_fd(attr);

	listen_for(number ?: SIGIO);
	ck_assert(!fcntl(fd, F_SETFL, O_ASYNC) && !fcntl(fd, F_SETSIG, number));
	ck_assert(!fcntl(fd, F_SETOWN, getpid()));
	return fd;
}

TEST(each_overflow_signals_before_the_hit_returns)
{
	RIG();

	const int fd = open_async(MARK_SAMPLES(.disabled = 1), SIGRTMIN);

	ck_assert(fcntl(fd, F_GETSIG) == SIGRTMIN && fcntl(fd, F_GETOWN) == getpid());
	ck_assert(!ioctl(fd, PERF_EVENT_IOC_REFRESH, 2));
	mark_range(1, 1);
	ck_assert_int_eq(count, 1);
	mark_range(2, 6);
	ck_assert_int_eq(count, 2);
	ck_assert(seen[0].si_fd == fd && seen[0].si_code == POLL_IN && seen[0].si_band == 0x41);
	ck_assert(seen[1].si_fd == fd && seen[1].si_code == POLL_HUP && seen[1].si_band == 0x18);
}

TEST(without_a_chosen_signal_it_is_sigio_until_o_async_is_cleared)
{
	RIG();

	const int fd = open_async(MARK_SAMPLES(), 0);

	mark_range(1, 1);
	ck_assert(count == 1 && seen[0].si_signo == SIGIO && seen[0].si_code == SI_KERNEL);
	ck_assert(!ioctl(fd, FIOASYNC, &(int){ 0 }));
	mark_range(2, 2);
	ck_assert_int_eq(count, 1);
}

TEST(a_handler_reads_and_rearms_in_the_middle_of_the_work)
{
	RIG();

	const int fd = open_async(INSTRUCTIONS(.sample_period = 1000, .disabled = 1), SIGRTMIN);

	rearms = true;
	ck_assert(!ioctl(fd, PERF_EVENT_IOC_REFRESH, 1));
	assert_ok(perfsim_run(PERFSIM_OPTIONS(work, .instructions = 3500)));
	ck_assert_int_eq(count, 3);
	ck_assert(counts[0] == 1000 && counts[1] == 2000 && counts[2] == 3000);
	ck_assert_uint_eq(read_fd(fd), 3500);
}

TEST(signals_wait_until_the_task_can_sleep)
{
	RIG();
	open_async(MARK_SAMPLES(), SIGRTMIN);
	perfsim_preempt_disable();
	mark_range(1, 100);
	ck_assert_int_eq(count, 0);
	perfsim_preempt_enable();
	ck_assert_int_eq(count, 100);
}

TEST(signals_of_timers_arrive_when_the_machine_has_advanced)
{
	struct perfsim_machine *machine = RIG();

	open_async(SOFTWARE(TASK_CLOCK, .sample_period = 1000000), SIGRTMIN);
	assert_ok(perfsim_machine_advance(machine, 5500000));
	ck_assert_int_eq(count, 5);
}

static pid_t owner;

static void *await_signal(void *fd)
{
	sigset_t wanted;

	sigemptyset(&wanted);
	sigaddset(&wanted, SIGRTMIN);
	pthread_sigmask(SIG_BLOCK, &wanted, NULL);
	store_release(owner, gettid());
	ck_assert_int_eq(sigwaitinfo(&wanted, &seen[0]), SIGRTMIN);
	ck_assert(seen[0].si_fd == *(int *)fd && seen[0].si_code == SI_SIGIO);
	return NULL;
}

TEST(the_owner_can_be_another_thread)
{
	pthread_t thread;

	RIG();

	int fd = open_async(MARK_SAMPLES(), SIGRTMIN);

	ck_assert(!pthread_create(&thread, NULL, await_signal, &fd));
	while (!load_acquire(owner))
		sched_yield();
	ck_assert(!fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){ F_OWNER_TID, owner }));
	mark_range(1, 1);
	pthread_join(thread, NULL);
	ck_assert_int_eq(count, 0);
}

TEST(an_owner_outside_the_process_is_refused)
{
	RIG();

	const int fd = open_async(MARK_SAMPLES(), SIGRTMIN);

	assert_errno(fcntl(fd, F_SETOWN, getppid()), EOPNOTSUPP);
	assert_errno(fcntl(fd, F_SETOWN, -getpgrp()), EOPNOTSUPP);
	assert_errno(fcntl(fd, F_SETOWN, INT32_MAX), ESRCH);
	assert_errno(fcntl(fd, F_SETSIG, 1000), EINVAL);
	ck_assert_int_eq(fcntl(fd, F_GETOWN), getpid());
	mark_range(1, 1);
	ck_assert(count == 1 && seen[0].si_signo == SIGRTMIN);
}

TEST(sigtrap_carries_the_address_and_the_data)
{
	uint64_t data;

	RIG();
	listen_for(SIGTRAP);
	open_fd(SOFTWARE(PAGE_FAULTS, .sample_period = 1, .sample_type = PERF_SAMPLE_ADDR,
			 .sigtrap = 1, .remove_on_exec = 1, .sig_data = 77));
	assert_ok(perfsim_page_fault(0x5000, false));
	ck_assert(count == 1 && seen[0].si_code == 6);
	ck_assert_uint_eq((uintptr_t)seen[0].si_addr, 0x5000);
	memcpy(&data, &seen[0].si_addr + 1, sizeof(data));
	ck_assert_uint_eq(data, 77);
}
