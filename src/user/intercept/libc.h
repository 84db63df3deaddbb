/*
 * Defining a call of libc, and reaching the definition that ours hides. The library is for 64-bit
 * systems, where each NAME64 call is NAME under another name.
 */
#ifndef INTERCEPT_LIBC_H
#define INTERCEPT_LIBC_H

#include "sim/compiler.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <perfsim/base.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

_Static_assert(sizeof(long) == 8, "perfsim::intercept needs a 64-bit system");

/* The C name is our own, so that libc's attributes, such as nonnull, do not apply to it. */
#define INTERCEPT(type, name, ...)                               \
	PERFSIM_API type our_##name(__VA_ARGS__) __asm__(#name); \
	type our_##name(__VA_ARGS__)

#define ALIAS(name, same_as)                                            \
	PERFSIM_API __typeof__(our_##same_as) our_##name __asm__(#name) \
		__attribute__((alias(#same_as)))

/* What glibc calls when _FORTIFY_SOURCE finds a buffer too small. */
void __chk_fail(void) __attribute__((noreturn));

/* clang-format off */
#define REAL_CALLS(X) \
	X(close) X(close_range) X(closedir) X(closefrom) X(dup) X(dup2) X(dup3) X(epoll_ctl) \
	X(epoll_pwait) X(epoll_pwait2) X(faccessat) X(access) X(fclose) X(fcntl) X(fopen) \
	X(fstatat) X(ioctl) X(mmap) X(munmap) X(openat) X(opendir) X(poll) X(ppoll) X(prctl) \
	X(pselect) X(read) X(readdir) X(readv) X(rewinddir) X(scandir) X(select) X(syscall)
/* clang-format on */

#define NUMBER_CALL(name) REAL_##name,
enum real_call {
	REAL_CALLS(NUMBER_CALL) REAL_CALL_COUNT
};

void *libc_find(enum real_call call);

#define REAL(name) ((__typeof__(&(name)))libc_find(REAL_##name))

/* Turn a count or a negative errno into what libc returns. */
static inline long libc_result(long result)
{
	if (result >= 0)
		return result;
	errno = (int)-result;
	return -1;
}

/* The same for a call that returns a pointer. */
static inline void *libc_null(int error)
{
	errno = -error;
	return NULL;
}

#endif
