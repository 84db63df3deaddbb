/*
 * The functions of libc that are one system call each. A row names the function, the call, and the
 * call's arguments in terms of the function's, which are a to f.
 */
#include "src/intercept/call.h"
#include "src/intercept/descriptor.h"
#include "src/intercept/threads.h"

#include <limits.h>
#include <stdarg.h>
#include <unistd.h>

#define WORDS long a, long b, long c, long d, long e, long f

#define CALL(name, cancellation, number, ...)                            \
	INTERCEPT(long, name, WORDS)                                     \
	{                                                                \
		const uint64_t *args = ARGS(__VA_ARGS__);                \
		long result;                                             \
                                                                         \
		if (call_try(cancellation, SYS_##number, args, &result)) \
			return result;                                   \
		descriptors_before(SYS_##number, args);                  \
		result = REAL(name, a, b, c, d, e, f);                   \
		return descriptors_after(SYS_##number, args, result);    \
	}

#define SAME(name, cancellation) CALL(name, cancellation, name, a, b, c, d, e, f)
#define CALL64(name, ...)       \
	CALL(name, __VA_ARGS__) \
	ALIAS(name##64, name);

#define CWD (uint64_t) AT_FDCWD
#define SIGNAL_BYTES (_NSIG / 8)

/* clang-format off */
SAME(read, CANCELLABLE)
SAME(readv, CANCELLABLE)
SAME(write, CANCELLABLE)
SAME(writev, CANCELLABLE)
CALL64(pread, CANCELLABLE, pread64, a, b, c, d)
CALL64(pwrite, CANCELLABLE, pwrite64, a, b, c, d)
CALL64(preadv, CANCELLABLE, preadv, a, b, c, d)
CALL64(pwritev, CANCELLABLE, pwritev, a, b, c, d)
CALL(preadv2, CANCELLABLE, preadv2, a, b, c, d, 0, e) ALIAS(preadv64v2, preadv2);
CALL(pwritev2, CANCELLABLE, pwritev2, a, b, c, d, 0, e) ALIAS(pwritev64v2, pwritev2);
CALL64(lseek, PLAIN, lseek, a, b, c)
SAME(getdents64, PLAIN)
SAME(fsync, CANCELLABLE)
SAME(fdatasync, CANCELLABLE)
CALL64(fallocate, CANCELLABLE, fallocate, a, b, c, d)
CALL64(sendfile, PLAIN, sendfile, a, b, c, d)
SAME(splice, CANCELLABLE)
SAME(copy_file_range, CANCELLABLE)
SAME(ioctl, PLAIN)
SAME(prctl, PLAIN)
SAME(uname, PLAIN)
CALL(getcpu, PLAIN, getcpu, a, b)

CALL64(fcntl, PLAIN, fcntl, a, b, c)
SAME(close, CANCELLABLE)
SAME(close_range, PLAIN)
CALL(closefrom, PLAIN, close_range, (int)a < 0 ? 0 : a, UINT_MAX)
SAME(dup, PLAIN)
CALL(dup2, PLAIN, dup3, a, b)
SAME(dup3, PLAIN)

CALL64(mmap, PLAIN, mmap, a, b, (int)c, (int)d, e, f)
SAME(munmap, PLAIN)
CALL(mremap, PLAIN, mremap, a, b, c, (int)d, e)
CALL(mprotect, PLAIN, mprotect, a, b, (int)c)
SAME(madvise, PLAIN)
SAME(msync, CANCELLABLE)

SAME(epoll_ctl, PLAIN)
CALL(epoll_wait, CANCELLABLE, epoll_pwait, a, b, c, d)
CALL(epoll_pwait, CANCELLABLE, epoll_pwait, a, b, c, d, e, SIGNAL_BYTES)
CALL(epoll_pwait2, CANCELLABLE, epoll_pwait2, a, b, c, d, e, SIGNAL_BYTES)

CALL64(open, CANCELLABLE, openat, CWD, a, b, c)
CALL64(openat, CANCELLABLE, openat, a, b, c, d)
CALL64(creat, CANCELLABLE, openat, CWD, a, O_CREAT | O_WRONLY | O_TRUNC, b)
CALL(__open_2, CANCELLABLE, openat, CWD, a, b) ALIAS(__open64_2, __open_2);
CALL(__openat_2, CANCELLABLE, openat, a, b, c) ALIAS(__openat64_2, __openat_2);
CALL64(stat, PLAIN, newfstatat, CWD, a, b)
CALL64(lstat, PLAIN, newfstatat, CWD, a, b, AT_SYMLINK_NOFOLLOW)
CALL64(fstat, PLAIN, fstat, a, b)
CALL64(fstatat, PLAIN, newfstatat, a, b, c, d)
SAME(statx, PLAIN)
CALL64(statfs, PLAIN, statfs, a, b)
CALL64(fstatfs, PLAIN, fstatfs, a, b)
CALL(access, PLAIN, faccessat, CWD, a, b)
CALL(faccessat, PLAIN, faccessat2, a, b, c, d)
CALL(readlink, PLAIN, readlinkat, CWD, a, b, c)
SAME(readlinkat, PLAIN)
SAME(chdir, PLAIN)
SAME(fchdir, PLAIN)
SAME(getxattr, PLAIN)
SAME(listxattr, PLAIN)
CALL(mkdir, PLAIN, mkdirat, CWD, a, b)
SAME(mkdirat, PLAIN)
CALL(unlink, PLAIN, unlinkat, CWD, a)
CALL(rmdir, PLAIN, unlinkat, CWD, a, AT_REMOVEDIR)
SAME(unlinkat, PLAIN)
CALL64(truncate, PLAIN, truncate, a, b)
CALL64(ftruncate, PLAIN, ftruncate, a, b)
CALL(chmod, PLAIN, fchmodat, CWD, a, b)
CALL(chown, PLAIN, fchownat, CWD, a, b, c)
CALL(rename, PLAIN, renameat, CWD, a, CWD, b)
SAME(renameat, PLAIN)
CALL(link, PLAIN, linkat, CWD, a, CWD, b)
CALL(symlink, PLAIN, symlinkat, a, CWD, b)

/* _FORTIFY_SOURCE calls these, with the size of the buffer as one more argument. */
#define CHECKED(name, plain, size, room)             \
	INTERCEPT(long, name, WORDS)                 \
	{                                            \
		if ((size_t)(size) > (size_t)(room)) \
			__chk_fail();                \
		return our_##plain(a, b, c, d, e, f); \
	}

CHECKED(__read_chk, read, c, d)
CHECKED(__pread_chk, pread, c, e) ALIAS(__pread64_chk, __pread_chk);
CHECKED(__readlink_chk, readlink, c, d)
/* clang-format on */

/* Like libc, this reads more arguments than were passed, and the last is on the caller's stack. */
__attribute__((no_sanitize("address"))) static void take_words(va_list arguments, uint64_t *words)
{
	for (size_t i = 0; i < PERFSIM_SYSCALL_ARGUMENTS; i++)
		words[i] = va_arg(arguments, uint64_t);
}

INTERCEPT(long, syscall, long number, ...)
{
	uint64_t args[PERFSIM_SYSCALL_ARGUMENTS];
	va_list arguments;
	long result;

	va_start(arguments, number);
	take_words(arguments, args);
	va_end(arguments);

	const uint64_t second = number == SYS_perf_event_open
					? (uint64_t)threads_simulated_id((pid_t)args[1])
					: args[1];

	if (call_try(PLAIN, (int)number, ARGS(args[0], second, args[2], args[3], args[4], args[5]),
		     &result))
		return result;
	descriptors_before(number, args);
	result = REAL(syscall, number, args[0], args[1], args[2], args[3], args[4], args[5]);
	return descriptors_after(number, args, result);
}
