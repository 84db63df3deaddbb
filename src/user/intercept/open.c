/*
 * Opening and examining a machine's files. An open one is a sealed memfd with a copy of the text,
 * so every later call on it is the host's. Linux: fs/open.c and fs/stat.c.
 */
#include "src/user/intercept/guest.h"
#include "src/user/intercept/path.h"

#include <stdarg.h>
#include <string.h>

#define READ_ONLY "a machine's files are read-only: change it through the library"

static int copy_to_descriptor(const char *text, int flags)
{
	const ssize_t length = (ssize_t)strlen(text);
	const int fd =
		memfd_create("perfsim", MFD_ALLOW_SEALING | (flags & O_CLOEXEC ? MFD_CLOEXEC : 0));

	if (fd < 0)
		return -errno;
	errno = ENOSPC;
	if (pwrite(fd, text, length, 0) == length &&
	    !REAL(fcntl)(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK))
		return fd;

	const int error = errno;

	REAL(close)(fd);
	return -error;
}

/* Returns a descriptor or a negative errno, and frees @node. */
static int open_node(const struct path_node *node, int flags)
{
	const int saved_errno = errno;
	const bool writes = (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC);
	int result;

	if (node->error)
		result = node->error;
	else if ((flags & O_CREAT) && (flags & O_EXCL))
		result = -EEXIST;
	else if (!node->text)
		result = writes ? -EISDIR
				: decline(EOPNOTSUPP, "list a machine's directory with opendir()");
	else if (flags & O_DIRECTORY)
		result = -ENOTDIR;
	else
		result =
			writes ? decline(EACCES, READ_ONLY) : copy_to_descriptor(node->text, flags);
	path_node_free(node);
	errno = saved_errno;
	return result;
}

static int open_path(int directory, const char *path, int flags, mode_t mode)
{
	struct path_node node;

	return path_find(path, &node) ? (int)libc_result(open_node(&node, flags))
				      : REAL(openat)(directory, path, flags, mode);
}

static bool needs_mode(int flags)
{
	return (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
}

INTERCEPT(int, openat, int directory, const char *path, int flags, ...)
{
	va_list arguments;

	va_start(arguments, flags);

	const mode_t mode = needs_mode(flags) ? va_arg(arguments, mode_t) : 0;

	va_end(arguments);
	return open_path(directory, path, flags, mode);
}
ALIAS(openat64, openat);

INTERCEPT(int, open, const char *path, int flags, ...)
{
	va_list arguments;

	va_start(arguments, flags);

	const mode_t mode = needs_mode(flags) ? va_arg(arguments, mode_t) : 0;

	va_end(arguments);
	return open_path(AT_FDCWD, path, flags, mode);
}
ALIAS(open64, open);

/* _FORTIFY_SOURCE calls these when it sees no mode. */
INTERCEPT(int, __openat_2, int directory, const char *path, int flags)
{
	if (needs_mode(flags))
		__chk_fail();
	return open_path(directory, path, flags, 0);
}
ALIAS(__openat64_2, __openat_2);

INTERCEPT(int, __open_2, const char *path, int flags)
{
	return our___openat_2(AT_FDCWD, path, flags);
}
ALIAS(__open64_2, __open_2);

INTERCEPT(FILE *, fopen, const char *path, const char *mode)
{
	struct path_node node;

	if (!path_find(path, &node))
		return REAL(fopen)(path, mode);

	const int fd = open_node(&node, (*mode != 'r' || strchr(mode, '+') ? O_RDWR : O_RDONLY) |
						(strchr(mode, 'e') ? O_CLOEXEC : 0));

	if (fd < 0)
		return libc_null(fd);

	FILE *stream = fdopen(fd, "r");

	if (!stream)
		REAL(close)(fd);
	return stream;
}
ALIAS(fopen64, fopen);

static int check_access(const struct path_node *node, int mode)
{
	const bool is_denied = (mode & W_OK) || ((mode & X_OK) && node->text);

	path_node_free(node);
	return (int)libc_result(node->error ?: is_denied ? decline(EACCES, READ_ONLY) : 0);
}

INTERCEPT(int, access, const char *path, int mode)
{
	struct path_node node;

	return path_find(path, &node) ? check_access(&node, mode) : REAL(access)(path, mode);
}

INTERCEPT(int, faccessat, int directory, const char *path, int mode, int flags)
{
	struct path_node node;

	return path_find(path, &node) ? check_access(&node, mode)
				      : REAL(faccessat)(directory, path, mode, flags);
}

INTERCEPT(int, fstatat, int directory, const char *path, struct stat *status, int flags)
{
	struct path_node node;

	if (!path_find(path, &node))
		return REAL(fstatat)(directory, path, status, flags);
	if (!node.error && status)
		*status = (struct stat){ .st_mode = node.text ? S_IFREG | 0444 : S_IFDIR | 0555,
					 .st_nlink = 1,
					 .st_size = node.text ? (off_t)strlen(node.text) : 0,
					 .st_blksize = SIM_PAGE_SIZE };
	path_node_free(&node);
	return (int)libc_result(node.error ?: status ? 0 : -EFAULT);
}
ALIAS(fstatat64, fstatat);

INTERCEPT(int, stat, const char *path, struct stat *status)
{
	return our_fstatat(AT_FDCWD, path, status, 0);
}
ALIAS(stat64, stat);

INTERCEPT(int, lstat, const char *path, struct stat *status)
{
	return our_fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}
ALIAS(lstat64, lstat);
