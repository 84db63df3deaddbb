/*
 * The calls that name a file. Linux: fs/open.c, fs/stat.c and fs/statfs.c.
 *
 * Each checks its flags, then the path, and then what is there. No file can be made or removed.
 */
#include "src/kernel/sys/open.h"
#include "src/kernel/events/access.h"
#include "src/kernel/sys/node.h"
#include "src/kernel/sys/tree.h"

#include <linux/magic.h>
#include <stdio.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>

#define DEVICE makedev(0, 0xfffff)
#define STAT_FLAGS (AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | AT_EMPTY_PATH | AT_STATX_SYNC_TYPE)
#define ACCESS_FLAGS (AT_SYMLINK_NOFOLLOW | AT_EACCESS | AT_EMPTY_PATH)

/* What only the open itself looks at, and what it adds: O_LARGEFILE, which glibc defines as 0. */
#define SPENT_FLAGS (O_CREAT | O_EXCL | O_NOCTTY | O_TRUNC | O_CLOEXEC)
#ifdef __aarch64__
#define LARGE_FILE 0x20000
#else
#define LARGE_FILE 0x8000
#endif

static bool is_privileged(const struct target *target)
{
	return target->machine && access_is_administrator(target->machine->machine);
}

static int check_open(const struct target *target, int flags, struct fs_node *node)
{
	*node = target->node;
	if (target->needs_folder && (flags & O_CREAT))
		return -EISDIR;
	if (target->error)
		return target->has_folder && (flags & O_CREAT) ? -EACCES : target->error;
	if (!(target->mode & S_IFMT))
		return refuse(ENXIO, "an event cannot be opened again");
	if ((flags & O_TMPFILE) == O_TMPFILE)
		return S_ISDIR(target->mode) ? -EOPNOTSUPP : -ENOTDIR;
	if (target->is_link && target->machine &&
	    tree_find(target->machine->machine, target->path, node))
		return -ENOENT;
	return fs_may_open(node, flags, is_privileged(target));
}

long sys_open(struct sys_call *call, const struct target *target, const uint64_t *rest)
{
	int flags = (int)rest[0];
	struct fs_node node;

	if (flags & O_PATH)
		flags &= O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
	if (target->is_link && ((flags & O_NOFOLLOW) || ((flags & O_CREAT) && (flags & O_EXCL))))
		return PASS;
	if ((flags & O_CREAT) && (flags & O_DIRECTORY))
		return refuse(EINVAL, "open() does not create folders");

	long result = (target->machine && target->path
			       ? inject_into(target->machine->machine, FAILING_OPEN, target->path)
			       : 0)
			      ?: check_open(target, flags, &node);

	if (result)
		return caller_has_spare_fd(call) ? result : -EMFILE;

	struct sys_file *file = file_create(call, target->machine, target->path);

	if (!file)
		return refuse(ENOMEM, "out of memory");
	file->flags = (flags & ~SPENT_FLAGS) | (flags & O_PATH ? 0 : LARGE_FILE);
	file->mode = target->mode;
	file->magic = target->magic;
	/* Linux finds a descriptor first, so an open() that gets none truncates nothing. */
	if ((flags & O_TRUNC) && node.kind->open && !caller_has_spare_fd(call))
		result = -EMFILE;
	result = result ?: file_open_node(file, &node, flags);
	result = result ?: file_install(call, file, flags & O_CLOEXEC);
	file_put(file);
	return result;
}

/* The flags are the first member of struct open_how. */
long sys_openat2(struct sys_call *call, const struct target *target, const uint64_t *rest)
{
	uint64_t flags;

	return copy_from_user(call, &flags, rest[0], sizeof(flags))
		       ?: sys_open(call, target, &flags);
}

long sys_creat(struct sys_call *call, const struct target *target, const uint64_t *rest UNUSED)
{
	return sys_open(call, target, &(uint64_t){ O_CREAT | O_WRONLY | O_TRUNC });
}

/* For a call with AT_ flags. Returns 0, an errno, or PASS if it is about the link itself. */
static long check_at(const struct target *target, uint64_t flags, unsigned int known)
{
	if ((uint32_t)flags & ~known)
		return refuse(EINVAL, "a flag is unknown");
	if (target->is_link && (flags & AT_SYMLINK_NOFOLLOW))
		return PASS;
	return target->is_empty && (flags & AT_EMPTY_PATH) ? 0 : target->error;
}

/* Some shells test a file by its mode and its owner, so what only root may use is the user's. */
static uid_t owner_of(const struct target *target)
{
	return target->magic == TRACEFS_MAGIC && !(target->mode & S_IROTH) ? geteuid() : 0;
}

