/*
 * FILE, DIR and getcwd(). libc makes its own system calls for these, which we cannot see, so on the
 * machine's files they are made again here out of calls that we can.
 */
#include "src/intercept/call.h"
#include "src/intercept/descriptor.h"

#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <unistd.h>

static ssize_t read_stream(void *fd, char *to, size_t size)
{
	return read((int)(intptr_t)fd, to, size);
}

static ssize_t write_stream(void *fd, const char *from, size_t size)
{
	const ssize_t length = write((int)(intptr_t)fd, from, size);

	return length < 0 ? 0 : length;
}

static int seek_stream(void *fd, off64_t *offset, int whence)
{
	*offset = lseek((int)(intptr_t)fd, *offset, whence);
	return *offset < 0 ? -1 : 0;
}

static int close_stream(void *fd)
{
	return close((int)(intptr_t)fd);
}

INTERCEPT(FILE *, fdopen, int fd, const char *mode)
{
	if (!descriptor_is_ours(fd))
		return (FILE *)REAL(fdopen, fd, mode);

	FILE *stream = fopencookie(
		(void *)(intptr_t)fd, mode,
		(cookie_io_functions_t){ read_stream, write_stream, seek_stream, close_stream });

	if (stream)
		stream->_fileno = fd; /* for fileno(), by which a C++ stream reads */
	return stream;
}

INTERCEPT(FILE *, fopen, const char *path, const char *mode)
{
	const int access = strchr(mode, '+') ? O_RDWR : *mode == 'r' ? O_RDONLY : O_WRONLY;
	const int flags = access | (*mode == 'w' ? O_CREAT | O_TRUNC : 0) |
			  (*mode == 'a' ? O_CREAT | O_APPEND : 0) |
			  (strchr(mode, 'x') ? O_EXCL : 0) | (strchr(mode, 'e') ? O_CLOEXEC : 0);
	long fd;

	if (!call_try(PLAIN, SYS_openat, ARGS(AT_FDCWD, (uintptr_t)path, flags, 0666), &fd))
		return (FILE *)REAL(fopen, path, mode);

	FILE *stream = fd < 0 ? NULL : our_fdopen((int)fd, mode);

	if (!stream && fd >= 0)
		close((int)fd);
	return stream;
}
ALIAS(fopen64, fopen);

INTERCEPT(FILE *, setmntent, const char *path, const char *mode)
{
	char own_mode[16];

	snprintf(own_mode, sizeof(own_mode), "%.8sce", mode);
	return our_fopen(path, own_mode);
}

/* One of libc's own streams cannot be made to use the machine, and must not get the host's file. */
INTERCEPT(FILE *, freopen, const char *path, const char *mode, FILE *stream)
{
	struct statfs system;
	long result;

	if (!path ||
	    !call_try(PLAIN, SYS_statfs, ARGS((uintptr_t)path, (uintptr_t)&system), &result))
		return (FILE *)REAL(freopen, path, mode, stream);
	errno = EOPNOTSUPP;
	return NULL;
}
ALIAS(freopen64, freopen);

INTERCEPT(int, remove, const char *path)
{
	return unlink(path) == 0 ? 0 : errno == EISDIR ? rmdir(path) : -1;
}

/* One of libc's own streams can come to have our descriptor, by dup2(). */
INTERCEPT(int, fclose, FILE *stream)
{
	const int fd = stream->_fileno;
	const bool failed = descriptor_is_ours(fd) && __fpending(stream) && fflush(stream);

	descriptors_before(SYS_close, ARGS(fd));
	return (int)REAL(fclose, stream) || failed ? EOF : 0;
}

/* Returns false if the folder is the host's. */
static bool try_opendir(const char *path, DIR **folder)
{
	long fd;

	if (!call_try(PLAIN, SYS_openat, ARGS(AT_FDCWD, (uintptr_t)path, O_DIRECTORY | O_CLOEXEC),
		      &fd))
		return false;
	*folder = fd < 0 ? NULL : fdopendir((int)fd);
	if (!*folder && fd >= 0)
		close((int)fd);
	return true;
}

INTERCEPT(DIR *, opendir, const char *path)
{
	DIR *folder;

	return try_opendir(path, &folder) ? folder : (DIR *)REAL(opendir, path);
}

/* The place in the listing is kept in the descriptor, which is put back to just after the entry. */
INTERCEPT(struct dirent *, readdir, DIR *folder)
{
	struct dirent *entry = descriptor_entry(dirfd(folder));

	if (!entry)
		return (struct dirent *)REAL(readdir, folder);
	if (getdents64(dirfd(folder), entry, sizeof(*entry)) <= 0)
		return NULL;
	lseek(dirfd(folder), entry->d_off, SEEK_SET);
	return entry;
}
ALIAS(readdir64, readdir);

INTERCEPT(long, telldir, DIR *folder)
{
	return descriptor_is_ours(dirfd(folder)) ? lseek(dirfd(folder), 0, SEEK_CUR)
						 : REAL(telldir, folder);
}

INTERCEPT(void, seekdir, DIR *folder, long place)
{
	REAL(seekdir, folder, place);
	if (descriptor_is_ours(dirfd(folder)))
		lseek(dirfd(folder), place, SEEK_SET);
}

INTERCEPT(void, rewinddir, DIR *folder)
{
	our_seekdir(folder, 0);
}

INTERCEPT(int, closedir, DIR *folder)
{
	descriptors_before(SYS_close, ARGS(folder ? dirfd(folder) : -1));
	return (int)REAL(closedir, folder);
}

typedef int choose_fn(const struct dirent *entry);
typedef int compare_fn(const struct dirent **a, const struct dirent **b);

/* Returns how many entries it has put in @chosen, or -ENOMEM with none. */
static int copy_chosen(DIR *folder, choose_fn *choose, struct dirent ***chosen)
{
	int count = 0;

	*chosen = NULL;
	for (const struct dirent *entry; (entry = our_readdir(folder));) {
		if (choose && !choose(entry))
			continue;

		struct dirent **more = reallocarray(*chosen, count + 1, sizeof(*more));

		*chosen = more ?: *chosen;
		if (!more || !(more[count] = malloc(sizeof(*entry)))) {
			while (count--)
				free((*chosen)[count]);
			free(*chosen);
			return -ENOMEM;
		}
		*more[count++] = *entry;
	}
	return count;
}

static int compare_by(const void *a, const void *b, void *compare)
{
	return (*(compare_fn **)compare)((const struct dirent **)a, (const struct dirent **)b);
}

INTERCEPT(int, scandir, const char *path, struct dirent ***entries, choose_fn *choose,
	  compare_fn *compare)
{
	DIR *folder;

	if (!try_opendir(path, &folder))
		return (int)REAL(scandir, path, entries, choose, compare);
	if (!folder)
		return -1;

	const int count = copy_chosen(folder, choose, entries);

	our_closedir(folder);
	if (compare && count > 0)
		qsort_r(*entries, count, sizeof(**entries), compare_by, &compare);
	return (int)libc_result(count);
}
ALIAS(scandir64, scandir);

INTERCEPT(char *, getcwd, char *buffer, size_t size)
{
	char own[SYS_MAX_FOLDER];
	long result;

	if (!call_try(PLAIN, SYS_getcwd,
		      ARGS((uintptr_t)(buffer ?: own), buffer ? size : sizeof(own)), &result))
		return (char *)REAL(getcwd, buffer, size);
	if (result < 0 || buffer)
		return result < 0 ? NULL : buffer;
	buffer = malloc(max_u64(size, result));
	return buffer ? memcpy(buffer, own, result) : NULL;
}
