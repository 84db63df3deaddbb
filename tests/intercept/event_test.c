/*
 * Opening, reading, controlling, mapping and closing an event with libc's calls.
 */
#include "tests/intercept/plain.h"

#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <sys/wait.h>

ssize_t __read_chk(int fd, void *buffer, size_t size, size_t room);

static int lowest_free_fd(void)
{
	const int fd = open("/dev/null", O_RDONLY);

	close(fd);
	return fd;
}

TEST(the_real_ids_mean_the_current_task)
{
	RIG();

	struct perfsim_task *first = perfsim_current_task();

	assert_ok(perfsim_task_switch(fork_process("second")));

	const int fds[] = { open_fd(MARKS()), sys_open(MARKS(), getpid(), -1, -1, 0),
			    sys_open(MARKS(), gettid(), -1, -1, 0) };

	mark_range(1, 3);
	assert_ok(perfsim_task_switch(first));
	mark_range(1, 10);
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		ck_assert_uint_eq(read_fd(fds[i]), 3);
}

TEST(a_refused_open_has_the_errno_of_linux_and_leaves_no_descriptor)
{
	RIG();

	const int before = lowest_free_fd();
	struct perf_event_attr small = { .size = 8 };

	assert_errno(sys_open(NULL, 0, -1, -1, 0), EFAULT);
	assert_errno(sys_open(&small, 0, -1, 999, 0), E2BIG);
	ck_assert_uint_eq(small.size, 136);
	assert_errno(sys_open(MARKS(), 0, -1, 999, 0), EBADF);
	assert_errno(sys_open(MARKS(), 0, -1, STDOUT_FILENO, 0), EBADF);
	assert_errno(sys_open(MARKS(), INT32_MAX, -1, -1, 0), ESRCH);
	assert_errno(sys_open(MARKS(), -1, 1, -1, 0), EINVAL);
	assert_errno(sys_open(MARKS(), 0, 0, -1, PERF_FLAG_PID_CGROUP), EBADF);
	ck_assert_int_eq(lowest_free_fd(), before);
	ck_assert(!close(open_fd(MARKS())));
	ck_assert_int_eq(lowest_free_fd(), before);
}

TEST(every_form_of_read_and_ioctl_reaches_a_group)
{
	RIG();

	const int fd = open_fd(MARKS(.disabled = 1, .read_format = PERF_FORMAT_GROUP));
	const int sibling = sys_open(MARKS(), 0, -1, fd, 0);
	const uint64_t twice[] = { 2, 5, 2, 2, 5, 2 };
	uint64_t words[6] = { 0 };

	ck_assert(!ioctl(sibling, PERF_EVENT_IOC_SET_FILTER, "value > 3"));
	ck_assert(!ioctl(fd, PERF_EVENT_IOC_ENABLE, 0));
	mark_range(1, 5);
	ck_assert(!syscall(SYS_ioctl, fd, PERF_EVENT_IOC_DISABLE, 0));
	mark_range(1, 5);
	ck_assert_int_eq(readv(fd, (struct iovec[]){ { words, 24 }, { words + 3, 24 } }, 2), 48);
	ck_assert_mem_eq(words, twice, sizeof(words));
	ck_assert_int_eq(readv(fd, (struct iovec[]){ { words, 24 }, { words + 3, 8 } }, 2), 24);
	ck_assert_int_eq(__read_chk(fd, words, sizeof(words), sizeof(words)), 24);
	ck_assert_int_eq(syscall(SYS_read, sibling, words, sizeof(words)), 8);
	ck_assert_uint_eq(words[0], 2);

	assert_errno(read(fd, words, 16), ENOSPC);
	assert_errno(readv(fd, &(struct iovec){ words, 8 }, 1), ENOSPC);
	assert_errno(ioctl(sibling, PERF_EVENT_IOC_SET_FILTER, "value > 4"), EEXIST);
	assert_errno(ioctl(fd, PERF_EVENT_IOC_ID, NULL), EFAULT);
	assert_errno(ioctl(fd, TIOCGPGRP, words), ENOTTY);
}

