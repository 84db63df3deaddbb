/*
 * The threads that a program starts, as tasks; and what it is told of the machine's CPUs.
 */
#include "tests/intercept/plain.h"

#include <mntent.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

static void *count_own_marks(void *fd)
{
	*(int *)fd = open_waker();
	mark_range(1, 2);
	ck_assert(!prctl(PR_TASK_PERF_EVENTS_DISABLE));
	mark_range(3, 4);
	return NULL;
}

TEST_LOOP(a_thread_is_a_task_until_it_ends, 2)
{
	RIG(.cpus = 1 + _i);

	struct perfsim_task *first = perfsim_current_task();
	const int own = open_fd(MARKS()), inherited = open_fd(MARKS(.inherit = 1));
	struct pollfd theirs = { .events = POLLIN };

	on_other_thread(count_own_marks, &theirs.fd);
	ck_assert_ptr_eq(perfsim_current_task(), first);
	mark_range(1, 10);
	ck_assert_uint_eq(read_fd(theirs.fd), 2);
	ck_assert_uint_eq(read_fd(own), 10);
	ck_assert_uint_eq(read_fd(inherited), 14);
	ck_assert(poll(&theirs, 1, 0) == 1 && theirs.revents == POLLHUP);
	ck_assert_int_eq(perfsim_task_tid(fork_process("next")), PERFSIM_FIRST_PID + 1);
}

static pid_t waiter;

static void *wait_for_ever(void *unused UNUSED)
{
	store_release(waiter, gettid());
	/* ThreadSanitizer stops seeing the locks of a thread that is cancelled in pause(). */
	while (!sched_yield())
		pthread_testcancel();
	return NULL;
}

TEST(the_test_can_run_work_in_a_thread_that_another_watches)
{
	pthread_t thread;

	RIG();
	ck_assert(!pthread_create(&thread, NULL, wait_for_ever, NULL));
	while (!load_acquire(waiter))
		sched_yield();

	const int fd = sys_open(MARKS(), waiter, -1, -1, 0);
	struct perfsim_task *first = perfsim_current_task();

	mark_range(1, 5);
	assert_ok(perfsim_task_switch(perfsim_intercept_task(waiter)));
	mark_range(1, 3);
	assert_ok(perfsim_task_switch(first));
	ck_assert(!pthread_cancel(thread) && !pthread_join(thread, NULL));
	ck_assert_uint_eq(read_fd(fd), 3);
	ck_assert_ptr_null(perfsim_intercept_task(waiter));
}

static void *work_hard(void *unused UNUSED)
{
	const int marks = open_fd(MARKS());
	const int instructions = open_fd(PERFSIM_ATTR(.config = PERF_COUNT_HW_INSTRUCTIONS));

	for (int i = 0; i < 200; i++) {
		mark_range(1, 1);
		assert_ok(perfsim_run(PERFSIM_OPTIONS(work, .instructions = 10)));
	}
	ck_assert(read_fd(marks) == 200 && read_fd(instructions) == 2000);
	return NULL;
}

static void *start_another(void *unused UNUSED)
{
	on_other_thread(work_hard, NULL);
	return work_hard(NULL);
}

TEST_LOOP(threads_that_share_a_cpu_each_count_their_own, 2)
{
	pthread_t threads[3];

	RIG(.cpus = 1 + _i);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		ck_assert(!pthread_create(&threads[i], NULL, start_another, NULL));
	work_hard(NULL);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], NULL);
}

static void *open_for_whole_cpu(void *unused UNUSED)
{
	assert_errno(sys_open(SOFTWARE(DUMMY, .exclude_kernel = 1), -1, 0, -1, 0), EACCES);
	return NULL;
}

TEST(a_thread_has_the_credentials_of_its_parent)
{
	RIG();
	assert_ok(perfsim_task_set_credentials(perfsim_current_task(), 1000, 0));
	on_other_thread(open_for_whole_cpu, NULL);
}

TEST(a_thread_can_outlive_its_machine)
{
	struct perfsim_machine *machine;
	pthread_t thread;

	assert_ok(perfsim_machine_create(NULL, &machine));
	ck_assert(!pthread_create(&thread, NULL, wait_for_ever, NULL));
	assert_ok(perfsim_machine_destroy(machine));
	ck_assert(!pthread_cancel(thread) && !pthread_join(thread, NULL));
}

