/*
 * Events as a plain Linux program has them.
 */
#include "tests/intercept/plain.h"

#include <pthread.h>

int sys_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group, unsigned long flags)
{
	return (int)syscall(SYS_perf_event_open, attr, pid, cpu, group, flags);
}

int open_fd(struct perf_event_attr *attr)
{
	const int fd = sys_open(attr, 0, -1, -1, 0);

	ck_assert_msg(fd >= 0, "%s", perfsim_error());
	return fd;
}

uint64_t read_fd(int fd)
{
	uint64_t count;

	assert_that(read(fd, &count, sizeof(count)) == sizeof(count));
	return count;
}

struct perf_event_mmap_page *map_fd(int fd)
{
	void *page = mmap(NULL, RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	ck_assert_msg(page != MAP_FAILED, "%s", perfsim_error());
	return page;
}

int open_waker(void)
{
	const int fd = open_fd(MARK_SAMPLES(.wakeup_events = 1));

	map_fd(fd);
	return fd;
}

void on_other_thread(void *(*function)(void *), void *data)
{
	pthread_t thread;

	ck_assert(!pthread_create(&thread, NULL, function, data));
	ck_assert(!pthread_join(thread, NULL));
}