TEST(prctl_stops_and_starts_the_events_of_the_task)
{
	RIG();

	const int fd = open_fd(MARKS());
	char name[16], before[16];

	ck_assert(!prctl(PR_TASK_PERF_EVENTS_DISABLE));
	mark_range(1, 5);
	ck_assert(!syscall(SYS_prctl, PR_TASK_PERF_EVENTS_ENABLE));
	mark_range(1, 2);
	ck_assert_uint_eq(read_fd(fd), 2);

	ck_assert(!prctl(PR_GET_NAME, before));
	ck_assert(!prctl(PR_SET_NAME, "host") && !prctl(PR_GET_NAME, name));
	ck_assert(!prctl(PR_SET_NAME, before));
	ck_assert_str_eq(name, "host");
	assert_errno(prctl(-1), EINVAL);
}

TEST(a_ring_is_shared_and_outlives_its_descriptor)
{
	RIG();

	const int fd = open_fd(MARK_SAMPLES()), other = open_fd(MARK_SAMPLES());

	assert_errno(mmap(NULL, 4 * 4096, PROT_READ, MAP_SHARED, fd, 0), EINVAL);
	assert_errno(mmap(NULL, RING_SIZE, PROT_READ, MAP_PRIVATE, fd, 0), EINVAL);

	struct perf_event_mmap_page *page = map_fd(fd);
	struct perf_event_mmap_page *again = mmap64(NULL, RING_SIZE, PROT_READ, MAP_SHARED, fd, 0);

	ck_assert(again != MAP_FAILED && again != page);
	assert_errno(ioctl(other, PERF_EVENT_IOC_SET_OUTPUT, 999), EBADF);
	ck_assert(!ioctl(other, PERF_EVENT_IOC_SET_OUTPUT, fd));
	mark_range(1, 1);
	assert_drains(page, "1 1");
	ck_assert(again->data_head && again->data_tail == page->data_head);
	ck_assert(!ioctl(other, PERF_EVENT_IOC_SET_OUTPUT, -1L));

	ck_assert(!close(fd) && !munmap(again, RING_SIZE));
	assert_errno(munmap(page, PERFSIM_PAGE_SIZE), EINVAL);
	mark_range(2, 3);
	assert_drains(page, "2..3");
	ck_assert(!munmap(page, RING_SIZE));
	assert_errno(msync(page, RING_SIZE, MS_ASYNC), ENOMEM);
}

TEST(a_ring_that_the_test_mapped_is_the_same_memory_to_the_program)
{
	RIG();

	const int fd = open_fd(MARK_SAMPLES());
	struct perf_event_mmap_page *page;

	assert_ok(perfsim_event_map(perfsim_intercept_event(fd), 1, &page));
	ck_assert_ptr_eq(map_fd(fd), page);
	ck_assert(!munmap(page, RING_SIZE));
	mark_range(1, 2);
	assert_drains(page, "1..2");
}

TEST(an_event_takes_one_descriptor_and_any_copy_of_it_wakes)
{
	RIG();

	const int before = lowest_free_fd(), fd = open_waker();
	struct pollfd copy = { dup(fd), POLLIN, 0 };

	ck_assert(fd == before && copy.fd == fd + 1 && !close(fd));
	ck_assert_int_eq(memfd_create("host", 0), fd);
	mark_range(1, 1);
	ck_assert_int_eq(poll(&copy, 1, -1), 1);
	ck_assert_int_eq(lseek(fd, 0, SEEK_END), 0);
}

TEST(an_aux_area_is_mapped_after_the_ring)
{
	const int type = assert_ok(perfsim_trace_unit_add(RIG(), PERFSIM_INTEL_BTS));
	const int fd = open_fd(PERFSIM_ATTR(.type = type, .exclude_kernel = 1, .disabled = 1));
	struct perf_event_mmap_page *page = map_fd(fd);

	assert_errno(mmap(NULL, RING_SIZE, PROT_READ, MAP_SHARED, fd, RING_SIZE), EINVAL);
	page->aux_offset = page->aux_size = RING_SIZE;

	uint64_t *trace = mmap(NULL, RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, RING_SIZE);

	ck_assert(trace != MAP_FAILED && !ioctl(fd, PERF_EVENT_IOC_ENABLE, 0));
	assert_ok(perfsim_execute(
		&(struct perfsim_op){ 0x1000, 0x2000, .length = 2, .kind = PERFSIM_OP_JUMP }, 1));
	ck_assert(!ioctl(fd, PERF_EVENT_IOC_DISABLE, 0));
	ck_assert(page->aux_head == 24 && trace[0] == 0x1000 && trace[1] == 0x2000);
	ck_assert(!munmap(trace, RING_SIZE) && !munmap(page, RING_SIZE));
	assert_errno(msync(trace, RING_SIZE, MS_ASYNC), ENOMEM);
}

