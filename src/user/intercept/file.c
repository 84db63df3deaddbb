/*
 * The table of descriptors, and the calls that change it. Linux: fs/file.c.
 */
#include "src/user/intercept/file.h"

#include <limits.h>
#include <perfsim/intercept.h>
#include <stdlib.h>

/* Linux's default nr_open. Only the pages of the table that are used take memory. */
#define MAX_DESCRIPTORS (1 << 20)

static struct file *files[MAX_DESCRIPTORS];
static unsigned int highest;

bool file_is_ours(int fd)
{
	return fd >= 0 && fd < MAX_DESCRIPTORS && READ_ONCE(files[fd]) && getpid() == tables_pid();
}

void file_hold(struct file *file)
{
	__atomic_add_fetch(&file->references, 1, __ATOMIC_RELAXED);
}

struct file *file_get(int fd)
{
	if (!file_is_ours(fd))
		return NULL;
	tables_lock();

	struct file *file = files[fd];

	if (file)
		file_hold(file);
	tables_unlock();
	return file;
}

int file_enter(const struct file *file)
{
	if (file->opener != tables_pid())
		return decline(ENODEV, "a descriptor does not follow fork()");
	return guest_enter(file->guest) ? 0 : decline(ENODEV, "the event's machine is destroyed");
}

void file_leave(const struct file *file)
{
	guest_leave(file->guest);
}

void file_put(struct file *file)
{
	if (!file || __atomic_sub_fetch(&file->references, 1, __ATOMIC_ACQ_REL))
		return;

	const int saved_errno = errno;
	bool is_closed = true;

	watches_forget(file);
	if (!file_enter(file)) {
		is_closed = !perfsim_event_close(file->event);
		file_leave(file);
	}
	/* After a misuse the event lives on, and its signals still read the file. */
	if (is_closed) {
		guest_put(file->guest);
		free(file);
	}
	errno = saved_errno;
}

int file_poll(const struct file *file)
{
	if (file_enter(file))
		return POLLHUP | POLLERR;

	const int ready = perfsim_event_poll(file->event, 0);

	file_leave(file);
	return ready < 0 ? POLLERR : ready;
}

static void replace(unsigned int fd, struct file *file)
{
	tables_lock();

	struct file *old = files[fd];

	WRITE_ONCE(files[fd], file);
	WRITE_ONCE(highest, max_u64(highest, fd));
	tables_unlock();
	file_put(old);
}

int file_install(struct file *file, int fd)
{
	if (fd >= MAX_DESCRIPTORS) {
		REAL(close)(fd);
		return decline(EMFILE, "an event's descriptor is below 1,048,576");
	}
	file_hold(file);
	replace(fd, file);
	return fd;
}

void file_forget(unsigned int first, unsigned int last)
{
	for (unsigned int fd = first; fd <= min_u64(last, READ_ONCE(highest)); fd++)
		if (file_is_ours((int)fd))
			replace(fd, NULL);
}

struct perfsim_event *perfsim_intercept_event(int fd)
{
	struct file *file = file_get(fd);
	struct perfsim_event *event = NULL;

	if (file && file->opener == tables_pid() && !READ_ONCE(file->guest->has_ended))
		event = file->event;
	file_put(file);
	return event;
}

/* The table goes first: once the host has closed a number, another thread can be given it. */
INTERCEPT(int, close, int fd)
{
	file_forget(fd, fd);
	return REAL(close)(fd);
}

INTERCEPT(int, fclose, FILE *stream)
{
	const int saved_errno = errno, fd = fileno(stream);

	errno = saved_errno;
	file_forget(fd, fd);
	return REAL(fclose)(stream);
}

INTERCEPT(int, close_range, unsigned int first, unsigned int last, int flags)
{
	if (!(flags & ~CLOSE_RANGE_UNSHARE))
		file_forget(first, last);
	return REAL(close_range)(first, last, flags);
}

INTERCEPT(void, closefrom, int first)
{
	file_forget(first < 0 ? 0 : first, UINT_MAX);
	REAL(closefrom)(first);
}

int file_note_copy(int fd, int copy)
{
	if (copy < 0 || copy == fd)
		return copy;

	struct file *file = file_get(fd);

	if (file)
		copy = (int)libc_result(file_install(file, copy));
	else
		file_forget(copy, copy);
	file_put(file);
	return copy;
}

INTERCEPT(int, dup, int fd)
{
	return file_note_copy(fd, REAL(dup)(fd));
}

INTERCEPT(int, dup2, int fd, int copy)
{
	return file_note_copy(fd, REAL(dup2)(fd, copy));
}

INTERCEPT(int, dup3, int fd, int copy, int flags)
{
	return file_note_copy(fd, REAL(dup3)(fd, copy, flags));
}
