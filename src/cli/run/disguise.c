/*
 * Making an event's pipe look like what Linux has there: an anonymous inode, with no file type.
 */
#include "src/cli/run/descriptor.h"

#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>

/* Every event has the same inode, so a program cannot tell them apart by it. */
#define SHARED_INODE 1

static void correct_stat(const struct tracee *tracee, uint64_t address)
{
	struct stat status;

	if (!demand.events || tracee->call.result ||
	    tracee_read(tracee, address, &status, sizeof(status)) ||
	    !descriptor_of_inode(status.st_dev, status.st_ino))
		return;
	status.st_mode &= ~S_IFMT;
	status.st_ino = SHARED_INODE;
	tracee_write(tracee, address, &status, sizeof(status));
}

static void leave_stat(struct tracee *tracee)
{
	correct_stat(tracee, tracee->call.args[1]);
}

static void leave_fstatat(struct tracee *tracee)
{
	correct_stat(tracee, tracee->call.args[2]);
}

static void leave_statx(struct tracee *tracee)
{
	const uint64_t address = tracee->call.args[4];
	struct statx status;

	if (!demand.events || tracee->call.result ||
	    tracee_read(tracee, address, &status, sizeof(status)) ||
	    !descriptor_of_inode(makedev(status.stx_dev_major, status.stx_dev_minor),
				 status.stx_ino))
		return;
	status.stx_mode &= ~S_IFMT;
	status.stx_ino = SHARED_INODE;
	tracee_write(tracee, address, &status, sizeof(status));
}

static void correct_link(struct tracee *tracee, uint64_t address, uint64_t size)
{
	static const char name[] = EVENT_FILE_NAME;
	const size_t length = min_u64((uint32_t)size, strlen(name));
	char link[32] = "";
	uint64_t inode;

	if (demand.events && (size_t)tracee->call.result < sizeof(link) &&
	    !tracee_read(tracee, address, link, tracee->call.result) &&
	    sscanf(link, "pipe:[%" SCNu64 "]", &inode) == 1 && descriptor_of_pipe(inode))
		call_set_result(tracee,
				tracee_write(tracee, address, name, length) ?: (long)length);
}

static void leave_readlink(struct tracee *tracee)
{
	correct_link(tracee, tracee->call.args[1], tracee->call.args[2]);
}

static void leave_readlinkat(struct tracee *tracee)
{
	correct_link(tracee, tracee->call.args[2], tracee->call.args[3]);
}

static bool is_event(const struct tracee *tracee, int index)
{
	return descriptor_of_fd(tracee, (int)tracee->call.args[index]) != NULL;
}

static void leave_fstatfs(struct tracee *tracee)
{
	const long magic = ANON_INODE_FS_MAGIC;

	if (!tracee->call.result && is_event(tracee, 0))
		tracee_write(tracee, tracee->call.args[1] + offsetof(struct statfs, f_type), &magic,
			     sizeof(magic));
}

/* The rest are what only a pipe can do. Some of them would take its byte. */
static void enter_fcntl(struct tracee *tracee)
{
	const int command = (int)tracee->call.args[1];

	if ((command == F_GETPIPE_SZ || command == F_SETPIPE_SZ) && is_event(tracee, 0))
		call_answer(tracee, -EBADF);
	else if (command == F_SETFL && (tracee->call.args[2] & O_DIRECT) && is_event(tracee, 0))
		call_answer(tracee, -EINVAL);
}

static void enter_splice(struct tracee *tracee)
{
	if (is_event(tracee, 0))
		call_answer(tracee, -EINVAL);
}

static void enter_vmsplice(struct tracee *tracee)
{
	if (is_event(tracee, 0))
		call_answer(tracee, -EBADF);
}

const struct hook disguise_hooks[] = {
	{ SYS_stat, NULL, leave_stat },		 { SYS_fstat, NULL, leave_stat },
	{ SYS_newfstatat, NULL, leave_fstatat }, { SYS_statx, NULL, leave_statx },
	{ SYS_readlink, NULL, leave_readlink },	 { SYS_readlinkat, NULL, leave_readlinkat },
	{ SYS_fstatfs, NULL, leave_fstatfs },	 { SYS_fcntl, enter_fcntl, NULL },
	{ SYS_splice, enter_splice, NULL },	 { SYS_tee, enter_splice, NULL },
	{ SYS_vmsplice, enter_vmsplice, NULL },	 { 0 },
};
