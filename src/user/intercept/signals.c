/*
 * Sending an event's signals. One is raised in an interrupt, where its handler could not use the
 * event, so it waits until the thread is back in its task. Linux: kill_fasync(), send_sig_perf().
 */
#include "src/user/intercept/signals.h"
#include "src/user/intercept/file.h"

#include <string.h>
#include <sys/syscall.h>

#define QUEUE_LENGTH 16

/* The members of siginfo_t for TRAP_PERF, which glibc does not declare. */
struct trap_fields {
	uint64_t addr, data;
	uint32_t type, flags;
};

/* It has no padding, so that equal ones have equal bytes. */
struct message {
	int number, code, fd;
	struct f_owner_ex owner;
	uint32_t attr_type;
	uint64_t addr, sig_data;
};

struct queue {
	size_t length;
	struct {
		struct message message;
		uint64_t count;
	} entries[QUEUE_LENGTH];
	bool has_overflowed;
};

static __thread struct queue queue;

static void add(const struct message *message)
{
	size_t at = 0;

	while (at < queue.length &&
	       memcmp(&queue.entries[at].message, message, sizeof(*message)) != 0)
		at++;
	if (at == QUEUE_LENGTH) {
		queue.has_overflowed = true;
		return;
	}
	if (at == queue.length)
		queue.entries[queue.length++].message = *message;
	queue.entries[at].count++;
	services->request_resume();
}

void signals_queue(struct perfsim_event *event UNUSED, const struct perfsim_signal *signal,
		   void *data)
{
	const struct file *file = data;
	const int number = READ_ONCE(file->signal_number);
	const struct f_owner_ex owner = { READ_ONCE(file->owner.type), READ_ONCE(file->owner.pid) };

	if (signal->number == SIGTRAP)
		add(&(struct message){ .number = SIGTRAP,
				       .code = signal->code,
				       .fd = -1,
				       .owner = { F_OWNER_TID, gettid() },
				       .attr_type = file->attr_type,
				       .addr = signal->addr,
				       .sig_data = signal->sig_data });
	else if ((READ_ONCE(file->status_flags) & O_ASYNC) && owner.pid)
		add(&(struct message){ .number = number ?: SIGIO,
				       .code = number ? signal->code : SI_KERNEL,
				       .fd = READ_ONCE(file->signal_fd),
				       .owner = owner });
}

static siginfo_t describe(const struct message *message)
{
	const struct trap_fields trap = { message->addr, message->sig_data, message->attr_type, 0 };
	siginfo_t info;

	memset(&info, 0, sizeof(info));
	info.si_signo = message->number;
	info.si_code = message->code;
	if (message->fd < 0) {
		memcpy(&info._sifields, &trap, sizeof(trap));
	} else if (message->code != SI_KERNEL) {
		info.si_fd = message->fd;
		info.si_band = message->code == POLL_HUP ? POLLHUP | POLLERR : POLLIN | POLLRDNORM;
	}
	return info;
}

/* Only a thread that names itself may give one of the kernel's codes. */
static long send_message(const struct message *message)
{
	siginfo_t info = describe(message);

	if (message->owner.type != F_OWNER_TID)
		return REAL(syscall)(SYS_rt_sigqueueinfo, gettid(), message->number, &info);
	if (message->owner.pid != gettid())
		info.si_code = SI_SIGIO;
	return REAL(syscall)(SYS_rt_tgsigqueueinfo, getpid(), message->owner.pid, message->number,
			     &info);
}

void signals_deliver(void)
{
	if (!queue.length)
		return;

	const int saved_errno = errno;

	/* With signals blocked, no storm can add to the queue meanwhile. */
	tables_lock();

	struct queue taken = queue;

	memset(&queue, 0, sizeof(queue));
	tables_unlock();

	for (size_t at = 0; at < taken.length; at++)
		while (taken.entries[at].count--)
			if (send_message(&taken.entries[at].message) && errno == EAGAIN)
				taken.has_overflowed = true;
	/* Linux's own way to say that queued signals were lost. */
	if (taken.has_overflowed)
		kill(getpid(), SIGIO);
	errno = saved_errno;
}
