/*
 * Opening, reading and controlling an event. Linux: perf_event_open() and perf_fops.
 */
#include "src/user/intercept/file.h"
#include "src/user/intercept/signals.h"

#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>

#define NO_TASK (-2)

/* The arguments of the system call. */
struct opening {
	struct perf_event_attr *attr;
	pid_t pid;
	int cpu, group_fd;
	unsigned long flags;
};

/* The real ids of the caller stand for its task. A thread on no CPU has only a process. */
static pid_t simulated_pid(pid_t pid)
{
	if (pid == getpid() && !perfsim_current_task())
		return PERFSIM_FIRST_PID;
	return pid == getpid() || pid == gettid() ? 0 : pid;
}

/* Linux checks the attr before the group, and the group before the task. */
static int refuse_group(struct perfsim_machine *machine, const struct opening *opening)
{
	struct perfsim_event *none;
	const int error = perfsim_event_open(machine, opening->attr, NO_TASK, opening->cpu, NULL,
					     opening->flags, &none);

	return error == -ESRCH ? decline(EBADF, "group_fd is not an event of this machine") : error;
}

static int open_in_group(struct file *file, const struct opening *opening)
{
	struct perfsim_machine *machine = file->guest->machine;
	struct file *group = file_get(opening->group_fd);
	int error;

	if (opening->group_fd != -1 && (!group || group->guest != file->guest))
		error = refuse_group(machine, opening);
	else
		error = perfsim_event_open(machine, opening->attr, simulated_pid(opening->pid),
					   opening->cpu, group ? group->event : NULL,
					   opening->flags, &file->event);
	file_put(group);
	return error;
}

static int make_descriptor(struct file *file, const struct opening *opening)
{
	const int command = opening->flags & PERF_FLAG_FD_CLOEXEC ? F_DUPFD_CLOEXEC : F_DUPFD;

	file->attr_type = opening->attr->type;

	const int error = opening->attr->sigtrap
				  ? perfsim_event_on_signal(file->event, signals_queue, file)
				  : 0;
	const int own = error ?: perfsim_event_fd(file->event);

	if (own < 0)
		return own;

	const int fd = REAL(fcntl)(own, command, 0);

	return fd < 0 ? decline(errno, "cannot make a descriptor") : file_install(file, fd);
}

static int open_event(struct guest *guest, const struct opening *opening)
{
	if (opening->flags & PERF_FLAG_PID_CGROUP)
		return decline(EOPNOTSUPP, "no descriptor names a simulated cgroup");

	struct file *file = malloc(sizeof(*file));

	if (!file)
		return decline(ENOMEM, "out of memory");
	*file = (struct file){ .guest = guest, .references = 1, .opener = tables_pid() };
	guest_get(guest);

	const int result = open_in_group(file, opening) ?: make_descriptor(file, opening);

	file_put(file);
	return result;
}

static ssize_t read_event(const struct file *file, void *buffer, size_t size)
{
	ssize_t result = file_enter(file);

	if (result)
		return result;
	result = perfsim_event_read(file->event, buffer, size);
	file_leave(file);
	return result;
}

INTERCEPT(ssize_t, read, int fd, void *buffer, size_t size)
{
	struct file *file = file_get(fd);

	if (!file)
		return REAL(read)(fd, buffer, size);

	const ssize_t result = read_event(file, buffer, size);

	file_put(file);
	return libc_result(result);
}

INTERCEPT(ssize_t, __read_chk, int fd, void *buffer, size_t size, size_t room)
{
	if (size > room)
		__chk_fail();
	return our_read(fd, buffer, size);
}

/* Each piece gets a whole read of its own, until one is not filled. */
static ssize_t read_pieces(const struct file *file, const struct iovec *pieces, int count)
{
	ssize_t total = 0;

	if (count < 0 || count > IOV_MAX)
		return decline(EINVAL, "readv() takes 0 to IOV_MAX pieces");
	if (count && !pieces)
		return decline(EFAULT, "the pieces are NULL");
	while (count && !pieces[count - 1].iov_len)
		count--;
	for (int i = 0; i < count; i++) {
		if (i && !pieces[i].iov_len)
			continue;

		const ssize_t size = read_event(file, pieces[i].iov_base, pieces[i].iov_len);

		if (size < 0)
			return total ?: size;
		total += size;
		if ((size_t)size != pieces[i].iov_len)
			break;
	}
	return total;
}

