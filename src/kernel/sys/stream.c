/*
 * Reading a file that can have nothing yet, such as trace_pipe. Linux: fs/splice.c, and a wait
 * queue.
 */
#include "src/kernel/sys/stream.h"
#include "sim/frontend.h"
#include "src/kernel/sys/read_write.h"

#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>

#define MAX_TAKEN (16 * (size_t)SIM_PAGE_SIZE) /* at one call, which is what a pipe holds */

/* What a tracer sees of a call that a signal has interrupted. SA_RESTART applies to the first. */
#define RESTART_SYS (-512)
#define RESTART_NO_HANDLER (-514)

long stream_read(const struct sys_call *call, struct sys_file *file, uint64_t address, size_t size)
{
	struct fs_file *opened = &file->opened->file;
	const size_t room = min_u64(size, MAX_TAKEN);
	char *bytes = room ? malloc(room) : NULL;

	if (!bytes)
		return room ? refuse(ENOMEM, "out of memory") : 0;

	/* What is taken cannot be put back, so a bad buffer must be found first. */
	long length = copy_from_user(call, bytes, address, 1) ?: copy_to_user(call, address, bytes, 1) ?:
		opened->node.kind->stream->take(opened, bytes, room);

	if (length > 0)
		length = copy_to_user(call, address, bytes, length) ?: length;
	free(bytes);
	/* An edge-triggered epoll hears of more only if the file has been shown as empty. */
	if (length == -EAGAIN || length > 0)
		fs_poll(opened);
	return length;
}

static void finish_wait(struct sys_call *call)
{
	call->must_repeat = call->result >= 0;
	if (call->result == RESTART_NO_HANDLER)
		call->result = RESTART_SYS;
}

static long wait_in_host(struct sys_call *call, int fd, short events)
{
	const struct pollfd entry = { .fd = fd, .events = events };

	memset(call->host_args, 0, sizeof(call->host_args));
	call->host_number = SYS_ppoll;
	call->host_args[0] = call->front->lend(call, &entry, sizeof(entry));
	call->host_args[1] = 1;
	call->finish = finish_wait;
	return PASS;
}

long stream_wait(struct sys_call *call, struct sys_file *file, enum fs_wait wait)
{
	struct fs_file *opened = &file->opened->file;
	const int error = file_pin(file);

	if (error)
		return error;
	opened->node.kind->stream->is_ready(opened, wait);
	file_unpin(file);
	return wait_in_host(call, (int)call->args[0], POLLIN);
}

/* Open here the pipe that the caller can write to as @fd. Returns a descriptor, or an errno. */
static int open_pipe(struct sys_call *call, int fd)
{
	const long flags = HOST(call, fcntl, fd, F_GETFL);
	struct stat status;
	char path[64];

	if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY)
		return refuse(EBADF, "the descriptor is not open for writing");
	snprintf(path, sizeof(path), "/proc/%d/fd/%d", caller_tid(call), fd);
	frontend_use_host(true);

	const bool is_pipe = !stat(path, &status) && S_ISFIFO(status.st_mode);
	const int own = is_pipe ? open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC) : -1;

	frontend_use_host(false);
	if (!is_pipe)
		return refuse(EINVAL, "splice() needs a pipe");
	return own < 0 ? refuse(errno == ENXIO ? EPIPE : EMFILE, "the pipe cannot be opened") : own;
}

/* A pipe that is partly full is sure of room for only one page. */
static size_t room_in(int pipe)
{
	struct pollfd entry = { .fd = pipe, .events = POLLOUT };
	int used = 0;

	if (poll(&entry, 1, 0) != 1 || ioctl(pipe, FIONREAD, &used))
		return 0;
	return used ? SIM_PAGE_SIZE : min_u64(fcntl(pipe, F_GETPIPE_SZ), MAX_TAKEN);
}

static long move_bytes(struct sys_file *file, int pipe, size_t size)
{
	struct fs_file *opened = &file->opened->file;
	const struct fs_stream *stream = opened->node.kind->stream;
	char *bytes = malloc(size);
	long length = bytes ? file_pin(file) : refuse(ENOMEM, "out of memory");

	if (!length) {
		length = (stream->take_pages ?: stream->take)(opened, bytes, size);
		file_unpin(file);
	}
	if (length > 0)
		length = write(pipe, bytes, length) == length ? length : -EPIPE;
	free(bytes);
	return length;
}

static long splice_stream(struct sys_call *call, struct sys_file *file)
{
	const bool may_wait = !(call->args[5] & SPLICE_F_NONBLOCK);
	const int to = (int)call->args[2];

	if (call->args[1] || call->args[3])
		return refuse(call->args[3] ? ESPIPE : EINVAL,
			      "a stream and a pipe have no offsets");
	if (file_check_mode(file, false))
		return -EBADF;

	const int pipe = open_pipe(call, to);

	if (pipe < 0)
		return pipe;

	const bool has_pages = file->opened->file.node.kind->stream->take_pages;
	const bool is_broken = poll(&(struct pollfd){ .fd = pipe }, 1, 0) == 1;
	const size_t room = room_in(pipe);
	const long length = is_broken ? refuse(EPIPE, "the pipe has no reader")
			    : room    ? move_bytes(file, pipe, min_u64(call->args[4], room))
				      : -EAGAIN;

	close(pipe);
	if (length != -EAGAIN || !may_wait || (room && (READ_ONCE(file->flags) & O_NONBLOCK)))
		return length;
	if (!room)
		return wait_in_host(call, to, POLLOUT);
	/* Linux waits only once for a page, since it can be woken before one is full. */
	if (has_pages && call->is_repeat)
		return -EAGAIN;
	return stream_wait(call, file, has_pages ? FS_WAIT_TO_SPLICE : FS_WAIT_TO_READ);
}

/* The host closes the descriptor. Linux: filp_flush(). */
long sys_close(struct sys_call *call)
{
	struct sys_file *file = file_get(call, call->args[0]);

	if (file && !file->event && file_can_wait(file) && !(READ_ONCE(file->flags) & O_PATH) &&
	    !file_pin(file)) {
		struct fs_file *opened = &file->opened->file;

		if (opened->node.kind->stream->flush)
			opened->node.kind->stream->flush(opened);
		file_unpin(file);
	}
	file_put(file);
	return PASS;
}

long sys_splice(struct sys_call *call)
{
	struct sys_file *file = file_get(call, call->args[0]);
	long result = 0;

	if (!file || file->event || !file_can_wait(file))
		result = sys_copy_file_range(call);
	else if (call->args[4])
		result = splice_stream(call, file);
	file_put(file);
	return result;
}
