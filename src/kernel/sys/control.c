/*
 * fcntl() and ioctl(), and the signals that they ask for.
 * Linux: fs/fcntl.c, fs/ioctl.c and send_sig_perf().
 */
#include "src/kernel/sys/control.h"
#include "src/kernel/events/wakeup.h"
#include "src/kernel/sys/event.h"

#include <poll.h>
#include <sys/ioctl.h>

#define SETTABLE_FLAGS (O_APPEND | O_NOATIME | O_NONBLOCK)

static siginfo_t make_signal(int number, int code)
{
	siginfo_t info;

	memset(&info, 0, sizeof(info));
	info.si_signo = number;
	info.si_code = code;
	return info;
}

static void send_trap(const struct sys_file *file, const struct perfsim_signal *signal)
{
	const struct sys_trap trap = { signal->addr, signal->sig_data, file->attr.type, false };
	siginfo_t info = make_signal(SIGTRAP, SYS_TRAP_PERF);

	memcpy(&info._sifields, &trap, sizeof(trap));
	file->front->signal((struct f_owner_ex){ F_OWNER_TID, perfsim_task_tid(signal->task) },
			    &info);
}

static bool has_codes_of_its_own(int number)
{
	return number == SIGILL || number == SIGFPE || number == SIGSEGV || number == SIGBUS ||
	       number == SIGTRAP || number == SIGCHLD || number == SIGSYS;
}

/* Without F_SETSIG, or if the queue is full, it is a bare SIGIO. */
static void send_io(const struct sys_file *file, int code)
{
	const struct f_owner_ex owner = { READ_ONCE(file->owner.type), READ_ONCE(file->owner.pid) };
	const int number = READ_ONCE(file->signal);
	const siginfo_t bare = make_signal(SIGIO, SI_KERNEL);
	siginfo_t info = make_signal(number, has_codes_of_its_own(number) ? SI_SIGIO : code);

	info.si_band = code == POLL_HUP ? POLLHUP | POLLERR : POLLIN | POLLRDNORM;
	info.si_fd = READ_ONCE(file->async_fd);
	if (owner.pid && (!number || !file->front->signal(owner, &info)))
		file->front->signal(owner, &bare);
}

static void on_signal(struct perfsim_event *event UNUSED, const struct perfsim_signal *signal,
		      void *data)
{
	const struct sys_file *file = data;

	if (signal->number == SIGTRAP)
		send_trap(file, signal);
	else
		send_io(file, signal->code);
}

int signals_start(struct sys_file *file, bool is_async)
{
	int error = file_pin(file);

	if (error)
		return error;
	error = perfsim_event_on_signal(file->event, on_signal, file);
	event_set_async(file->event, is_async);
	file_unpin(file);
	return error;
}

/* Only an event can be asynchronous. A signal names the descriptor that made it so. */
static int set_flags(struct sys_file *file, int fd, int flags)
{
	const int before = READ_ONCE(file->flags);
	const int settable = SETTABLE_FLAGS | (file->event ? O_ASYNC : 0);

	if (flags & O_DIRECT)
		return refuse(EINVAL, "the file has no direct I/O");
	if ((flags ^ before) & settable & O_ASYNC) {
		const int error = signals_start(file, flags & O_ASYNC);

		if (error)
			return error;
		WRITE_ONCE(file->async_fd, fd);
	}
	WRITE_ONCE(file->flags, (before & ~settable) | (flags & settable));
	if (file->opened)
		WRITE_ONCE(file->opened->file.flags,
			   (READ_ONCE(file->opened->file.flags) & ~O_NONBLOCK) |
				   (flags & O_NONBLOCK));
	return 0;
}

/* An id is in use while a thread or a process group has it. */
static bool is_in_use(pid_t id)
{
	return id > 0 && (getpgid(id) >= 0 || killpg(id, 0) == 0 || errno != ESRCH);
}

static int set_owner(struct sys_file *file, struct f_owner_ex owner)
{
	if ((unsigned int)owner.type > F_OWNER_PGRP)
		return refuse(EINVAL, "there is no kind of owner %d", owner.type);
	if (owner.pid && !is_in_use(owner.pid))
		return refuse(ESRCH, "nobody has the id %d", owner.pid);
	if (owner.pid && file->front->can_signal && !file->front->can_signal(owner))
		return refuse(EOPNOTSUPP, "an event's signals go only to this process");
	WRITE_ONCE(file->owner.type, owner.type);
	WRITE_ONCE(file->owner.pid, owner.pid);
	return 0;
}

static struct f_owner_ex get_owner(const struct sys_file *file)
{
	const pid_t id = READ_ONCE(file->owner.pid);

	return (struct f_owner_ex){ READ_ONCE(file->owner.type), is_in_use(id) ? id : 0 };
}

/* The host has the descriptor's own commands, such as F_DUPFD and F_SETFD, and the locks. */
long sys_fcntl(struct sys_call *call, struct sys_file *file)
{
	const int command = (int)call->args[1], number = (int)call->args[2];
	struct f_owner_ex owner;

	if (command == F_GETFL)
		return READ_ONCE(file->flags);
	if (command == F_DUPFD || command == F_DUPFD_CLOEXEC || command == F_GETFD ||
	    command == F_SETFD)
		return PASS;
	if (file_check_opened(file))
		return -EBADF;
	switch (command) {
	case F_SETFL:
		return set_flags(file, (int)call->args[0], number);
	case F_SETOWN:
		if (number == INT_MIN)
			return refuse(EINVAL, "no process group has that id");
		return set_owner(file, (struct f_owner_ex){ number < 0 ? F_OWNER_PGRP : F_OWNER_PID,
							    abs(number) });
	case F_SETOWN_EX:
		return copy_from_user(call, &owner, call->args[2], sizeof(owner))
			       ?: set_owner(file, owner);
	case F_GETOWN:
		owner = get_owner(file);
		return owner.type == F_OWNER_PGRP ? -owner.pid : owner.pid;
	case F_GETOWN_EX:
		owner = get_owner(file);
		return copy_to_user(call, call->args[2], &owner, sizeof(owner));
	case F_SETSIG:
		if (number < 0 || number >= NSIG)
			return refuse(EINVAL, "there is no signal %d", number);
		WRITE_ONCE(file->signal, number);
		return 0;
	case F_GETSIG:
		return READ_ONCE(file->signal);
	case F_GETPIPE_SZ:
	case F_SETPIPE_SZ:
		return refuse(EBADF, "the file is no pipe");
	default:
		return PASS;
	}
}

static int switch_flag(const struct sys_call *call, struct sys_file *file, int flag)
{
	const int flags = READ_ONCE(file->flags);
	int is_on;

	if (copy_from_user(call, &is_on, call->args[2], sizeof(is_on)))
		return -EFAULT;
	if (flag == O_ASYNC && is_on && !file->event)
		return refuse(ENOTTY, "only an event can be asynchronous");
	return set_flags(file, (int)call->args[0], is_on ? flags | flag : flags & ~flag);
}

long sys_ioctl(struct sys_call *call, struct sys_file *file)
{
	const uint32_t request = (uint32_t)call->args[1];

	if (request == FIOCLEX || request == FIONCLEX)
		return PASS;
	if (request == FIOASYNC || request == FIONBIO)
		return switch_flag(call, file, request == FIOASYNC ? O_ASYNC : O_NONBLOCK);
	if (!file->event)
		return refuse(ENOTTY, "the file is no event");

	long result = file_pin(file);

	if (result)
		return result;
	result = event_file_ioctl(call, file);
	file_unpin(file);
	return result;
}
