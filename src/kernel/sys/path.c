/*
 * Which file a call names. Linux: fs/namei.c.
 */
#include "src/kernel/sys/path.h"
#include "src/kernel/sys/tree.h"
#include "src/kernel/sys/walk.h"

#include <stdio.h>

static void describe_file(struct target *target, const struct sys_file *file)
{
	target->path = file->path;
	target->mode = file->mode;
	target->magic = file->magic;
}

/* Returns false if the walk has ended at a file of the host's. */
static bool describe_node(struct target *target, struct walk *walk)
{
	const struct fs_node *node = &target->node;
	char *path = walk->path, *last_slash = strrchr(path, '/');
	const int result = tree_find(walk->machine, path, &target->node);

	if (result == FS_HOSTS)
		return false;
	target->error = result ?: walk->needs_folder && !fs_is_folder(node) ? -ENOTDIR : 0;
	target->needs_folder = walk->needs_folder;
	target->last_dots = walk->last_dots;
	target->path = path;
	target->magic = tree_mount_of(path)->magic;
	target->mode = fs_mode(node);
	if (result == -ENOENT) {
		*last_slash = '\0';
		target->has_folder = !tree_check_folder(walk->machine, path);
		*last_slash = '/';
	}
	return true;
}

/* Put the folder that a relative path starts from in front of it. Returns false if it has none. */
static bool make_absolute(struct walk *walk, int fd, const struct sys_file *start)
{
	const size_t room = walk->rest - walk->names;
	size_t length;

	perfsim_private_lock();
	length = snprintf(walk->names, room, "%s",
			  start		   ? start->path
			  : fd == AT_FDCWD ? walk->call->process->folder
					   : "");
	perfsim_private_unlock();
	walk->is_beyond_host = length != 0;
	if (!length && room)
		length = caller_link(walk->call, fd, walk->names, room);
	if (length >= room - min_u64(room, 1) || *walk->names != '/')
		return false;
	*--walk->rest = '/';
	walk->rest = memmove(walk->rest - length, walk->names, length);
	return true;
}

/* The host does not know the machine's folders, so a path that leaves one is spelled out. */
static long spell_out(struct sys_call *call, int index, const char *path)
{
	call->host_args[index] = call->front->lend(call, path, strlen(path) + 1);
	return call->host_args[index] ? PASS : -ENAMETOOLONG;
}

/* What the host must still see of how the path ended: rmdir() removes "a/", but not "a/.". */
static const char *ending_of(const struct walk *walk)
{
	if (walk->last_dots)
		return "/.";
	return walk->needs_folder || !*walk->path ? "/" : "";
}

static long walk_and_apply(struct sys_call *call, const struct path_use *use, int index,
			   struct walk *walk, struct target *target)
{
	char spelled[SYS_MAX_LENT];
	long error = walk_start(walk), result = PASS;
	const bool must_spell = walk->is_beyond_host;
	const bool fits = snprintf(spelled, sizeof(spelled), "%s%s", walk->path, ending_of(walk)) <
			  (int)sizeof(spelled);

	if (!error && !use->stops_at_link)
		error = walk_follow(walk, &target->is_link);
	if (error == PASS || (error == -ELOOP && !must_spell))
		return must_spell ? -ENAMETOOLONG : PASS;
	target->error = (int)error;
	target->is_own_link = walk->is_own_link && walk->links == 1;
	if (walk->file)
		describe_file(target, walk->file);
	if (error || walk->file || describe_node(target, walk))
		result = use->rule(call, target, call->args + index + 1);
	if (result != PASS || !must_spell)
		return result;
	return fits ? spell_out(call, index, spelled) : -ENAMETOOLONG;
}

/* Apart from path_apply(), so that a process with no machine does not need the stack for it. */
NOINLINE static long apply_to_path(struct sys_call *call, const struct path_use *use, int fd,
				   const struct sys_file *start, struct target *target)
{
	const int index = use->first + (use->form == BY_FD_AND_PATH);
	const uint64_t address = call->args[index];
	struct walk walk = { .call = call, .machine = target->machine->machine };
	const size_t length =
		address ? copy_string_from_user(call, walk.names, address, PATH_MAX) : 0;

	if (length >= PATH_MAX)
		return PASS;
	walk.rest = memmove(walk.names + PATH_MAX - 1 - length, walk.names, length + 1);
	if (*walk.rest != '/' && start && (!length || !S_ISDIR(start->mode))) {
		describe_file(target, start);
		target->is_empty = !length;
		target->error = length ? -ENOTDIR : address ? -ENOENT : -EFAULT;
		return use->rule(call, target, call->args + index + 1);
	}
	if (!length || (*walk.rest != '/' && !make_absolute(&walk, fd, start)))
		return walk.is_beyond_host ? -ENAMETOOLONG : PASS;

	const long result = walk_and_apply(call, use, index, &walk, target);

	file_put(walk.file);
	return result;
}

long path_apply(struct sys_call *call, const struct path_use *use)
{
	const int fd = use->form == BY_PATH ? AT_FDCWD : (int)call->args[use->first];
	struct sys_file *start = file_get(call, fd);
	struct target target = { 0 };
	long result = PASS;

	if (use->form == BY_FD && start) {
		describe_file(&target, start);
		result = use->rule(call, &target, call->args + 1);
	} else if (use->form != BY_FD && (target.machine = call->front->pin(start))) {
		result = apply_to_path(call, use, fd, start, &target);
		call->front->unpin(target.machine);
	}
	file_put(start);
	return result;
}
