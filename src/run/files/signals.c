/*
 * Sending the program the signals of an event, or of a thread that it traces.
 *
 * Only the kernel may send a signal with a positive si_code. So ours travel as SI_SIGIO, with the
 * true code wrapped in si_errno, and are unwrapped at each of the three places where one arrives.
 */
#include "src/run/files/files.h"

#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum {
	WRAPPED = 0x70657200, /* no errno is near it */
	CODE_MASK = 0xff,
};

static bool has_sent;

static bool unwrap(int *code, int *error)
{
	if (*code != SI_SIGIO || (*error & ~CODE_MASK) != WRAPPED)
		return false;
	*code = *error & CODE_MASK;
	*error = 0;
	return true;
}

bool signals_unwrap(siginfo_t *info)
{
	return unwrap(&info->si_code, &info->si_errno);
}

static bool send_to(const struct tracee *tracee, bool thread_only, siginfo_t info)
{
	if (info.si_code > 0)
		info.si_errno = WRAPPED | info.si_code;
	info.si_code = SI_SIGIO;
	has_sent = true;
	if (thread_only)
		return !syscall(SYS_rt_tgsigqueueinfo, tracee->process->pid, tracee->tid,
				info.si_signo, &info);
	return !syscall(SYS_rt_sigqueueinfo, tracee->tid, info.si_signo, &info);
}

/*
 * Linux sends the traps newest first, and drops those that find one pending. One that is pending
 * for the supervisor must not have that effect, so it goes first.
 */
void signals_send_due_trap(struct tracee *tracee)
{
	siginfo_t *info = &tracee->due_trap;

	if (!info->si_signo || tracee->traps.is_next_taken)
		return;

	const uint32_t is_blocked = thread_get_mask(tracee->tid) >> (SIGTRAP - 1) & 1;

	memcpy((char *)&info->_sifields + offsetof(struct sys_trap, is_late), &is_blocked,
	       sizeof(is_blocked));
	send_to(tracee, true, *info);
	info->si_signo = 0;
}

/* An owner that is not part of the program gets nothing. */
bool signals_send(struct f_owner_ex owner, const siginfo_t *info)
{
	struct tracee *tracee = tracee_find(owner.pid);
	bool is_sent = true;

	if (tracee && info->si_signo == SIGTRAP && info->si_code == SYS_TRAP_PERF) {
		tracee->due_trap = *info;
		if (tracee->in_user_mode)
			signals_send_due_trap(tracee);
		return true;
	}
	if (owner.type != F_OWNER_PGRP)
		return !tracee || send_to(tracee, owner.type == F_OWNER_TID, *info);
	LIST_FOREACH(tracee, &tracees, node)
		if (tracee->tid == tracee->process->pid && getpgid(tracee->tid) == owner.pid)
			is_sent &= send_to(tracee, false, *info);
	return is_sent;
}

static void leave_sigtimedwait(struct tracee *tracee)
{
	const uint64_t address = tracee->call.args[1];
	siginfo_t info;

	if (has_sent && tracee->call.result > 0 &&
	    !tracee_read(tracee, address, &info, sizeof(info)) && signals_unwrap(&info))
		tracee_write(tracee, address, &info, sizeof(info));
}

static bool is_signalfd(const struct tracee *tracee, int fd)
{
	char name[PROC_PATH_SIZE];

	tracee_name_of_fd(tracee, fd, name);
	return strcmp(name, "anon_inode:[signalfd]") == 0;
}

/* The host has taken the pid for a band, and the status for a descriptor. The user is lost. */
static void read_as_child(struct signalfd_siginfo *info)
{
	const struct tracee *child = tracee_find((pid_t)info->ssi_band);

	info->ssi_pid = info->ssi_band;
	info->ssi_status = info->ssi_fd;
	info->ssi_uid = child ? child->process->uid : getuid();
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
		if (info.ssi_signo == SIGCHLD)
			read_as_child(&info);
		if (info.ssi_signo == SIGTRAP || info.ssi_signo == SIGCHLD)
			info.ssi_fd = (int32_t)(info.ssi_band = 0);
		tracee_write(tracee, at, &info, sizeof(info));
	}
}

const struct hook signal_hooks[] = {
	{ SYS_rt_sigtimedwait, NULL, leave_sigtimedwait },
	{ SYS_read, NULL, leave_read },
	{ 0 },
};
