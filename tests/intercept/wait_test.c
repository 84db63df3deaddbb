/*
 * Waiting for events with poll(), select() and epoll, beside the host's descriptors.
 */
#include "tests/intercept/plain.h"

#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>

int __poll_chk(struct pollfd *entries, nfds_t count, int ms, size_t room);
int __ppoll_chk(struct pollfd *entries, nfds_t count, const struct timespec *timeout,
		const sigset_t *mask, size_t room);

enum way {
	POLL,
	POLL_CHK,
	PPOLL,
	PPOLL_CHK,
	SELECT,
	PSELECT,
	EPOLL_WAIT,
	EPOLL_PWAIT,
	EPOLL_PWAIT2,
	WAYS
};

/* Two descriptors, and a way to wait for them. */
struct pair {
	enum way way;
	int fds[2];
	int set;
	void *page;
};

static int watch(int set, int operation, int fd, uint32_t events, uint64_t data)
{
	return epoll_ctl(set, operation, fd, &(struct epoll_event){ events, { .u64 = data } });
}

static struct pair pair_of(enum way way, int first, int second)
{
	const struct pair pair = { way, { first, second }, epoll_create1(0), NULL };

	for (int i = 0; i < 2; i++)
		ck_assert(!watch(pair.set, EPOLL_CTL_ADD, pair.fds[i], EPOLLIN, 1 << i));
	return pair;
}

/* Returns a bit for each descriptor that is ready. */
static int wait_for(const struct pair *pair, int ms)
{
	const struct timespec time = { 0, ms * 1000000L }, *timeout = ms < 0 ? NULL : &time;
	struct pollfd entries[] = { { pair->fds[0], POLLIN, 0 }, { pair->fds[1], POLLIN, 0 } };
	struct epoll_event results[2];
	int count, bits = 0;
	fd_set in;

	FD_ZERO(&in);
	FD_SET(pair->fds[0], &in);
	FD_SET(pair->fds[1], &in);
	switch (pair->way) {
	case POLL:
		count = poll(entries, 2, ms);
		break;
	case POLL_CHK:
		count = __poll_chk(entries, 2, ms, sizeof(entries));
		break;
	case PPOLL:
		count = ppoll(entries, 2, timeout, NULL);
		break;
	case PPOLL_CHK:
		count = __ppoll_chk(entries, 2, timeout, NULL, sizeof(entries));
		break;
	case SELECT:
		count = select(64, &in, NULL, NULL,
			       timeout ? &(struct timeval){ 0, ms * 1000L } : NULL);
		break;
	case PSELECT:
		count = pselect(64, &in, NULL, NULL, timeout, NULL);
		break;
	case EPOLL_WAIT:
		count = epoll_wait(pair->set, results, 2, ms);
		break;
	case EPOLL_PWAIT:
		count = epoll_pwait(pair->set, results, 2, ms, NULL);
		break;
	default:
		count = epoll_pwait2(pair->set, results, 2, timeout, NULL);
		if (count < 0 && errno == ENOSYS)
			test_skip("the host has no epoll_pwait2()");
	}
	for (int i = 0; i < 2; i++) {
		if (pair->way >= EPOLL_WAIT)
			bits |= i < count ? (int)results[i].data.u64 : 0;
		else if (pair->way >= SELECT ? FD_ISSET(pair->fds[i], &in) : entries[i].revents)
			bits |= 1 << i;
	}
	ck_assert_int_eq(count, __builtin_popcount(bits));
	return bits;
}

TEST_LOOP(a_wait_consumes_the_wakeup_and_leaves_a_pipe_ready, WAYS)
{
	int ends[2];

	RIG();
	ck_assert(!pipe(ends));

	const struct pair pair = pair_of(_i, open_waker(), ends[0]);

	ck_assert_int_eq(wait_for(&pair, 1), 0);
	mark_range(1, 3);
	ck_assert_int_eq(wait_for(&pair, -1), 1);
	ck_assert_int_eq(wait_for(&pair, 0), 0);
	mark_range(4, 4);
	ck_assert_int_eq(write(ends[1], "x", 1), 1);
	ck_assert_int_eq(wait_for(&pair, 0), 3);
	ck_assert_int_eq(wait_for(&pair, 0), 2);
}

TEST_LOOP(two_events_on_one_ring_wake_once, WAYS)
{
	RIG();

	const int first = open_waker(), second = open_fd(MARK_SAMPLES());

	ck_assert(!ioctl(second, PERF_EVENT_IOC_SET_OUTPUT, first));

	const struct pair pair = pair_of(_i, first, second);

	mark_range(1, 1);
	ck_assert_int_eq(__builtin_popcount(wait_for(&pair, 0)), 1);
	ck_assert_int_eq(wait_for(&pair, 1), 0);
}

static void *expect_first(void *pair)
{
	ck_assert_int_eq(wait_for(pair, -1), 1);
	return NULL;
}

TEST_LOOP(a_hit_wakes_a_thread_that_waits, WAYS)
{
	int ends[2];
	pthread_t thread;

	RIG();
	ck_assert(!pipe(ends));

	struct pair pair = pair_of(_i, open_waker(), ends[0]);

	ck_assert(!pthread_create(&thread, NULL, expect_first, &pair));
	usleep(1000);
	mark_range(1, 1);
	pthread_join(thread, NULL);
}

static struct pair searched;
static int woken_with;