/* Every event has the same path, and so the same inode, as on Linux. */
static struct stat status_of(const struct target *target)
{
	return (struct stat){ .st_dev = DEVICE,
			      .st_ino = node_inode(target->path, NULL),
			      .st_nlink = 1,
			      .st_mode = target->mode,
			      .st_uid = owner_of(target),
			      .st_size = node_size(target->mode, target->magic),
			      .st_blksize = SIM_PAGE_SIZE };
}

long sys_fstatat(struct sys_call *call, const struct target *target, const uint64_t *rest)
{
	const long error = check_at(target, rest[1], STAT_FLAGS);

	if (error)
		return error;

	const struct stat status = status_of(target);

	return copy_to_user(call, rest[0], &status, sizeof(status));
}

long sys_stat(struct sys_call *call, const struct target *target, const uint64_t *rest)
{
	return sys_fstatat(call, target, (uint64_t[]){ rest[0], 0 });
}

long sys_lstat(struct sys_call *call, const struct target *target, const uint64_t *rest)
{
	return sys_fstatat(call, target, (uint64_t[]){ rest[0], AT_SYMLINK_NOFOLLOW });
}

long sys_statx(struct sys_call *call, const struct target *target, const uint64_t *rest)
{
	const long error = check_at(target, rest[0], STAT_FLAGS);

	if (error)
		return error;

	const struct stat status = status_of(target);
	const struct statx extended = { .stx_mask = STATX_BASIC_STATS,
					.stx_blksize = status.st_blksize,
					.stx_nlink = status.st_nlink,
					.stx_uid = status.st_uid,
					.stx_mode = status.st_mode,
					.stx_ino = status.st_ino,
					.stx_size = status.st_size,
					.stx_dev_minor = minor(DEVICE) };

	return copy_to_user(call, rest[2], &extended, sizeof(extended));
}

long sys_statfs(struct sys_call *call, const struct target *target, const uint64_t *rest)
{
	const struct statfs status = { .f_type = target->magic,
				       .f_bsize = SIM_PAGE_SIZE,
				       .f_frsize = SIM_PAGE_SIZE,
				       .f_namelen = NAME_MAX };

	return target->error ?: copy_to_user(call, rest[0], &status, sizeof(status));
}

long sys_faccessat2(struct sys_call *call UNUSED, const struct target *target, const uint64_t *rest)
{
	const uint32_t wanted = (uint32_t)rest[0];
	const uint32_t allowed =
		target->mode >> (is_privileged(target) || !(target->mode & S_IFMT) ? 6 : 0) &
		S_IRWXO;

	if (wanted & ~S_IRWXO)
		return refuse(EINVAL, "the mode is unknown");
	return check_at(target, rest[1], ACCESS_FLAGS) ?: wanted & ~allowed ? -EACCES : 0;
}

long sys_access(struct sys_call *call, const struct target *target, const uint64_t *rest)
{
	return sys_faccessat2(call, target, (uint64_t[]){ rest[0], 0 });
}

long sys_readlink(struct sys_call *call, const struct target *target, const uint64_t *rest)
{
	if (target->is_link && !target->is_own_link)
		return PASS;
	if ((int)rest[1] <= 0 || !target->is_link)
		return (int)rest[1] > 0 && target->error ? target->error : -EINVAL;

	const size_t length = min_u64((int)rest[1], strlen(target->path));

	return copy_to_user(call, rest[0], target->path, length) ?: (long)length;
}

static void set_folder(struct sys_process *process, const char *path)
{
	perfsim_private_lock();
	stpcpy(process->folder, path);
	perfsim_private_unlock();
}

long sys_chdir(struct sys_call *call, const struct target *target, const uint64_t *rest UNUSED)
{
	if (target->error || !S_ISDIR(target->mode))
		return target->error ?: -ENOTDIR;
	if (strlen(target->path) >= SYS_MAX_FOLDER)
		return -ENAMETOOLONG;
	set_folder(call->process, target->path);
	return 0;
}

static void finish_chdir(struct sys_call *call)
{
	if (!call->result)
		set_folder(call->process, "");
}

/* The host is about to change the working directory to one of its own. */
long sys_leave_folder(struct sys_call *call)
{
	call->finish = finish_chdir;
	return PASS;
}

long sys_getcwd(struct sys_call *call)
{
	char folder[SYS_MAX_FOLDER];

	perfsim_private_lock();

	const long size = stpcpy(folder, call->process->folder) - folder + 1;

	perfsim_private_unlock();
	if (!*folder)
		return PASS;
	if (call->args[1] < (uint64_t)size)
		return -ERANGE;
	return copy_to_user(call, call->args[0], folder, size) ?: size;
}

