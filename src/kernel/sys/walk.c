/*
 * Following a path, one name at a time. Linux: link_path_walk().
 *
 * The machine's folders have no links, but the host's can lead into them. So each name that is the
 * host's is looked at, and no other way of spelling a path reaches the file that the machine hides.
 */
#include "src/kernel/sys/walk.h"
#include "sim/frontend.h"
#include "src/kernel/sys/tree.h"
#include "src/kernel/trace/files.h"

#include <linux/magic.h>
#include <stdio.h>
#include <sys/statfs.h>

#define MAX_LINKS 40 /* in one path, as on Linux */

static bool is_hosts(const struct walk *walk)
{
	const struct fs_mount *mount = tree_mount_of(walk->path);
	struct fs_node node;

	return !mount || (mount->share != FS_HIDES_HOST &&
			  tree_find(walk->machine, walk->path, &node) == FS_HOSTS);
}

static void move_to(struct walk *walk, const char *path)
{
	walk->length = stpcpy(walk->path, path) - walk->path;
}

static void go_up(struct walk *walk)
{
	while (walk->length && walk->path[--walk->length] != '/')
		continue;
	walk->path[walk->length] = '\0';
}

/* What follows a process's folder in @path, or NULL if that is in none. *@tid is whose it is. */
static const char *inside_process(const struct sys_call *call, const char *path, pid_t *tid)
{
	int end = 0, task_end = 0;

	*tid = call->tid;
	if (strncmp(path, "/proc/", strlen("/proc/")) != 0)
		return NULL;
	sscanf(path, "/proc/self%n", &end);
	sscanf(path, "/proc/thread-self%n", &end);
	sscanf(path, "/proc/%d%n", tid, &end);
	if (end)
		sscanf(path + end, "/task/%d%n", tid, &task_end);
	return end ? path + end + task_end : NULL;
}

/* Returns whether the path was a link that the host knows nothing of, and has been followed. */
static bool follow_own_link(struct walk *walk, pid_t tid, const char *inside)
{
	const struct sys_call *call = walk->call;
	int fd = -1, end = 0;

	sscanf(inside, "/fd/%d%n", &fd, &end);
	if (end && !inside[end] && fd >= 0 && (walk->file = call->front->lookup(call, tid, fd))) {
		move_to(walk, walk->file->path);
		return true;
	}
	if (strcmp(inside, "/cwd") != 0 || (tid && tid != caller_tid(call)))
		return false;
	perfsim_private_lock();

	const bool is_ours = *call->process->folder;

	if (is_ours)
		move_to(walk, call->process->folder);
	perfsim_private_unlock();
	return is_ours;
}

/* Wherever else the host has mounted tracefs or debugfs, that is another name for the machine's. */
static void cross_mount(struct walk *walk, const char *path, const struct stat *status)
{
	const bool is_crossing = status->st_dev != walk->device;
	struct statfs system;

	walk->device = status->st_dev;
	/* Their files have no size, so no disk or server needs to be asked. */
	if (!is_crossing || status->st_size || statfs(path, &system))
		return;
	if (system.f_type == TRACEFS_MAGIC || system.f_type == DEBUGFS_MAGIC)
		move_to(walk, system.f_type == TRACEFS_MAGIC ? TRACEFS_PATH : DEBUGFS_PATH);
}

/* If the host's @path is a link, put its text before the rest. Returns that text's size, or 0. */
static ssize_t read_link(struct walk *walk, const char *path)
{
	const size_t room = walk->rest - walk->names;
	struct stat status;
	ssize_t size = 0;

	frontend_use_host(true);
	if (lstat(path, &status) == 0) {
		if (S_ISLNK(status.st_mode))
			size = readlink(path, walk->names, room);
		else
			cross_mount(walk, path, &status);
	}
	frontend_use_host(false);
	if (size <= 0 || (size_t)size == room)
		return 0;
	walk->rest = memmove(walk->rest - size, walk->names, size);
	return size;
}

/* If the last name so far is a link, replace it. Returns whether it was. */
static bool follow_link(struct walk *walk)
{
	char as_caller[128];
	const char *path = walk->path;
	pid_t tid;

	if (!is_hosts(walk))
		return false;

	const char *inside = inside_process(walk->call, path, &tid);

	if (inside && follow_own_link(walk, tid, inside))
		return walk->is_own_link = walk->is_beyond_host = true;
	/* The host would take /proc/self for us, so it is asked by the caller's id. */
	if (inside && (!*inside || (size_t)snprintf(as_caller, sizeof(as_caller), "/proc/%d%s",
						    tid ?: gettid(), inside) >= sizeof(as_caller)))
		return false;
	if (!read_link(walk, inside ? as_caller : path))
		return false;
	if (*walk->rest == '/')
		move_to(walk, "");
	else
		go_up(walk);
	return true;
}

/* Only a folder can have a name or a dot after it. */
static int leave_link(struct walk *walk)
{
	const bool is_folder = !walk->file || S_ISDIR(walk->file->mode);

	file_put(walk->file);
	walk->file = NULL;
	walk->is_own_link = false;
	return is_folder ? 0 : -ENOTDIR;
}

static int take_dots(struct walk *walk, size_t dots)
{
	const int error = tree_check_folder(walk->machine, walk->path);

	if (!error && dots == 2) {
		walk->is_beyond_host |= !!tree_mount_of(walk->path);
		go_up(walk);
	}
	return error;
}

long walk_start(struct walk *walk)
{
	for (;;) {
		const char *name = walk->rest + strspn(walk->rest, "/");
		const size_t size = strcspn(name, "/");
		int error = *walk->rest ? leave_link(walk) : 0;

		walk->needs_folder = name != walk->rest && !size;
		walk->rest += name + size - walk->rest;
		if (error || !size)
			return error;
		walk->last_dots = size <= 2 && strspn(name, ".") == size ? size : 0;
		if (walk->last_dots) {
			error = take_dots(walk, size);
		} else if (walk->length + 1 + size < sizeof(walk->path)) {
			walk->path[walk->length++] = '/';
			*(char *)mempcpy(walk->path + walk->length, name, size) = '\0';
			walk->length += size;
			if (*walk->rest && follow_link(walk) && ++walk->links > MAX_LINKS)
				error = -ELOOP;
		} else {
			return PASS;
		}
		if (error)
			return error;
	}
}

long walk_follow(struct walk *walk, bool *was_link)
{
	long error = 0;

	walk->links = 0;
	while (!error && !walk->is_own_link && follow_link(walk)) {
		*was_link = true;
		error = ++walk->links > MAX_LINKS ? -ELOOP : walk_start(walk);
	}
	return error;
}
