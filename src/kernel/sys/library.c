/*
 * The public calls that read and write a machine's files. Each is an open(), its use and a close().
 */
#include "sim/machine.h"
#include "src/kernel/events/access.h"
#include "src/kernel/sys/errors.h"
#include "src/kernel/sys/tree.h"

#include <fcntl.h>
#include <string.h>

/* Open the file at @path, and make the checks that its @use would. */
static int open_file(struct perfsim_machine *machine, const char *path, enum failing_call use,
		     struct fs_file *file)
{
	const struct fs_node *node = &file->node;
	int error = machine_call_begin(machine);

	if (error)
		return error;
	error = tree_find(machine, path, &file->node) ?: fs_is_folder(node) ? -ENOENT : 0;
	if (error == FS_HOSTS || error == -ENOENT || error == -ENOTDIR)
		error = refuse(ENOENT, "this machine has no file %s", path);
	error = error ?: inject_into(machine, FAILING_OPEN, path) ?:
		fs_may_open(node, file->flags, access_is_administrator(machine)) ?:
		inject_into(machine, use, path);
	machine_call_end(machine);
	return error ?: fs_open(file);
}

static ssize_t read_stream(struct fs_file *file, char *buffer, size_t size)
{
	size_t length = 0;
	ssize_t taken = 0;

	while (length + 1 < size && (taken = file->node.kind->stream->take(file, buffer + length,
									   size - 1 - length)) > 0)
		length += taken;
	if (size)
		buffer[length] = '\0';
	return length || taken == -EAGAIN ? (ssize_t)length : taken;
}

ssize_t perfsim_file_read(struct perfsim_machine *machine, const char *path, char *buffer,
			  size_t size)
{
	if (!path || (size && !buffer))
		return refuse(EINVAL, "reading a file needs a path and a buffer");

	struct text text = text_start(buffer, size);
	struct fs_file file = { .flags = O_RDONLY | O_NONBLOCK, .is_brief = true };
	ssize_t result = open_file(machine, path, FAILING_READ, &file);

	if (result)
		return result;
	if (file.node.kind->stream)
		result = read_stream(&file, buffer, size);
	else
		result = fs_read(&file.node, &text) ?: (ssize_t)text.length;
	fs_release(&file);
	return result;
}

static int put_all(const struct fs_node *node, const char *text)
{
	while (*text) {
		const ssize_t taken = node->kind->put(node, text, strlen(text));

		if (taken <= 0)
			return (int)taken;
		text += taken;
	}
	return 0;
}

static int write_file(struct perfsim_machine *machine, const char *path, int flags,
		      const char *text)
{
	struct fs_file file = { .flags = O_WRONLY | flags };

	if (!path || !text)
		return refuse(EINVAL, "writing a file needs a path and a text");
	if (strnlen(text, FS_MAX_WRITE + 1) > FS_MAX_WRITE)
		return refuse(E2BIG, "one write takes at most %d bytes", FS_MAX_WRITE);

	int error = open_file(machine, path, FAILING_WRITE, &file);

	if (error)
		return error;
	error = file.node.kind->put ? put_all(&file.node, text) : fs_write(&file.node, text, 0);
	fs_release(&file);
	return error;
}

int perfsim_file_write(struct perfsim_machine *machine, const char *path, const char *text)
{
	return write_file(machine, path, O_TRUNC, text);
}

int perfsim_file_append(struct perfsim_machine *machine, const char *path, const char *text)
{
	return write_file(machine, path, O_APPEND, text);
}

static int change_folder(struct perfsim_machine *machine, const char *path, enum tree_change change)
{
	int error = path ? machine_call_begin(machine) : refuse_null("the path");

	if (error)
		return error;
	error = tree_change_folder(machine, path, change);
	machine_call_end(machine);
	return error;
}

int perfsim_file_mkdir(struct perfsim_machine *machine, const char *path)
{
	return change_folder(machine, path, TREE_MKDIR);
}

int perfsim_file_rmdir(struct perfsim_machine *machine, const char *path)
{
	return change_folder(machine, path, TREE_RMDIR);
}