TEST(a_page_does_not_offer_rdpmc)
{
	RIG();

	const struct perf_event_mmap_page *page =
		map_fd(open_fd(PERFSIM_ATTR(.config = PERF_COUNT_HW_INSTRUCTIONS)));

	ck_assert(!page->cap_user_rdpmc && !page->index);
}

static void close_by(int way, int fd)
{
	int zero;

	switch (way) {
	case 0:
		ck_assert(!close(fd));
		break;
	case 1:
		ck_assert(!syscall(SYS_close, fd));
		break;
	case 2:
		ck_assert(!close_range(fd, fd, 0));
		break;
	case 3:
		closefrom(fd);
		break;
	case 4:
		ck_assert(!fclose(fdopen(fd, "r")));
		break;
	default:
		zero = open("/dev/zero", O_RDONLY);
		ck_assert(dup2(zero, fd) == fd && !close(zero));
		ck_assert_uint_eq(read_fd(fd), 0);
	}
}

TEST_LOOP(an_event_lasts_until_its_last_descriptor_is_closed, 6)
{
	RIG();

	const int leader = open_fd(MARKS(.read_format = PERF_FORMAT_GROUP));
	const int fd = sys_open(MARKS(), 0, -1, leader, 0);
	const int copies[] = { fd,
			       dup(fd),
			       dup2(fd, 100),
			       dup3(fd, 101, O_CLOEXEC),
			       fcntl(fd, F_DUPFD, 102),
			       fcntl64(fd, F_DUPFD_CLOEXEC, 103) };
	uint64_t words[3];

	mark_range(1, 2);
	for (size_t i = 0; i < ARRAY_SIZE(copies); i++) {
		ck_assert_int_eq(read(leader, words, sizeof(words)), 24);
		ck_assert_uint_eq(read_fd(copies[i]), 2);
		close_by(i + 1 < ARRAY_SIZE(copies) ? 0 : _i, copies[i]);
		ck_assert_ptr_null(perfsim_intercept_event(copies[i]));
	}
	ck_assert_int_eq(read(leader, words, sizeof(words)), 16);
	assert_errno(read(fd, words, sizeof(words)), EBADF);
	assert_errno(dup(fd), EBADF);
	assert_errno(close(fd), EBADF);
}

TEST(a_descriptor_has_its_flags)
{
	RIG();

	const int fd = open_fd(MARKS());

	ck_assert_int_eq(fcntl(fd, F_GETFD), 0);
	ck_assert_int_eq(fcntl(sys_open(MARKS(), 0, -1, -1, PERF_FLAG_FD_CLOEXEC), F_GETFD), 1);
	ck_assert(!ioctl(fd, FIOCLEX) && fcntl(fd, F_GETFD) == FD_CLOEXEC);
	ck_assert_int_eq(fcntl(fd, F_GETFL), O_RDWR);
	ck_assert(!ioctl(fd, FIONBIO, &(int){ 1 }));
	ck_assert_int_eq(fcntl(dup(fd), F_GETFL), O_RDWR | O_NONBLOCK);
	ck_assert(!fcntl(fd, F_SETFL, 0));
	ck_assert_int_eq(fcntl(fd, F_GETFL), O_RDWR);
	assert_errno(fcntl(fd, F_SETFL, O_DIRECT), EINVAL);
	assert_errno(fcntl(fd, -1), EINVAL);
}

