/*
 * The calls that name a file, for those files that are the machine's. Linux: fs/namei.c.
 *
 * The files are read-only. A path is resolved by its text, so a symbolic link leads to the host's.
 */
#include "src/cli/run/tree.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* Which arguments name the file. Those that follow them are what the answer gets as @rest. */
enum form {
	BY_PATH,
	BY_FD,
	BY_FD_AND_PATH,
};

typedef long answer_fn(struct tracee *tracee, const struct node *node, const uint64_t *rest);

static long answer_open(struct tracee *tracee, const struct node *node, const uint64_t *rest)
{
	const uint64_t flags = rest[0];
	int own;

	if ((flags & O_CREAT) && (flags & O_EXCL))
		return -EEXIST;
	if ((flags & O_DIRECTORY) && node->text)
		return -ENOTDIR;
	if (!(flags & O_PATH) && ((flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC)))
		return node->text ? -EACCES : -EISDIR;

	const long fd = call_inject_memfd(
		tracee, "perfsim", MFD_ALLOW_SEALING | (flags & O_CLOEXEC ? MFD_CLOEXEC : 0), &own);

	if (fd < 0)
		return fd;

	const int error = tree_fill(own, node);

	close(own);
	if (error)
		INJECT(tracee, close, fd);
	return error ?: fd;
}

/* The flags are the first member of struct open_how. */
static long answer_openat2(struct tracee *tracee, const struct node *node, const uint64_t *rest)
{
	uint64_t flags;

	return tracee_read(tracee, rest[0], &flags, sizeof(flags))
		       ?: answer_open(tracee, node, &flags);
}

static long answer_stat(struct tracee *tracee, const struct node *node, const uint64_t *rest)
{
	const struct stat status = tree_stat(node);

	return tracee_write(tracee, rest[0], &status, sizeof(status));
}

static long answer_statx(struct tracee *tracee, const struct node *node, const uint64_t *rest)
{
	const struct stat status = tree_stat(node);
	const struct statx extended = { .stx_mask = STATX_BASIC_STATS,
					.stx_blksize = status.st_blksize,
					.stx_nlink = status.st_nlink,
					.stx_mode = status.st_mode,
					.stx_ino = status.st_ino,
					.stx_size = status.st_size,
					.stx_dev_minor = minor(status.st_dev) };

	return tracee_write(tracee, rest[2], &extended, sizeof(extended));
}

static long answer_statfs(struct tracee *tracee, const struct node *node, const uint64_t *rest)
{
	const struct statfs status = { .f_type = tree_magic(node),
				       .f_bsize = PAGE_SIZE,
				       .f_frsize = PAGE_SIZE,
				       .f_namelen = NAME_MAX,
				       .f_flags = ST_RDONLY };

	return tracee_write(tracee, rest[0], &status, sizeof(status));
}

static long answer_access(struct tracee *tracee UNUSED, const struct node *node,
			  const uint64_t *rest)
{
	return rest[0] & (node->text ? W_OK | X_OK : W_OK) ? -EACCES : 0;
}

static long answer_chdir(struct tracee *tracee, const struct node *node,
			 const uint64_t *rest UNUSED)
{
	if (node->text)
		return -ENOTDIR;
	tracee->process->folder = node;
	return 0;
}

static const struct path_call {
	int number;
	enum form form;
	answer_fn *answer;
	int error; /* the answer, where there is no function */
} path_calls[] = {
	{ SYS_open, BY_PATH, answer_open, 0 },
	{ SYS_openat, BY_FD_AND_PATH, answer_open, 0 },
	{ SYS_openat2, BY_FD_AND_PATH, answer_openat2, 0 },
	{ SYS_stat, BY_PATH, answer_stat, 0 },
	{ SYS_lstat, BY_PATH, answer_stat, 0 },
	{ SYS_fstat, BY_FD, answer_stat, 0 },
	{ SYS_newfstatat, BY_FD_AND_PATH, answer_stat, 0 },
	{ SYS_statx, BY_FD_AND_PATH, answer_statx, 0 },
	{ SYS_statfs, BY_PATH, answer_statfs, 0 },
	{ SYS_fstatfs, BY_FD, answer_statfs, 0 },
	{ SYS_access, BY_PATH, answer_access, 0 },
	{ SYS_faccessat, BY_FD_AND_PATH, answer_access, 0 },
	{ SYS_faccessat2, BY_FD_AND_PATH, answer_access, 0 },
	{ SYS_chdir, BY_PATH, answer_chdir, 0 },
	{ SYS_fchdir, BY_FD, answer_chdir, 0 },
	{ SYS_readlink, BY_PATH, NULL, EINVAL },
	{ SYS_readlinkat, BY_FD_AND_PATH, NULL, EINVAL },
	{ SYS_getxattr, BY_PATH, NULL, EOPNOTSUPP },
	{ SYS_lgetxattr, BY_PATH, NULL, EOPNOTSUPP },
	{ SYS_listxattr, BY_PATH, NULL, EOPNOTSUPP },
	{ SYS_llistxattr, BY_PATH, NULL, EOPNOTSUPP },
	{ SYS_execve, BY_PATH, NULL, EACCES },
	{ SYS_creat, BY_PATH, NULL, EACCES },
	{ SYS_truncate, BY_PATH, NULL, EACCES },
	{ SYS_mkdir, BY_PATH, NULL, EEXIST },
	{ SYS_mkdirat, BY_FD_AND_PATH, NULL, EEXIST },
	{ SYS_rmdir, BY_PATH, NULL, EPERM },
	{ SYS_unlink, BY_PATH, NULL, EPERM },
	{ SYS_unlinkat, BY_FD_AND_PATH, NULL, EPERM },
	{ SYS_umount2, BY_PATH, NULL, EPERM },
};

