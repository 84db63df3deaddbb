/*
 * Sending an event's signals. One is raised in an interrupt, where its handler could not use the
 * event, so it waits until the thread is back in its task.
 */
#include "src/intercept/signals.h"
#include "sim/frontend.h"
#include "src/intercept/call.h"

#include <string.h>
#include <unistd.h>

#define QUEUE_LENGTH 16

/* It has no padding, so that equal ones have equal bytes. */
struct message {
	int number, code;
	struct f_owner_ex owner;
	struct sys_trap fields; /* or as many bytes of another kind of signal's */
};

struct queue {
	size_t length;
	struct {
		struct message message;
		uint64_t count;
	} entries[QUEUE_LENGTH];
	bool has_overflowed, is_due;
};

static __thread struct queue queue;

bool signals_can_reach(struct f_owner_ex owner)
{
	return owner.type != F_OWNER_PGRP && tgkill(getpid(), owner.pid, 0) == 0;
}

static bool is_trap(const struct message *message)
{
	return message->number == SIGTRAP && message->code == SYS_TRAP_PERF;
}

/* A task is not a thread here, so a trap goes to the thread that ran the task. */
bool signals_queue(struct f_owner_ex owner, const siginfo_t *info)
{
	struct message message = { info->si_signo, info->si_code, owner, { 0 } };
	size_t at = 0;

	memcpy(&message.fields, &info->_sifields, sizeof(message.fields));
	if (is_trap(&message))
		message.owner.pid = gettid();
	while (at < queue.length &&
	       memcmp(&queue.entries[at].message, &message, sizeof(message)) != 0)
		at++;
	if (at == queue.length && at < QUEUE_LENGTH)
		queue.entries[queue.length++].message = message;
	if (at < QUEUE_LENGTH)
		queue.entries[at].count++;
	else
		queue.has_overflowed = true;
	perfsim_private_request_resume();
	return true;
}

/* Only a thread that names itself may give one of the kernel's codes. */
static long send_message(struct message message)
{
	siginfo_t info;
	sigset_t blocked;

	if (is_trap(&message) && !pthread_sigmask(SIG_BLOCK, NULL, &blocked))
		message.fields.is_late = sigismember(&blocked, SIGTRAP);
	memset(&info, 0, sizeof(info));
	info.si_signo = message.number;
	info.si_code = message.code;
	memcpy(&info._sifields, &message.fields, sizeof(message.fields));
	if (message.owner.type != F_OWNER_TID)
		return REAL(syscall, SYS_rt_sigqueueinfo, gettid(), message.number, &info);
	if (message.owner.pid != gettid())
		info.si_code = SI_SIGIO;
	return REAL(syscall, SYS_rt_tgsigqueueinfo, getpid(), message.owner.pid, message.number,
		    &info);
}

NOINLINE static void deliver(void)
{
	const int saved_errno = errno;

	/* With signals blocked, no storm can add to the queue meanwhile. */
	perfsim_private_lock();

	struct queue taken = queue;

	memset(&queue, 0, sizeof(queue));
	perfsim_private_unlock();

	for (size_t at = 0; at < taken.length; at++)
		while (taken.entries[at].count--)
			if (send_message(taken.entries[at].message) && errno == EAGAIN)
				taken.has_overflowed = true;
	/* Linux's own way to say that queued signals were lost. */
	if (taken.has_overflowed)
		kill(getpid(), SIGIO);
	errno = saved_errno;
}

void signals_catch_up(void)
{
	if (queue.is_due && !call_is_in(-1))
		deliver();
}

void signals_resume(void)
{
	queue.is_due = true;
	signals_catch_up();
}