static void open_pair(void *way)
{
	static int ends[2];

	assert_that(ends[1] || !pipe(ends));
	PERFSIM_EXPECT_OK(
		perfsim_tracepoint_register(perfsim_current_machine(), &tracepoint_test_mark));

	const int fd = sys_open(MARK_SAMPLES(.wakeup_events = 1), -1, 1, -1, 0);

	searched = pair_of(*(int *)way, fd, ends[0]);
	searched.page = map_fd(fd);
}

static void close_pair(void *way UNUSED)
{
	assert_that(!munmap(searched.page, RING_SIZE) && !close(searched.fds[0]) &&
		    !close(searched.set));
}

static void wait_in_body(void *way UNUSED)
{
	woken_with = wait_for(&searched, -1);
}

static void mark_in_body(void *way UNUSED)
{
	mark_range(1, 1);
}

static void do_nothing(void *way UNUSED)
{
}

TEST_LOOP(a_search_sees_a_wait, WAYS)
{
	struct perfsim_scenario *scenario = PERFSIM_OPTIONS(
		scenario, .setup = open_pair, .bodies = { wait_in_body, mark_in_body },
		.teardown = close_pair, .data = &_i);
	const struct perfsim_search *search =
		PERFSIM_OPTIONS(search, .method = PERFSIM_EXHAUSTIVE, .preemptions = 1);
	struct perfsim_report report;

	ck_assert_msg(perfsim_explore(scenario, search, &report) == 0, "%s", report.text);
	ck_assert(report.complete && report.runs > 2 && woken_with == 1);
	scenario->bodies[1] = do_nothing;
	ck_assert_int_eq(perfsim_explore(scenario, search, &report), 1);
	ck_assert_str_eq(report.kind, "deadlock");
	scenario->bodies[0] = mark_in_body;
	ck_assert_int_eq(perfsim_explore(scenario, search, &report), 0);
	ck_assert(!report.complete && strstr(report.text, "warning: body 1 passed no point"));
}

static int poll_for(int fd, short events)
{
	struct pollfd entry = { fd, events, 0 };

	ck_assert_int_ge(poll(&entry, 1, 0), 0);
	return entry.revents;
}

/* As tests/linux/abi/wakeup-poll.expected has it. */
TEST(poll_reports_what_linux_does)
{
	RIG();

	const int fd = open_waker();

	ck_assert_int_eq(poll_for(open_fd(MARKS()), 0), POLLHUP);
	mark_range(1, 1);
	ck_assert_int_eq(poll_for(fd, -1), POLLIN | POLLRDNORM);
	mark_range(2, 2);
	ck_assert_int_eq(poll_for(fd, POLLOUT), 0);
	ck_assert_int_eq(poll_for(fd, POLLIN), 0);
	assert_ok(perfsim_task_exit());
	ck_assert_int_eq(poll_for(fd, POLLIN), POLLHUP);
	assert_errno(ppoll(&(struct pollfd){ fd, POLLIN, 0 }, 1, &(struct timespec){ -1, 0 }, NULL),
		     EINVAL);
}

TEST(select_finds_no_event_writable_and_refuses_a_closed_descriptor)
{
	RIG();

	/* Linux ignores a number past the end of the process's table, so this one has been open. */
	const int unmapped = open_fd(MARKS()), closed = dup(unmapped);
	struct timeval timeout = { 0, 1000 };
	fd_set set;

	FD_ZERO(&set);
	FD_SET(unmapped, &set);
	ck_assert_int_eq(select(unmapped + 1, NULL, &set, NULL, &timeout), 0);
	ck_assert(!FD_ISSET(unmapped, &set) && !timeout.tv_usec);
	FD_SET(unmapped, &set);
	FD_SET(closed, &set);
	ck_assert(!close(closed));
	assert_errno(select(closed + 1, &set, NULL, NULL, NULL), EBADF);
}

TEST(an_epoll_watch_can_be_changed_and_removed)
{
	RIG();

	const int set = epoll_create1(0), fd = open_waker();
	struct epoll_event result;

	assert_errno(watch(set, EPOLL_CTL_MOD, fd, EPOLLIN, 1), ENOENT);
	assert_errno(watch(999, EPOLL_CTL_ADD, fd, EPOLLIN, 1), EBADF);
	ck_assert(!watch(set, EPOLL_CTL_ADD, fd, EPOLLIN | EPOLLONESHOT, 1));
	assert_errno(watch(set, EPOLL_CTL_ADD, fd, EPOLLIN, 2), EEXIST);
	mark_range(1, 1);
	ck_assert(epoll_wait(set, &result, 1, 0) == 1 && result.data.u64 == 1);
	ck_assert_uint_eq(result.events, EPOLLIN);
	mark_range(2, 2);
	ck_assert_int_eq(epoll_wait(set, &result, 1, 0), 0);

	ck_assert(!watch(set, EPOLL_CTL_MOD, fd, EPOLLIN | EPOLLET, 3));
	for (uint32_t value = 3; value < 5; value++) {
		mark_range(value, value);
		ck_assert(epoll_wait(set, &result, 1, 0) == 1 && result.data.u64 == 3);
	}
	ck_assert(!epoll_ctl(set, EPOLL_CTL_DEL, fd, NULL));
	mark_range(5, 5);
	ck_assert_int_eq(epoll_wait(set, &result, 1, 0), 0);
	assert_errno(epoll_wait(set, &result, 0, 0), EINVAL);

	const int unmapped = open_fd(MARKS());

	ck_assert(!watch(set, EPOLL_CTL_ADD, unmapped, EPOLLIN, 4));
	ck_assert(epoll_wait(set, &result, 1, 0) == 1 && result.events == EPOLLHUP);
	ck_assert(!close(unmapped));
	ck_assert_int_eq(epoll_wait(set, &result, 1, 0), 0);
}
