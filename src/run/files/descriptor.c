/*
 * The descriptors of the machine's files. Each is the read end of a pipe, known by its inode, so
 * dup, fork, exec and SCM_RIGHTS are the host's business. The supervisor has the write end, where
 * it keeps a byte while the file is ready, and by which it hears of the last close.
 */
#include "src/run/files/files.h"

#include <search.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <unistd.h>

struct backing {
	ino_t inode;
	int writer;
	struct sys_file *file; /* with one reference, for all of its descriptors */
};

static void *by_inode;
static dev_t pipe_device;
static int closes = -1; /* an epoll set, in which a writer with no reader left shows an error */

static int compare_inodes(const void *a, const void *b)
{
	const ino_t left = *(const ino_t *)a, right = *(const ino_t *)b;

	return (left > right) - (left < right);
}

struct sys_file *descriptor_find(pid_t tid, int fd)
{
	char path[PROC_PATH_SIZE];
	struct stat status;

	if (!by_inode)
		return NULL;
	snprintf(path, sizeof(path), "/proc/%d/fd/%d", tid, fd);

	struct backing **found = !stat(path, &status) && status.st_dev == pipe_device
					 ? tfind(&status.st_ino, &by_inode, compare_inodes)
					 : NULL;

	return found ? (*found)->file : NULL;
}

/* With only a mapping left there is no pipe, and nobody to tell. */
void descriptor_show(struct sys_file *file, bool is_ready)
{
	const struct backing *backing = file->backing;
	char path[PROC_PATH_SIZE], byte;

	if (backing->writer < 0 || (is_ready && write(backing->writer, "", 1)))
		return;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", backing->writer);

	const int reader = open(path, O_RDONLY | O_NONBLOCK);

	while (read(reader, &byte, 1) == 1)
		continue;
	close(reader);
}

/* With one descriptor left the thread cannot make a pipe, but it can open one of ours. */
static long lend_pipe(struct tracee *tracee, int flags)
{
	int ends[2];

	if (pipe(ends))
		return -EMFILE;

	const long fd = call_inject_open(tracee, ends[0], O_RDONLY | flags);

	close(ends[0]);
	close(ends[1]);
	return fd < 0 ? -EMFILE : fd;
}

/* Returns the thread's end of it, or -errno. */
static long make_pipe(struct tracee *tracee, int flags)
{
	int ends[2] = { -1, -1 };
	const uint64_t address = tracee_lend(tracee, ends, sizeof(ends));
	const long error = INJECT(tracee, pipe2, address, flags);

	if (error == -EMFILE)
		return lend_pipe(tracee, flags);
	if (error || tracee_read(tracee, address, ends, sizeof(ends)))
		return error ?: -EFAULT;
	INJECT(tracee, close, ends[1]);
	return ends[0];
}

static bool watch(struct backing *backing)
{
	struct stat status;

	if (closes < 0)
		closes = epoll_create1(0);
	if (fstat(backing->writer, &status))
		return false;
	backing->inode = status.st_ino;
	pipe_device = status.st_dev;
	return !epoll_ctl(closes, EPOLL_CTL_ADD, backing->writer,
			  &(struct epoll_event){ .data.ptr = backing }) &&
	       tsearch(backing, &by_inode, compare_inodes);
}

long descriptor_create(struct tracee *tracee, struct sys_file *file, bool close_on_exec)
{
	struct backing *backing = malloc(sizeof(*backing));
	const long fd =
		backing ? call_share_file(tracee, make_pipe(tracee, close_on_exec ? O_CLOEXEC : 0),
					  O_WRONLY | O_NONBLOCK, &backing->writer)
			: -ENOMEM;

	if (fd >= 0 && watch(backing)) {
		backing->file = sys_hold(file);
		file->backing = backing;
		return fd;
	}
	if (fd >= 0) {
		close(backing->writer);
		INJECT(tracee, close, fd);
	}
	free(backing);
	return fd < 0 ? fd : -ENFILE;
}

void descriptors_collect(void)
{
	struct epoll_event closed;

	while (by_inode && epoll_wait(closes, &closed, 1, 0) == 1) {
		struct backing *backing = closed.data.ptr;

		tdelete(backing, &by_inode, compare_inodes);
		close(backing->writer);
		backing->writer = -1;
		perfsim_private_put(backing->file);
	}
}

static void leave_close(struct tracee *tracee UNUSED)
{
	descriptors_collect();
}

const struct hook descriptor_hooks[] = {
	{ SYS_close, NULL, leave_close },
	{ SYS_close_range, NULL, leave_close },
	{ SYS_dup2, NULL, leave_close },
	{ SYS_dup3, NULL, leave_close },
	{ 0 },
};
