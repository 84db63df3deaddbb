/*
 * The signals of an overflow: O_ASYNC with its fcntl() commands, and sigtrap.
 * Linux: send_sigio() and send_sig_perf().
 *
 * Only the kernel may send a signal with a positive si_code. So ours travel as SI_SIGIO, with the
 * true code wrapped in si_errno, and are unwrapped at each of the three places where one arrives.
 */
#include "src/cli/run/descriptor.h"

#include <poll.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum {
	WRAPPED = 0x70657200, /* no errno is near it */
	CODE_MASK = 0xff,
	LARGE_FILE = 0x8000, /* O_LARGEFILE, which open() adds and glibc defines as 0 */
	TRAP_IS_LATE = 1,    /* TRAP_PERF_FLAG_ASYNC: the signal was blocked when it was sent */
};

/* The fields of a TRAP_PERF signal, from si_addr on, which glibc does not name. */
struct trap_fields {
	uint64_t addr, data;
	uint32_t type, flags;
};

static bool has_sent;

static siginfo_t wrap(int number, int code)
{
	siginfo_t info;

	memset(&info, 0, sizeof(info));
	info.si_signo = number;
	info.si_errno = WRAPPED | code;
	info.si_code = SI_SIGIO;
	has_sent = true;
	return info;
}

static bool unwrap(int *code, int *error)
{
	if (*code != SI_SIGIO || (*error & ~CODE_MASK) != WRAPPED)
		return false;
	*code = *error & CODE_MASK;
	*error = 0;
	return true;
}

bool async_unwrap(siginfo_t *info)
{
	return unwrap(&info->si_code, &info->si_errno);
}

static long send_to(const struct tracee *tracee, bool thread_only, siginfo_t info)
{
	if (thread_only)
		return syscall(SYS_rt_tgsigqueueinfo, tracee->process->pid, tracee->tid,
			       info.si_signo, &info);
	return syscall(SYS_rt_sigqueueinfo, tracee->tid, info.si_signo, &info);
}

static bool has_codes_of_its_own(int number)
{
	return number == SIGILL || number == SIGFPE || number == SIGSEGV || number == SIGBUS ||
	       number == SIGTRAP || number == SIGCHLD || number == SIGSYS;
}

/* Without F_SETSIG, or if the queue is full, it is a bare SIGIO. */
static void send_io_to(const struct tracee *tracee, const struct descriptor *descriptor, int code)
{
	const bool thread_only = descriptor->owner.type == F_OWNER_TID;
	siginfo_t info = wrap(descriptor->signal, code);

	if (has_codes_of_its_own(descriptor->signal)) {
		info.si_errno = 0;
		info.si_code = SI_SIGIO;
	}
	info.si_band = code == POLL_HUP ? POLLHUP | POLLERR : POLLIN | POLLRDNORM;
	info.si_fd = descriptor->async_fd;
	if (!descriptor->signal || send_to(tracee, thread_only, info))
		send_to(tracee, thread_only, wrap(SIGIO, SI_KERNEL));
}

/* An owner that is not part of the program gets nothing. */
static void send_io(const struct descriptor *descriptor, int code)
{
	const pid_t owner = descriptor->owner.pid;
	const struct tracee *tracee;

	if (descriptor->owner.type != F_OWNER_PGRP) {
		tracee = tracee_find(owner);
		if (tracee)
			send_io_to(tracee, descriptor, code);
		return;
	}
	LIST_FOREACH(tracee, &tracees, node)
		if (tracee->tid == tracee->process->pid && getpgid(tracee->tid) == owner)
			send_io_to(tracee, descriptor, code);
}

static void send_trap(const struct descriptor *descriptor, const struct perfsim_signal *signal)
{
	const struct tracee *tracee = tracee_find(perfsim_task_tid(signal->task));
	struct trap_fields fields = { signal->addr, signal->sig_data, descriptor->attr.type, 0 };
	siginfo_t info = wrap(SIGTRAP, signal->code);
	uint64_t blocked = 0;

	if (!tracee)
		return;
	if (tracee->call.active && tracee->call.injected)
		blocked = tracee->call.signal_mask;
	else
		ptrace(PTRACE_GETSIGMASK, tracee->tid, sizeof(blocked), &blocked);
	if (blocked & 1ULL << (SIGTRAP - 1))
		fields.flags = TRAP_IS_LATE;
	memcpy((char *)&info + offsetof(siginfo_t, si_addr), &fields, sizeof(fields));
	send_to(tracee, true, info);
}

