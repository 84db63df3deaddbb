/*
 * Which file a call names. Linux: fs/namei.c.
 *
 * A path is resolved by its text, so a symbolic link of the host's leads only to the host's files.
 */
#include "src/kernel/sys/path.h"
#include "src/kernel/sys/tree.h"

#include <stdio.h>

static bool is_dots(const char *name, size_t length, size_t dots)
{
	return length == dots && strspn(name, ".") == dots;
}

static int check_folder(struct perfsim_machine *machine, const char *path)
{
	struct fs_node node;
	const int result = tree_find(machine, path, &node);

	if (result == FS_HOSTS)
		return 0;
	return result ?: fs_is_folder(&node) ? 0 : -ENOTDIR;
}

/*
 * Take the dots and spare slashes out of the absolute @path, in place. What comes before a dot or
 * a last slash must be a folder. @leaves is set if ".." is used inside one of the machine's.
 */
static int make_plain(struct perfsim_machine *machine, char *path, bool *leaves)
{
	size_t length = 0;

	for (const char *name = path; *name;) {
		name += strspn(name, "/");

		const size_t size = strcspn(name, "/");

		if (size && !is_dots(name, size, 1) && !is_dots(name, size, 2)) {
			path[length++] = '/';
			memmove(path + length, name, size);
			length += size;
		} else {
			path[length] = '\0';

			const int error = check_folder(machine, path);

			if (error)
				return error;
			*leaves |= size == 2 && tree_mount_of(path);
			while (size == 2 && length && path[--length] != '/')
				continue;
		}
		name += size;
	}
	stpcpy(path + length, length ? "" : "/");
	return 0;
}

/* The file of ours that a path such as /proc/self/fd/3 is a link to, or NULL. */
static struct sys_file *follow_link(const struct sys_call *call, const char *path)
{
	static const char *const own[] = { "/proc/self/fd/%d%n", "/proc/thread-self/fd/%d%n",
					   "/dev/fd/%d%n" };
	int fd = -1, end = 0;
	pid_t tid = call->tid;

	for (size_t i = 0; !end && i < ARRAY_SIZE(own); i++)
		sscanf(path, own[i], &fd, &end);
	if (!end)
		sscanf(path, "/proc/%d/fd/%d%n", &tid, &fd, &end);
	return end && !path[end] && fd >= 0 ? call->front->lookup(call, tid, fd) : NULL;
}

static void describe_file(struct target *target, const struct sys_file *file)
{
	target->path = file->path;
	target->mode = file->mode;
	target->magic = file->magic;
}

/* Returns false if @path is the host's. */
static bool describe_node(struct target *target, char *path)
{
	struct perfsim_machine *machine = target->machine->machine;
	const struct fs_node *node = &target->node;
	char *last_slash = strrchr(path, '/');
	const int result = tree_find(machine, path, &target->node);

	if (result == FS_HOSTS)
		return false;
	target->error = result;
	target->path = path;
	target->magic = tree_mount_of(path)->magic;
	target->mode = fs_mode(node);
	if (result == -ENOENT) {
		*last_slash = '\0';
		target->has_folder = !check_folder(machine, path);
		*last_slash = '/';
	}
	return true;
}

/* Put the folder that a relative path starts from in front of it. Returns false if it has none. */
static bool make_absolute(const struct sys_call *call, int fd, const struct sys_file *start,
			  char path[PATH_MAX], bool *leaves)
{
	const size_t size = strlen(path) + 1, room = PATH_MAX - size;
	size_t length;

	memmove(path + room, path, size);
	perfsim_private_lock();
	length = snprintf(path, room, "%s",
			  start		   ? start->path
			  : fd == AT_FDCWD ? call->process->folder
					   : "");
	perfsim_private_unlock();
	*leaves = length != 0;
	if (!length && room)
		length = caller_link(call, fd, path, room);
	if (length >= room - min_u64(room, 1) || *path != '/')
		return false;
	path[length] = '/';
	memmove(path + length + 1, path + room, size);
	return true;
}

/* The host does not know the machine's folders, so a path that leaves one is spelled out. */
static long spell_out(struct sys_call *call, int index, const char *path)
{
	call->host_args[index] = call->front->lend(call, path, strlen(path) + 1);
	return call->host_args[index] ? PASS : -ENAMETOOLONG;
}

/* Apart from path_apply(), so that a process with no machine does not need the stack for it. */
NOINLINE static long apply_to_path(struct sys_call *call, int index, int fd,
				   const struct sys_file *start, struct target *target,
				   path_rule *rule)
{
	const uint64_t address = call->args[index], *rest = call->args + index + 1;
	char path[PATH_MAX];
	bool leaves = false;

	*path = '\0';
	if (address && (size_t)copy_string_from_user(call, path, address, PATH_MAX) >= PATH_MAX)
		return PASS;
	if (*path != '/' && start && (!*path || !S_ISDIR(start->mode))) {
		describe_file(target, start);
		target->is_empty = !*path;
		target->error = *path ? -ENOTDIR : address ? -ENOENT : -EFAULT;
		return rule(call, target, rest);
	}
	if (!*path || (*path != '/' && !make_absolute(call, fd, start, path, &leaves)))
		return leaves ? -ENAMETOOLONG : PASS;
	target->error = make_plain(target->machine->machine, path, &leaves);

	struct sys_file *linked = target->error ? NULL : follow_link(call, path);
	long result = PASS;

	if (linked) {
		describe_file(target, linked);
		target->is_link = true;
	}
	if (linked || target->error || describe_node(target, path))
		result = rule(call, target, rest);
	else if (leaves)
		result = spell_out(call, index, path);
	file_put(linked);
	return result;
}

long path_apply(struct sys_call *call, enum path_form form, path_rule *rule)
{
	const int fd = form == BY_PATH ? AT_FDCWD : (int)call->args[0];
	struct sys_file *start = file_get(call, fd);
	struct target target = { 0 };
	long result = PASS;

	if (form == BY_FD && start) {
		describe_file(&target, start);
		result = rule(call, &target, call->args + 1);
	} else if (form != BY_FD && (target.machine = call->front->pin(start))) {
		result = apply_to_path(call, form == BY_FD_AND_PATH, fd, start, &target, rule);
		call->front->unpin(target.machine);
	}
	file_put(start);
	return result;
}