TEST(libc_describes_the_machine)
{
	struct statx status;

	assert_ok(perfsim_cpu_enter(RIG(.profile = PERFSIM_PROFILE_SPARSE), 5));
	ck_assert(sysconf(_SC_NPROCESSORS_ONLN) == 4 && sysconf(_SC_NPROCESSORS_CONF) == 8);
	ck_assert(get_nprocs() == 4 && get_nprocs_conf() == 8 && sched_getcpu() == 5);
	ck_assert_int_eq(sysconf(_SC_PAGESIZE), getpagesize());
	ck_assert(!statx(AT_FDCWD, "/sys/kernel/tracing/events/test", 0, STATX_TYPE, &status));
	ck_assert(S_ISDIR(status.stx_mode));
}

TEST(libc_gives_the_version_the_cpu_and_the_mounts)
{
	struct utsname names;
	unsigned int cpu, found = 0;

	assert_ok(perfsim_cpu_enter(RIG(.cpus = 70, .linux_version = "5.10"), 69));
	ck_assert(!uname(&names) && !getcpu(&cpu, NULL));
	ck_assert_str_eq(names.release, "5.10.223");
	ck_assert_uint_eq(cpu, 69);

	FILE *mounts = setmntent("/proc/mounts", "r");

	for (const struct mntent *entry; (entry = getmntent(mounts));)
		found += !strcmp(entry->mnt_dir, "/sys/kernel/tracing");
	endmntent(mounts);
	ck_assert_uint_eq(found, 1);
}

TEST(an_injected_error_fails_one_wait_and_keeps_the_wakeup)
{
	struct perfsim_machine *machine = RIG();
	struct pollfd entries[] = { { open_waker(), POLLIN, -1 }, { open_waker(), POLLIN, -1 } };
	struct epoll_event result = { .events = EPOLLIN };
	const int set = epoll_create1(0);

	assert_ok(perfsim_inject_errors(machine, "poll:error=EINTR:when=1+2"));
	ck_assert_int_eq(poll(&(struct pollfd){ STDIN_FILENO, 0, 0 }, 0, 0), 0);
	ck_assert_int_eq(epoll_wait(set, &result, 1, 0), 0);
	mark_range(1, 1);
	assert_errno(poll(entries, 2, -1), EINTR);
	ck_assert_int_eq(entries[1].revents, 0);
	ck_assert_int_eq(poll(entries, 2, -1), 2);
	ck_assert(!epoll_ctl(set, EPOLL_CTL_ADD, entries[0].fd, &result));
	mark_range(2, 2);
	assert_errno(epoll_wait(set, &result, 1, -1), EINTR);
	ck_assert_int_eq(epoll_wait(set, &result, 1, -1), 1);
}

TEST(an_injection_follows_an_epoll_set_and_not_its_number)
{
	struct perfsim_machine *machine = RIG();
	struct epoll_event result = { .events = EPOLLIN };
	const int fd = open_waker(), set = epoll_create1(0), copy = dup(set);

	ck_assert(!epoll_ctl(set, EPOLL_CTL_ADD, fd, &result) && !close(set));
	ck_assert_int_eq(epoll_create1(0), set);
	assert_ok(perfsim_inject_errors(machine, "poll:error=EINTR"));
	ck_assert_int_eq(epoll_wait(set, &result, 1, 0), 0);
	assert_errno(epoll_wait(copy, &result, 1, 0), EINTR);
}

static void leak_a_file_if_the_open_fails(void *unused UNUSED)
{
	const int file = open("/sys/devices/system/cpu/online", O_RDONLY);
	const int fd = sys_open(SOFTWARE(DUMMY), 0, -1, -1, 0);

	if (fd >= 0)
		ck_assert(!close(fd) && (file < 0 || !close(file)));
}

TEST(a_sweep_counts_the_descriptors_of_files_too)
{
	struct perfsim_report report;

	ck_assert_int_eq(
		perfsim_sweep_errors(
			PERFSIM_OPTIONS(sweep_options, .body = leak_a_file_if_the_open_fails), NULL,
			&report),
		1);
	ck_assert_str_eq(
		report.message,
		"after perf_event_open failed, 1 more descriptor and 0 more mappings stayed open");
}
