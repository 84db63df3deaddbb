/*
 * fcntl() on an event: its status flags, and who gets which signal. Linux: fs/fcntl.c.
 */
#include "src/user/intercept/file.h"
#include "src/user/intercept/signals.h"

#include <stdarg.h>

/* The host's flags stay as they are: the simulator needs its descriptor not to block. */
#define SETTABLE_FLAGS (O_APPEND | O_ASYNC | O_NOATIME | O_NONBLOCK)

int file_set_flags(struct file *file, int fd, int flags)
{
	if (flags & O_DIRECT)
		return decline(EINVAL, "an event has no direct I/O");
	if (flags & ~READ_ONCE(file->status_flags) & O_ASYNC) {
		int error = file_enter(file);

		if (error)
			return error;
		error = perfsim_event_on_signal(file->event, signals_queue, file);
		file_leave(file);
		if (error)
			return error;
		WRITE_ONCE(file->signal_fd, fd);
	}
	WRITE_ONCE(file->status_flags, flags & SETTABLE_FLAGS);
	return 0;
}

/* The host checks and keeps the owner, for F_GETOWN. We keep a copy for the overflows. */
static int set_owner(struct file *file, int fd, const struct f_owner_ex *owner)
{
	const struct f_owner_ex before = { READ_ONCE(file->owner.type),
					   READ_ONCE(file->owner.pid) };

	if (REAL(fcntl)(fd, F_SETOWN_EX, owner))
		return -errno;
	if (owner->pid && (owner->type == F_OWNER_PGRP || tgkill(getpid(), owner->pid, 0))) {
		REAL(fcntl)(fd, F_SETOWN_EX, &before);
		return decline(EOPNOTSUPP, "an event's signals go only to this process");
	}
	WRITE_ONCE(file->owner.type, owner->type);
	WRITE_ONCE(file->owner.pid, owner->pid);
	return 0;
}

static int control(struct file *file, int fd, int command, void *pointer)
{
	const int number = (int)(intptr_t)pointer;

	switch (command) {
	case F_GETFL:
		return O_RDWR | READ_ONCE(file->status_flags);
	case F_SETFL:
		return file_set_flags(file, fd, number);
	case F_SETOWN:
		if (number < 0)
			return decline(EOPNOTSUPP, "an event's signals go to no process group");
		return set_owner(file, fd, &(struct f_owner_ex){ F_OWNER_PID, number });
	case F_SETOWN_EX:
		return set_owner(file, fd, pointer);
	default:
		break;
	}

	const int result = REAL(fcntl)(fd, command, pointer);

	if (!result && command == F_SETSIG)
		WRITE_ONCE(file->signal_number, number);
	return result < 0 ? -errno : result;
}

INTERCEPT(int, fcntl, int fd, int command, ...)
{
	va_list arguments;

	va_start(arguments, command);

	void *argument = va_arg(arguments, void *);

	va_end(arguments);
	if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
		return file_note_copy(fd, REAL(fcntl)(fd, command, argument));

	struct file *file = file_get(fd);

	if (!file)
		return REAL(fcntl)(fd, command, argument);

	const int result = control(file, fd, command, argument);

	file_put(file);
	return (int)libc_result(result);
}
ALIAS(fcntl64, fcntl);