/* The host does not know a folder of ours, so a path that leaves one must be spelled out. */
static int spell_out(struct tracee *tracee, int index, const char *path)
{
	const uint64_t address = tracee_lend(tracee, path, strlen(path) + 1);

	if (!address)
		return -ENAMETOOLONG;
	call_set_argument(tracee, index, address);
	return 0;
}

/* Returns 0, with @node NULL if the host is to make the call; or the call's error. */
static int resolve(struct tracee *tracee, enum form form, const struct node **node)
{
	const int index = form == BY_FD_AND_PATH;
	const int fd = form == BY_PATH ? AT_FDCWD : (int)tracee->call.args[0];
	const uint64_t address = form == BY_FD ? 0 : tracee->call.args[index];
	char given[PATH_MAX], path[PATH_MAX];
	const struct node *start = NULL;

	*given = *path = '\0';
	*node = NULL;
	if (address && (size_t)tracee_read_string(tracee, address, given, PATH_MAX) >= PATH_MAX)
		return 0;
	if (*given != '/')
		start = fd == AT_FDCWD ? tracee->process->folder : tree_node_of_fd(tracee, fd);
	if (!*given) {
		*node = fd == AT_FDCWD ? NULL : start;
		return 0;
	}
	if (start && start->text)
		return -ENOTDIR;
	if (start)
		snprintf(path, sizeof(path), "%s", start->path);
	else if (*given != '/' && !tracee_path_of_fd(tracee, fd, path, sizeof(path)))
		return 0;
	if (tree_join(path, given))
		return start ? -ENAMETOOLONG : 0;

	const int error = tree_find(path, node);

	if (*node && (*node)->text && given[strlen(given) - 1] == '/')
		return -ENOTDIR;
	return error || *node || !start ? error : spell_out(tracee, index, path);
}

static void enter_path_call(struct tracee *tracee)
{
	const struct path_call *row = path_calls;
	const struct node *node;

	while (row->number != tracee->call.number)
		row++;

	const int error = resolve(tracee, row->form, &node);
	const uint64_t *rest = tracee->call.args + (row->form == BY_FD_AND_PATH ? 2 : 1);

	if (error)
		call_answer(tracee, error);
	else if (node)
		call_answer(tracee, row->answer ? row->answer(tracee, node, rest) : -row->error);
}

static void leave_chdir(struct tracee *tracee)
{
	if (!tracee->call.answered && tracee->call.result == 0)
		tracee->process->folder = NULL;
}

static void enter_getcwd(struct tracee *tracee)
{
	const struct node *folder = tracee->process->folder;
	const uint64_t *args = tracee->call.args;

	if (!folder)
		return;

	const long size = (long)strlen(folder->path) + 1;

	if (args[1] < (uint64_t)size)
		call_answer(tracee, -ERANGE);
	else
		call_answer(tracee, tracee_write(tracee, args[0], folder->path, size) ?: size);
}

static void enter_read(struct tracee *tracee)
{
	const struct node *node = tree_node_of_fd(tracee, (int)tracee->call.args[0]);

	if (node && !node->text)
		call_answer(tracee, -EISDIR);
}

static void enter_getdents(struct tracee *tracee)
{
	const struct node *node = tree_node_of_fd(tracee, (int)tracee->call.args[0]);
	const uint32_t size = (uint32_t)tracee->call.args[2];

	if (!node || node->text)
		return;
	if (size < ENTRY_SIZE) {
		call_answer(tracee, -EINVAL);
		return;
	}
	call_set_number(tracee, SYS_read);
	call_set_argument(tracee, 2, size - size % ENTRY_SIZE);
}

/* Run as root, perf would mount the host's. Debugfs has tracefs inside it. */
static void refuse_tracefs(struct tracee *tracee, uint64_t type_address)
{
	char type[sizeof("tracefs")];

	if (tracee_read_string(tracee, type_address, type, sizeof(type)) == sizeof(type) - 1 &&
	    (strcmp(type, "tracefs") == 0 || strcmp(type, "debugfs") == 0))
		call_answer(tracee, -EPERM);
}

static void enter_mount(struct tracee *tracee)
{
	refuse_tracefs(tracee, tracee->call.args[2]);
}

static void enter_fsopen(struct tracee *tracee)
{
	refuse_tracefs(tracee, tracee->call.args[0]);
}

static const struct hook other_hooks[] = {
	{ SYS_read, enter_read, NULL },		  { SYS_chdir, NULL, leave_chdir },
	{ SYS_fchdir, NULL, leave_chdir },	  { SYS_getcwd, enter_getcwd, NULL },
	{ SYS_getdents64, enter_getdents, NULL }, { SYS_mount, enter_mount, NULL },
	{ SYS_fsopen, enter_fsopen, NULL },	  { 0 },
};

void paths_add_hooks(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(path_calls); i++)
		calls_add_hooks(
			(struct hook[]){ { path_calls[i].number, enter_path_call, NULL }, { 0 } });
	calls_add_hooks(other_hooks);
}