TEST(the_descriptors_of_the_host_pass_through)
{
	RIG();
	map_fd(open_fd(MARKS()));

	int ends[2], waiting;
	char bytes[4];
	void *memory = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, open_fd(MARKS()), 0);

	ck_assert(memory != MAP_FAILED && !munmap(memory, 1));
	ck_assert(!pipe(ends) && write(ends[1], "abc", 3) == 3);
	ck_assert(!ioctl(ends[0], FIONREAD, &waiting) && waiting == 3);
	ck_assert_int_eq(readv(ends[0], &(struct iovec){ bytes, 1 }, 1), 1);
	ck_assert_int_eq(read(dup(ends[0]), bytes + 1, 3), 2);
	ck_assert_mem_eq(bytes, "abc", 3);
	ck_assert_int_eq(syscall(SYS_getpid), getpid());
	assert_errno(syscall(-1), ENOSYS);
}

/* No machine accepts this type, and nor does the host. */
TEST(with_no_machine_an_open_goes_to_the_host)
{
	ck_assert_int_eq(sys_open(PERFSIM_ATTR(.type = INT32_MAX), 0, -1, -1, 0), -1);
	ck_assert_str_eq(perfsim_error(), "");
	RIG();
	assert_errno(sys_open(PERFSIM_ATTR(.type = INT32_MAX), 0, -1, -1, 0), ENOENT);
	ck_assert_str_ne(perfsim_error(), "");
}

static void *open_on_last_cpu(void *fd)
{
	*(int *)fd = sys_open(SOFTWARE(DUMMY), -1, 3, -1, 0);
	return NULL;
}

static void *open_for_process(void *fd)
{
	*(int *)fd = sys_open(MARKS(), getpid(), -1, -1, 0);
	return NULL;
}

TEST(a_thread_on_no_cpu_reaches_the_chosen_machine)
{
	struct perfsim_machine *larger;
	int fd;

	RIG();
	assert_ok(perfsim_machine_create(PERFSIM_OPTIONS(machine_options, .cpus = 4), &larger));
	on_other_thread(open_for_process, &fd);
	mark_range(1, 4);
	ck_assert_uint_eq(read_fd(fd), 4);
	on_other_thread(open_on_last_cpu, &fd);
	ck_assert_int_eq(fd, -1);

	perfsim_intercept_choose(larger);
	on_other_thread(open_on_last_cpu, &fd);
	ck_assert_int_ge(fd, 0);
	assert_errno(sys_open(SOFTWARE(DUMMY), -1, 0, fd, 0), EBADF);
	assert_ok(perfsim_machine_destroy(larger));
}

TEST(descriptors_and_mappings_outlive_their_machine)
{
	struct perfsim_machine *machine;
	uint64_t count;

	assert_ok(perfsim_machine_create(NULL, &machine));
	assert_ok(perfsim_tracepoint_register(machine, &tracepoint_test_mark));

	const int fd = open_fd(MARK_SAMPLES());
	struct perf_event_mmap_page *page = map_fd(fd);
	struct pollfd entry = { fd, POLLIN, 0 };

	mark_range(1, 2);
	assert_ok(perfsim_machine_destroy(machine));
	ck_assert_uint_eq(perfsim_live_blocks(), 0);
	RIG();

	assert_drains(page, "1..2");
	ck_assert_ptr_null(perfsim_intercept_event(fd));
	assert_errno(read(fd, &count, sizeof(count)), ENODEV);
	assert_errno(ioctl(fd, PERF_EVENT_IOC_ENABLE, 0), ENODEV);
	assert_errno(mmap(NULL, RING_SIZE, PROT_READ, MAP_SHARED, fd, 0), ENODEV);
	assert_errno(fcntl(fd, F_SETFL, O_ASYNC), ENODEV);
	assert_errno(sys_open(MARKS(), 0, -1, fd, 0), EBADF);
	ck_assert(poll(&entry, 1, -1) == 1 && entry.revents == (POLLHUP | POLLERR));
	ck_assert(!munmap(page, RING_SIZE) && !close(fd));
}

static void destroy_at_a_point(void *machine)
{
	assert_misuse("moved-at-point", perfsim_machine_destroy(machine));
}

