/*
 * The table of the calls that the machine has a say in. Linux: sys_call_table.
 */
#include "sim/single_step.h"
#include "sim/wait.h"
#include "src/kernel/sys/control.h"
#include "src/kernel/sys/event.h"
#include "src/kernel/sys/mmap.h"
#include "src/kernel/sys/node.h"
#include "src/kernel/sys/open.h"
#include "src/kernel/sys/poll.h"
#include "src/kernel/sys/read_write.h"
#include "src/kernel/sys/stream.h"
#include "src/kernel/sys/task.h"

static long sys_vmsplice(struct sys_call *call UNUSED, struct sys_file *file UNUSED)
{
	return refuse(EBADF, "the file is no pipe");
}

/* A call meets each rule that its row has, in this order, until one does not pass. */
static const struct rule {
	struct path_use path;
	bool transfers;
	unsigned int transfer_form;
	file_rule *on_file;
	call_rule *always;
} rules[] = {
#define NAMES(how, ...) .path = { .form = (how), .rule = __VA_ARGS__ }
#define NO_FOLLOW .stops_at_link = true
#define TRANSFER(form) .transfers = true, .transfer_form = (form)
	[SYS_perf_event_open] = { .always = sys_perf_event_open },
	[SYS_prctl] = { .always = sys_prctl },
	[SYS_uname] = { .always = sys_uname },
	[SYS_getcpu] = { .always = sys_getcpu },
	[SYS_clone] = { .always = sys_clone },
	[SYS_clone3] = { .always = sys_clone3 },
	[SYS_close] = { .always = sys_close },
	[SYS_ioctl] = { .on_file = sys_ioctl },
	[SYS_fcntl] = { .on_file = sys_fcntl },

	[SYS_read] = { TRANSFER(0) },
	[SYS_readv] = { TRANSFER(PIECES) },
	[SYS_pread64] = { TRANSFER(OFFSET) },
	[SYS_preadv] = { TRANSFER(PIECES | OFFSET) },
	[SYS_preadv2] = { TRANSFER(PIECES | OFFSET | OPTIONS) },
	[SYS_write] = { TRANSFER(WRITES) },
	[SYS_writev] = { TRANSFER(WRITES | PIECES) },
	[SYS_pwrite64] = { TRANSFER(WRITES | OFFSET) },
	[SYS_pwritev] = { TRANSFER(WRITES | PIECES | OFFSET) },
	[SYS_pwritev2] = { TRANSFER(WRITES | PIECES | OFFSET | OPTIONS) },
	[SYS_lseek] = { .on_file = sys_lseek },
	[SYS_getdents64] = { .on_file = sys_getdents64 },
	[SYS_fsync] = { .on_file = sys_fsync },
	[SYS_fdatasync] = { .on_file = sys_fsync },
	[SYS_ftruncate] = { .on_file = sys_ftruncate },
	[SYS_fallocate] = { .on_file = sys_fallocate },
	[SYS_fadvise64] = { .on_file = sys_fadvise },
	[SYS_vmsplice] = { .on_file = sys_vmsplice },
	[SYS_sendfile] = { .always = sys_sendfile },
	[SYS_tee] = { .always = sys_sendfile },
	[SYS_splice] = { .always = sys_splice },
	[SYS_copy_file_range] = { .always = sys_copy_file_range },

	[SYS_mmap] = { .always = sys_mmap },
	[SYS_munmap] = { .always = sys_munmap },
	[SYS_mremap] = { .always = sys_mremap },
	[SYS_mprotect] = { .always = sys_mprotect },
	[SYS_pkey_mprotect] = { .always = sys_mprotect },
	[SYS_madvise] = { .always = sys_madvise },
	[SYS_msync] = { .always = sys_msync },

	[SYS_ppoll] = { .always = sys_ppoll },
	[SYS_pselect6] = { .always = sys_select },
	[SYS_epoll_ctl] = { .always = sys_epoll_ctl },
	[SYS_epoll_pwait] = { .always = sys_epoll_wait },
	[SYS_epoll_pwait2] = { .always = sys_epoll_pwait2 },

	[SYS_openat] = { NAMES(BY_FD_AND_PATH, sys_open) },
	[SYS_openat2] = { NAMES(BY_FD_AND_PATH, sys_openat2) },
	[SYS_fstat] = { NAMES(BY_FD, sys_stat) },
	[SYS_newfstatat] = { NAMES(BY_FD_AND_PATH, sys_fstatat) },
	[SYS_statx] = { NAMES(BY_FD_AND_PATH, sys_statx) },
	[SYS_statfs] = { NAMES(BY_PATH, sys_statfs) },
	[SYS_fstatfs] = { NAMES(BY_FD, sys_statfs) },
	[SYS_faccessat] = { NAMES(BY_FD_AND_PATH, sys_access) },
	[SYS_faccessat2] = { NAMES(BY_FD_AND_PATH, sys_faccessat2) },
	[SYS_readlinkat] = { NAMES(BY_FD_AND_PATH, sys_readlink) },
	[SYS_chdir] = { NAMES(BY_PATH, sys_chdir), .always = sys_leave_folder },
	[SYS_fchdir] = { NAMES(BY_FD, sys_chdir), .always = sys_leave_folder },
	[SYS_getcwd] = { .always = sys_getcwd },
	[SYS_getxattr] = { NAMES(BY_PATH, sys_getxattr) },
	[SYS_lgetxattr] = { NAMES(BY_PATH, sys_getxattr, NO_FOLLOW) },
	[SYS_listxattr] = { NAMES(BY_PATH, sys_listxattr) },
	[SYS_llistxattr] = { NAMES(BY_PATH, sys_listxattr, NO_FOLLOW) },
	[SYS_mkdirat] = { NAMES(BY_FD_AND_PATH, sys_mkdir, NO_FOLLOW) },
	[SYS_unlinkat] = { NAMES(BY_FD_AND_PATH, sys_unlinkat, NO_FOLLOW) },
	[SYS_execve] = { NAMES(BY_PATH, sys_deny) },
	[SYS_truncate] = { NAMES(BY_PATH, sys_truncate) },
	[SYS_mknodat] = { NAMES(BY_FD_AND_PATH, sys_mknod, NO_FOLLOW) },
	[SYS_symlinkat] = { NAMES(BY_FD_AND_PATH, sys_mknod, NO_FOLLOW, .first = 1) },
	[SYS_linkat] = { .always = sys_renameat },
	[SYS_renameat] = { .always = sys_renameat },
	[SYS_renameat2] = { .always = sys_renameat },
	[SYS_setxattr] = { NAMES(BY_PATH, sys_forbid) },
	[SYS_removexattr] = { NAMES(BY_PATH, sys_forbid) },
	[SYS_utimensat] = { NAMES(BY_FD_AND_PATH, sys_utimensat) },
	[SYS_fchmodat] = { NAMES(BY_FD_AND_PATH, sys_forbid) },
	[SYS_fchownat] = { NAMES(BY_FD_AND_PATH, sys_fchownat) },
	[SYS_umount2] = { NAMES(BY_PATH, sys_forbid) },
	[SYS_mount] = { NAMES(BY_PATH, sys_forbid, .first = 1), .always = sys_mount },
	[SYS_fsopen] = { .always = sys_fsopen },

#ifdef SYS_open /* the older forms, which x86-64 still has */
	[SYS_fork] = { .always = sys_fork },
	[SYS_vfork] = { .always = sys_fork },
	[SYS_poll] = { .always = sys_poll },
	[SYS_select] = { .always = sys_select },
	[SYS_epoll_wait] = { .always = sys_epoll_wait },
	[SYS_open] = { NAMES(BY_PATH, sys_open) },
	[SYS_creat] = { NAMES(BY_PATH, sys_creat) },
	[SYS_stat] = { NAMES(BY_PATH, sys_stat) },
	[SYS_lstat] = { NAMES(BY_PATH, sys_lstat) },
	[SYS_access] = { NAMES(BY_PATH, sys_access) },
	[SYS_readlink] = { NAMES(BY_PATH, sys_readlink) },
	[SYS_mkdir] = { NAMES(BY_PATH, sys_mkdir, NO_FOLLOW) },
	[SYS_unlink] = { NAMES(BY_PATH, sys_unlink, NO_FOLLOW) },
	[SYS_rmdir] = { NAMES(BY_PATH, sys_rmdir, NO_FOLLOW) },
	[SYS_chmod] = { NAMES(BY_PATH, sys_forbid) },
	[SYS_chown] = { NAMES(BY_PATH, sys_forbid) },
	[SYS_lchown] = { NAMES(BY_PATH, sys_forbid, NO_FOLLOW) },
	[SYS_mknod] = { NAMES(BY_PATH, sys_mknod, NO_FOLLOW) },
	[SYS_symlink] = { NAMES(BY_PATH, sys_mknod, NO_FOLLOW, .first = 1) },
	[SYS_link] = { .always = sys_rename },
	[SYS_rename] = { .always = sys_rename },
#endif
};