long sys_getxattr(struct sys_call *call UNUSED, const struct target *target,
		  const uint64_t *rest UNUSED)
{
	return target->error ?: target->magic == SYSFS_MAGIC ? -ENODATA : -EOPNOTSUPP;
}

long sys_listxattr(struct sys_call *call UNUSED, const struct target *target,
		   const uint64_t *rest UNUSED)
{
	return target->error;
}

long sys_mkdir(struct sys_call *call UNUSED, const struct target *target,
	       const uint64_t *rest UNUSED)
{
	if (!target->has_folder)
		return target->error ?: -EEXIST;
	return tree_change_folder(target->machine->machine, target->path, TREE_MKDIR);
}

long sys_unlinkat(struct sys_call *call UNUSED, const struct target *target, const uint64_t *rest)
{
	if (!target->error && target->last_dots && (rest[0] & AT_REMOVEDIR))
		return target->last_dots == 1 ? -EINVAL : -ENOTEMPTY;
	if (!target->error && S_ISDIR(target->mode) && (rest[0] & AT_REMOVEDIR))
		return tree_change_folder(target->machine->machine, target->path, TREE_RMDIR);
	if (target->error || S_ISDIR(target->mode) == !!(rest[0] & AT_REMOVEDIR))
		return target->error ?: -EPERM;
	return S_ISDIR(target->mode) ? -EISDIR : -ENOTDIR;
}

long sys_unlink(struct sys_call *call, const struct target *target, const uint64_t *rest UNUSED)
{
	return sys_unlinkat(call, target, &(uint64_t){ 0 });
}

long sys_rmdir(struct sys_call *call, const struct target *target, const uint64_t *rest UNUSED)
{
	return sys_unlinkat(call, target, &(uint64_t){ AT_REMOVEDIR });
}

long sys_mknod(struct sys_call *call UNUSED, const struct target *target,
	       const uint64_t *rest UNUSED)
{
	return target->has_folder ? -EPERM : target->error ?: -EEXIST;
}

/* For link() too. The host can be lent only one path, and a program that hears EXDEV copies. */
static long use_two_paths(struct sys_call *call, enum path_form form)
{
	const uint8_t size = form == BY_PATH ? 1 : 2;
	const long from =
		path_apply(call, &(struct path_use){ form, sys_forbid, true, .first = 0 });
	const long to =
		path_apply(call, &(struct path_use){ form, sys_mknod, true, .first = size });

	if (from != PASS && to != PASS)
		return from;
	if (from != PASS || to != PASS ||
	    (call->host_args[size - 1] != call->args[size - 1] &&
	     call->host_args[2 * size - 1] != call->args[2 * size - 1]))
		return -EXDEV;
	return PASS;
}

long sys_rename(struct sys_call *call)
{
	return use_two_paths(call, BY_PATH);
}

long sys_renameat(struct sys_call *call)
{
	return use_two_paths(call, BY_FD_AND_PATH);
}

/* As on Linux it changes nothing: only O_TRUNC means something to these files. */
long sys_truncate(struct sys_call *call UNUSED, const struct target *target, const uint64_t *rest)
{
	struct fs_node node;

	return (int64_t)rest[0] < 0 ? -EINVAL : check_open(target, O_WRONLY, &node);
}

/* With no path it is about the descriptor. */
long sys_utimensat(struct sys_call *call UNUSED, const struct target *target, const uint64_t *rest)
{
	return check_at(target, rest[1] | AT_EMPTY_PATH, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH)
		       ?: -EPERM;
}

long sys_fchownat(struct sys_call *call UNUSED, const struct target *target, const uint64_t *rest)
{
	return check_at(target, rest[2], AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) ?: -EPERM;
}

long sys_deny(struct sys_call *call UNUSED, const struct target *target,
	      const uint64_t *rest UNUSED)
{
	return target->error ?: -EACCES;
}

long sys_forbid(struct sys_call *call UNUSED, const struct target *target,
		const uint64_t *rest UNUSED)
{
	return target->error ?: -EPERM;
}

/* Run as root, perf would mount the host's. Debugfs has tracefs inside it. */
static long refuse_tracefs(const struct sys_call *call, uint64_t address)
{
	char type[sizeof("tracefs")];

	if (copy_string_from_user(call, type, address, sizeof(type)) == sizeof(type) - 1 &&
	    (strcmp(type, "tracefs") == 0 || strcmp(type, "debugfs") == 0))
		return refuse(EPERM, "the machine's tracefs is mounted already");
	return PASS;
}

long sys_mount(struct sys_call *call)
{
	return refuse_tracefs(call, call->args[2]);
}

long sys_fsopen(struct sys_call *call)
{
	return refuse_tracefs(call, call->args[0]);
}