TEST(a_refused_destroy_leaves_the_descriptors_alone)
{
	struct perfsim_machine *machine = RIG(.points = true);
	const int fd = open_fd(MARKS());

	perfsim_preempt_disable();
	assert_misuse("sleep-in-atomic", perfsim_machine_destroy(machine));
	perfsim_preempt_enable();
	perfsim_rcu_read_lock();
	assert_misuse("sleep-in-atomic", perfsim_machine_destroy(machine));
	perfsim_rcu_read_unlock();
	assert_ok(perfsim_inject_at(machine, "here", 1, PERFSIM_TASK, destroy_at_a_point, machine));
	perfsim_pass_point("here", NULL, 0, 0);
	ck_assert_uint_eq(read_fd(fd), 0);
}

TEST(a_descriptor_does_not_follow_fork)
{
	RIG();

	const int fd = open_fd(MARKS());
	uint64_t count;
	int status;

	if (!fork())
		_exit(read(fd, &count, sizeof(count)) != -1 || errno != ENODEV || close(fd));
	ck_assert(wait(&status) > 0 && !status);
	mark_range(1, 1);
	ck_assert_uint_eq(read_fd(fd), 1);
}

static uint32_t rounds;

static int cancelled_fd;

static void *call_for_ever(void *way)
{
	struct epoll_event result = { .events = EPOLLIN };
	const int set = epoll_create1(0);
	uint64_t count;

	assert_that(!epoll_ctl(set, EPOLL_CTL_ADD, cancelled_fd, &result));
	for (;;) {
		__atomic_add_fetch(&rounds, 1, __ATOMIC_RELAXED);
		if (*(int *)way == 0)
			poll(&(struct pollfd){ cancelled_fd, POLLIN, 0 }, 1, -1);
		else if (*(int *)way == 1)
			epoll_wait(set, &result, 1, -1);
		else
			assert_that(read(cancelled_fd, &count, sizeof(count)) == sizeof(count));
	}
	return NULL;
}

/* The event can be closed only if the cancelled call gave back its reference. */
TEST_LOOP(a_cancelled_thread_leaves_nothing_held, 3)
{
	RIG();

	const int leader = open_fd(MARKS(.read_format = PERF_FORMAT_GROUP));
	uint64_t words[3];
	pthread_t thread;
	void *result;

	cancelled_fd = sys_open(MARK_SAMPLES(), 0, -1, leader, 0);

	void *page = map_fd(cancelled_fd);

	ck_assert(!pthread_create(&thread, NULL, call_for_ever, &_i));
	while (!READ_ONCE(rounds))
		sched_yield();
	usleep(1000);
	ck_assert(!pthread_cancel(thread) && !pthread_join(thread, &result));
	ck_assert_ptr_eq(result, PTHREAD_CANCELED);
	ck_assert(!munmap(page, RING_SIZE) && !close(cancelled_fd));
	ck_assert_int_eq(read(leader, words, sizeof(words)), 16);
}

static void *use_until_destroyed(void *shared)
{
	for (uint64_t count;; __atomic_add_fetch(&rounds, 1, __ATOMIC_RELAXED)) {
		const int fd = dup(*(int *)shared);
		void *page = mmap(NULL, RING_SIZE, PROT_READ, MAP_SHARED, fd, 0);

		assert_that(page == MAP_FAILED ? errno == ENODEV : !munmap(page, RING_SIZE));

		const ssize_t size = read(fd, &count, sizeof(count));

		assert_that(size == sizeof(count) || errno == ENODEV);
		assert_that(!close(fd));
		if (size < 0)
			return NULL;
	}
}

TEST(a_machine_can_be_destroyed_under_threads_that_use_its_descriptors)
{
	struct perfsim_machine *machine;
	pthread_t threads[3];

#ifdef EMULATED
	test_skip("qemu-user's mremap() cannot map a ring a second time");
#endif
	assert_ok(perfsim_machine_create(NULL, &machine));

	int fd = open_fd(SOFTWARE(DUMMY));

	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		ck_assert(!pthread_create(&threads[i], NULL, use_until_destroyed, &fd));
	while (READ_ONCE(rounds) < 200)
		sched_yield();
	assert_ok(perfsim_machine_destroy(machine));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], NULL);
}
