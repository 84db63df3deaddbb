/*
 * Events as a plain Linux program has them, on the machine of tests/support/rig.h.
 */
#ifndef TESTS_INTERCEPT_PLAIN_H
#define TESTS_INTERCEPT_PLAIN_H

#include "tests/support/rig.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define RING_SIZE (2 * (size_t)PERFSIM_PAGE_SIZE)

/* @call returns -1, and sets errno to @error. */
#define assert_errno(call, error)                  \
	do {                                       \
		errno = 0;                         \
		const long result_ = (long)(call); \
		const int errno_ = errno;          \
                                                   \
		ck_assert_int_eq(result_, -1);     \
		ck_assert_int_eq(errno_, error);   \
	} while (0)

int sys_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group, unsigned long flags);

/* Each of these fails the test if a call fails. */
int open_fd(struct perf_event_attr *attr);
uint64_t read_fd(int fd);
struct perf_event_mmap_page *map_fd(int fd);

/* A mapped event that wakes its reader at each test:mark. */
int open_waker(void);

/* Run @function on a thread that is on no CPU, and wait for it. */
void on_other_thread(void *(*function)(void *), void *data);

#endif