static long apply_to_file(struct sys_call *call, const struct rule *rule)
{
	struct sys_file *file = file_get(call, call->args[0]);
	long result;

	if (!file)
		return PASS;
	if (call->number != SYS_fcntl && file_check_opened(file))
		result = -EBADF;
	else if (rule->transfers)
		result = sys_transfer(call, file, rule->transfer_form);
	else
		result = rule->on_file(call, file);
	file_put(file);
	return result;
}

/* To a sweep of its caller, a system call is one instruction. */
void perfsim_private_enter(struct sys_call *call)
{
	static const struct rule none;
	const struct rule *rule =
		(unsigned int)call->number < ARRAY_SIZE(rules) ? &rules[call->number] : &none;
	single_step_fn *sweep = single_step_pause();
	long result = PASS;

	call->host_number = call->number;
	memcpy(call->host_args, call->args, sizeof(call->args));
	if (rule->path.rule)
		result = path_apply(call, &rule->path);
	if (rule->transfers || rule->on_file)
		result = apply_to_file(call, rule);
	if (rule->always && result == PASS)
		result = rule->always(call);
	call->is_answered = result != PASS;
	call->result = result;
	single_step_resume(sweep);
}

void perfsim_private_leave(struct sys_call *call)
{
	void (*finish)(struct sys_call *) = call->finish;
	single_step_fn *sweep = single_step_pause();

	call->finish = NULL;
	finish(call);
	single_step_resume(sweep);
}

static void abandon_wait(void *data)
{
	struct sys_call *call = data;

	call->result = -EINTR;
	if (call->finish)
		perfsim_private_leave(call);
}

bool perfsim_private_wait(bool (*is_ready)(const void *call), struct sys_call *call,
			  bool has_timeout)
{
	if (!this_thread.scheduler)
		return false;

	single_step_fn *sweep = single_step_pause();

	library_enter();
	this_thread.unwind = abandon_wait;
	this_thread.unwind_data = call;
	wait_for(is_ready, call, "poll", has_timeout ? 1 : FOR_EVER);
	this_thread.unwind = NULL;
	library_leave();
	single_step_resume(sweep);
	return true;
}