INTERCEPT(ssize_t, readv, int fd, const struct iovec *pieces, int count)
{
	struct file *file = file_get(fd);

	if (!file)
		return REAL(readv)(fd, pieces, count);

	const ssize_t result = read_pieces(file, pieces, count);

	file_put(file);
	return libc_result(result);
}

static int set_output(const struct file *file, int fd)
{
	struct file *output = file_get(fd);
	const int error =
		fd == -1 || (output && output->guest == file->guest)
			? perfsim_event_set_output(file->event, output ? output->event : NULL)
			: decline(output ? EINVAL : EBADF,
				  "the output is not an event of this machine");

	file_put(output);
	return error;
}

static int switch_flag(struct file *file, int fd, int flag, const int *is_on)
{
	const int flags = READ_ONCE(file->status_flags);

	if (!is_on)
		return decline(EFAULT, "the argument is NULL");
	return file_set_flags(file, fd, *is_on ? flags | flag : flags & ~flag);
}

static int control(struct file *file, int fd, uint32_t request, void *argument)
{
	if (request == FIOASYNC || request == FIONBIO)
		return switch_flag(file, fd, request == FIOASYNC ? O_ASYNC : O_NONBLOCK, argument);

	int result = file_enter(file);

	if (result)
		return result;
	result = request == PERF_EVENT_IOC_SET_OUTPUT
			 ? set_output(file, (int)(intptr_t)argument)
			 : perfsim_event_ioctl(file->event, request, (uintptr_t)argument);
	file_leave(file);
	return result;
}

INTERCEPT(int, ioctl, int fd, unsigned long request, ...)
{
	va_list arguments;

	va_start(arguments, request);

	void *argument = va_arg(arguments, void *);
	struct file *file = request == FIOCLEX || request == FIONCLEX ? NULL : file_get(fd);

	va_end(arguments);
	if (!file)
		return REAL(ioctl)(fd, request, argument);

	const int result = control(file, fd, (uint32_t)request, argument);

	file_put(file);
	return (int)libc_result(result);
}

static bool is_perf_option(int option)
{
	return option == PR_TASK_PERF_EVENTS_DISABLE || option == PR_TASK_PERF_EVENTS_ENABLE;
}

/* Like libc, this reads more arguments than were passed, and the last is on the caller's stack. */
__attribute__((no_sanitize("address"))) static void take_words(va_list arguments, long *words,
							       size_t count)
{
	for (size_t i = 0; i < count; i++)
		words[i] = va_arg(arguments, long);
}

INTERCEPT(int, prctl, int option, ...)
{
	struct guest *guest = is_perf_option(option) ? guest_enter_current() : NULL;
	va_list arguments;
	long words[4];

	if (guest) {
		const int error = perfsim_task_prctl(option);

		guest_leave(guest);
		return (int)libc_result(error);
	}
	va_start(arguments, option);
	take_words(arguments, words, ARRAY_SIZE(words));
	va_end(arguments);
	return REAL(prctl)(option, words[0], words[1], words[2], words[3]);
}

INTERCEPT(long, syscall, long number, ...)
{
	va_list arguments;
	long words[6];

	va_start(arguments, number);
	take_words(arguments, words, ARRAY_SIZE(words));
	va_end(arguments);

	const int fd = (int)words[0];
	struct guest *guest = number == SYS_perf_event_open ? guest_enter_current() : NULL;

	if (guest) {
		const int result =
			open_event(guest, &(struct opening){ (struct perf_event_attr *)words[0],
							     (pid_t)words[1], (int)words[2],
							     (int)words[3], words[4] });

		guest_leave(guest);
		return libc_result(result);
	}
	/* Signal handlers and runtimes make these four by number, too. */
	if (number == SYS_read && file_is_ours(fd))
		return our_read(fd, (void *)words[1], words[2]);
	if (number == SYS_ioctl && file_is_ours(fd))
		return our_ioctl(fd, words[1], words[2]);
	if (number == SYS_prctl && is_perf_option((int)words[0]))
		return our_prctl((int)words[0]);
	if (number == SYS_close)
		file_forget(fd, fd);
	return REAL(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