static void on_signal(struct perfsim_event *event UNUSED, const struct perfsim_signal *signal,
		      void *data)
{
	const struct descriptor *descriptor = data;

	if (signal->number == SIGTRAP)
		send_trap(descriptor, signal);
	else if (descriptor->is_async)
		send_io(descriptor, signal->code);
}

void async_set(struct descriptor *descriptor, bool is_async, int fd)
{
	if (is_async && !descriptor->is_async)
		descriptor->async_fd = fd;
	descriptor->is_async = is_async;
	perfsim_event_on_signal(descriptor->event,
				is_async || descriptor->attr.sigtrap ? on_signal : NULL,
				descriptor);
}

/* The pipe itself must not be asynchronous, or each wakeup would be a second signal. */
static void enter_fcntl(struct tracee *tracee)
{
	const uint64_t *args = tracee->call.args;

	if ((int)args[1] == F_SETFL && (args[2] & O_ASYNC) &&
	    descriptor_of_fd(tracee, (int)args[0]))
		call_set_argument(tracee, 2, args[2] & ~(uint64_t)O_ASYNC);
}

/* The host has checked the arguments, and remembers them for F_GETOWN and F_GETSIG. */
static void leave_fcntl(struct tracee *tracee)
{
	const struct call *call = &tracee->call;
	const int fd = (int)call->args[0], arg = (int)call->args[2];
	struct descriptor *descriptor = call->result < 0 ? NULL : descriptor_of_fd(tracee, fd);

	if (!descriptor)
		return;
	switch ((int)call->args[1]) {
	case F_GETFL:
		call_set_result(tracee, (call->result & ~LARGE_FILE) | O_RDWR |
						(descriptor->is_async ? O_ASYNC : 0));
		break;
	case F_SETFL:
		async_set(descriptor, arg & O_ASYNC, fd);
		break;
	case F_SETOWN:
		descriptor->owner.type = arg < 0 ? F_OWNER_PGRP : F_OWNER_PID;
		descriptor->owner.pid = abs(arg);
		break;
	case F_SETOWN_EX:
		tracee_read(tracee, call->args[2], &descriptor->owner, sizeof(descriptor->owner));
		break;
	case F_SETSIG:
		descriptor->signal = arg;
		break;
	default:
		break;
	}
}

static void leave_sigtimedwait(struct tracee *tracee)
{
	const uint64_t address = tracee->call.args[1];
	siginfo_t info;

	if (has_sent && tracee->call.result > 0 &&
	    !tracee_read(tracee, address, &info, sizeof(info)) && async_unwrap(&info))
		tracee_write(tracee, address, &info, sizeof(info));
}

static bool is_signalfd(const struct tracee *tracee, int fd)
{
	char name[PROC_PATH_SIZE] = "";

	tracee_path_of_fd(tracee, fd, name, sizeof(name));
	return strcmp(name, "anon_inode:[signalfd]") == 0;
}

static void leave_read(struct tracee *tracee)
{
	const struct call *call = &tracee->call;
	struct signalfd_siginfo info;

	if (!has_sent || call->result <= 0 || call->result % sizeof(info) ||
	    !is_signalfd(tracee, (int)call->args[0]))
		return;
	for (uint64_t at = call->args[1]; at < call->args[1] + call->result; at += sizeof(info)) {
		if (tracee_read(tracee, at, &info, sizeof(info)) ||
		    !unwrap(&info.ssi_code, &info.ssi_errno))
			continue;
		if (info.ssi_signo == SIGTRAP)
			info.ssi_fd = (int32_t)(info.ssi_band = 0);
		tracee_write(tracee, at, &info, sizeof(info));
	}
}

const struct hook async_hooks[] = {
	{ SYS_fcntl, enter_fcntl, leave_fcntl },
	{ SYS_rt_sigtimedwait, NULL, leave_sigtimedwait },
	{ SYS_read, NULL, leave_read },
	{ 0 },
};
