/*
 * The descriptors that name the machine's files. Linux: fs/file.c.
 *
 * A file's is an eventfd. A folder's is a real folder, so that libc can make a DIR of it.
 */
#include "src/intercept/descriptor.h"
#include "src/intercept/guest.h"
#include "src/intercept/libc.h"

#include <perfsim/intercept.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

/* Linux's default nr_open. Only the pages of the table that are used take memory. */
#define MAX_DESCRIPTORS (1 << 20)

/* It holds only numbers, so a call that we do not see finds none of the machine's names there. */
#define STAND_IN "/proc/self/task"

struct backing {
	pid_t opener;
	uint32_t descriptors;
	int fd;		/* any one of them, or -1 */
	uint32_t shows; /* in progress, on that one */
	struct dirent entry;
};

static struct sys_file *files[MAX_DESCRIPTORS];
static unsigned int highest;

bool descriptor_is_ours(int fd)
{
	return fd >= 0 && fd < MAX_DESCRIPTORS && READ_ONCE(files[fd]) && getpid() == tables_pid();
}

bool descriptor_is_inherited(const struct sys_file *file)
{
	return file->backing && ((const struct backing *)file->backing)->opener != tables_pid();
}

struct sys_file *descriptor_lookup(const struct sys_call *call UNUSED, pid_t tid, int fd)
{
	if (!descriptor_is_ours(fd) || (tid && tid != getpid() && tid != gettid()))
		return NULL;
	perfsim_private_lock();

	struct sys_file *file = files[fd] ? sys_hold(files[fd]) : NULL;

	perfsim_private_unlock();
	return file;
}

/* Needs the lock. */
static int find_descriptor(const struct sys_file *file)
{
	const struct backing *backing = file->backing;

	for (unsigned int fd = highest + 1; backing->descriptors && fd--;)
		if (files[fd] == file)
			return (int)fd;
	return -1;
}

/*
 * Make @fd name @file, whose reference it takes, or nothing if that is NULL. Once this returns,
 * descriptor_show() of the old file no longer uses @fd.
 */
static void replace(int fd, struct sys_file *file)
{
	perfsim_private_lock();

	struct sys_file *old = files[fd];
	struct backing *backing = old ? old->backing : NULL;

	WRITE_ONCE(files[fd], file);
	WRITE_ONCE(highest, max_u64(highest, fd));
	if (file)
		((struct backing *)file->backing)->descriptors++;
	if (old)
		backing->descriptors--;
	/* Pairs with descriptor_show(): either it sees the new number, or we see its count. */
	if (old && backing->fd == fd)
		__atomic_store_n(&backing->fd, find_descriptor(old), __ATOMIC_SEQ_CST);
	perfsim_private_unlock();
	while (old && !descriptor_is_inherited(old) &&
	       __atomic_load_n(&backing->shows, __ATOMIC_SEQ_CST))
		sched_yield();
	perfsim_private_put(old);
}

static long add(struct sys_file *file, long fd)
{
	if (fd >= MAX_DESCRIPTORS) {
		REAL(close, fd);
		return -EMFILE;
	}
	if (fd >= 0)
		replace((int)fd, sys_hold(file));
	return fd;
}

long descriptor_install(struct sys_call *call UNUSED, struct sys_file *file, bool close_on_exec)
{
	const int flags = close_on_exec ? O_CLOEXEC : 0;
	struct backing *backing = calloc(1, sizeof(*backing));

	if (!backing)
		return -ENOMEM;

	const long fd = kernel_result(S_ISDIR(file->mode) ? (int)REAL(open, STAND_IN, flags)
							  : eventfd(0, flags | EFD_NONBLOCK));

	backing->opener = tables_pid();
	backing->fd = (int)fd;
	file->backing = backing;
	guest_get(file->machine);
	return add(file, fd);
}

/* By number, since the functions of libc are cancellation points. */
void descriptor_show(struct sys_file *file, bool is_ready)
{
	struct backing *backing = file->backing;
	const int saved_errno = errno;
	uint64_t count = 1;

	if (descriptor_is_inherited(file))
		return;
	__atomic_add_fetch(&backing->shows, 1, __ATOMIC_SEQ_CST);
	REAL(syscall, is_ready ? SYS_write : SYS_read,
	     __atomic_load_n(&backing->fd, __ATOMIC_SEQ_CST), &count, sizeof(count));
	__atomic_sub_fetch(&backing->shows, 1, __ATOMIC_RELEASE);
	errno = saved_errno;
}

void descriptor_release(struct sys_file *file)
{
	guest_put(file->machine);
	free(file->backing);
}

struct dirent *descriptor_entry(int fd)
{
	return descriptor_is_ours(fd) ? &((struct backing *)READ_ONCE(files[fd])->backing)->entry
				      : NULL;
}

struct perfsim_event *perfsim_intercept_event(int fd)
{
	struct sys_file *file = descriptor_lookup(NULL, 0, fd);
	struct sys_machine *machine = file ? guest_pin(file) : NULL;
	struct perfsim_event *event = machine ? file->event : NULL;

	if (machine)
		guest_unpin(machine);
	perfsim_private_put(file);
	return event;
}

static void forget(unsigned int first, unsigned int last)
{
	const int saved_errno = errno;

	for (unsigned int fd = first; fd <= min_u64(last, READ_ONCE(highest)); fd++)
		if (descriptor_is_ours((int)fd))
			replace((int)fd, NULL);
	errno = saved_errno;
}

static bool copies_to_second(long number)
{
#ifdef SYS_dup2
	if (number == SYS_dup2)
		return true;
#endif
	return number == SYS_dup3;
}

/* The table goes first: once the host has closed a number, another thread can be given it. */
void descriptors_before(long number, const uint64_t *args)
{
	const int fd = (int)args[0], other = (int)args[1];

	if (number == SYS_close)
		forget(fd, fd);
	else if (number == SYS_close_range && !((int)args[2] & ~CLOSE_RANGE_UNSHARE))
		forget(fd, other);
	else if (copies_to_second(number) && fd != other && descriptor_is_ours(other) &&
		 (number != SYS_dup3 || !((int)args[2] & ~O_CLOEXEC)) &&
		 (int)REAL(fcntl, fd, F_GETFD) >= 0)
		forget(other, other);
}

long descriptors_after(long number, const uint64_t *args, long result)
{
	const bool copies = number == SYS_dup || copies_to_second(number) ||
			    (number == SYS_fcntl &&
			     ((int)args[1] == F_DUPFD || (int)args[1] == F_DUPFD_CLOEXEC));
	struct sys_file *file = copies && (int)result >= 0 && (int)result != (int)args[0]
					? descriptor_lookup(NULL, 0, (int)args[0])
					: NULL;

	if (file)
		result = libc_result(add(file, (int)result));
	perfsim_private_put(file);
	return result;
}
