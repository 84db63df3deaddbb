/*
 * What can be done to any node. Linux: fs/namei.c, fs/readdir.c and fs/read_write.c.
 */
#include "src/kernel/fs/node.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool become_fixed_child(struct fs_node *node, const struct fs_kind *row)
{
	node->kind = row;
	return !row->exists || row->exists(node);
}

static int list_fixed(const struct fs_node *folder, fs_child_fn *visit, void *data)
{
	struct fs_node child = *folder;
	int result = 0;

	for (const struct fs_kind *row = folder->kind->children; !result && row && row->name; row++)
		if (!row->is_unlisted && become_fixed_child(&child, row))
			result = visit(row->name, &child, data);
	return result;
}

int fs_readdir(const struct fs_node *folder, fs_child_fn *visit, void *data)
{
	const struct fs_kind *kind = folder->kind;

	if (kind->lists_children_last)
		return kind->readdir(folder, visit, data) ?: list_fixed(folder, visit, data);
	return list_fixed(folder, visit, data)
		       ?: kind->readdir ? kind->readdir(folder, visit, data)
					: 0;
}

struct search {
	const char *name;
	struct fs_node *found;
};

static int keep_if_named(const char *name, const struct fs_node *child, void *data)
{
	const struct search *search = data;

	if (strcmp(name, search->name) != 0)
		return 0;
	*search->found = *child;
	return 1;
}

/* A name that comes and goes hides a fixed one, as a tracepoint system "ftrace" would. */
static int become_child(struct fs_node *node, const char *name)
{
	const struct fs_node folder = *node;
	const struct fs_kind *kind = folder.kind;
	int result = -ENOENT;

	if (kind->lookup)
		result = kind->lookup(node, name);
	else if (kind->readdir)
		result = kind->readdir(&folder, keep_if_named, &(struct search){ name, node })
				 ?: -ENOENT;
	for (const struct fs_kind *row = kind->children; result == -ENOENT && row && row->name;
	     row++)
		if (strcmp(row->name, name) == 0 && become_fixed_child(node, row))
			result = 0;
	return result > 0 ? 0 : result;
}

int fs_lookup(struct fs_node *node, const char *path)
{
	for (;;) {
		const size_t length = strcspn(path, "/");
		char name[NAME_MAX + 1];

		if (!fs_is_folder(node))
			return -ENOTDIR;
		if (length > NAME_MAX)
			return -ENOENT;
		*(char *)mempcpy(name, path, length) = '\0';

		const int error = become_child(node, name);

		if (error || !path[length])
			return error;
		path += length + 1;
	}
}

mode_t fs_mode(const struct fs_node *node)
{
	const struct fs_kind *kind = node->kind;

	if (fs_is_folder(node))
		return S_IFDIR | (kind->mkdir ? 0755 : 0555);
	if (!fs_is_readable(node) && kind->is_private)
		return S_IFREG | 0220;
	return S_IFREG |
	       (!fs_is_readable(node) ? 0
		: kind->is_private    ? 0440
				      : 0444) |
	       (!fs_is_writable(node) ? 0
		: kind->is_for_anyone ? 0222
				      : 0200);
}

/* A file that can only be written may act when it is closed, even by one who came to read it. */
static bool needs_privilege(const struct fs_node *node, int flags)
{
	const bool reads = (flags & O_ACCMODE) != O_WRONLY;

	return !(flags & O_PATH) && (node->kind->is_private || (reads && !fs_is_readable(node)));
}

int fs_may_open(const struct fs_node *node, int flags, bool is_privileged)
{
	const bool writes = (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC);

	if ((flags & O_CREAT) && (flags & O_EXCL))
		return -EEXIST;
	if (fs_is_folder(node))
		return writes || (flags & O_CREAT) ? -EISDIR : 0;
	if (flags & O_DIRECTORY)
		return -ENOTDIR;
	if (needs_privilege(node, flags) && !is_privileged)
		return refuse(EACCES, "this file needs CAP_SYS_ADMIN");
	if (is_privileged && (node->kind->is_private || node->kind->refuses_late))
		return 0;
	if (writes && !(fs_is_writable(node) && (is_privileged || node->kind->is_for_anyone)))
		return refuse(EACCES, "this file can only be read%s",
			      fs_is_writable(node) ? " without CAP_SYS_ADMIN" : "");
	return 0;
}

static bool is_really_opened(const struct fs_file *file)
{
	return !(file->flags & O_PATH);
}

int fs_open(struct fs_file *file)
{
	return file->node.kind->open && is_really_opened(file) ? file->node.kind->open(file) : 0;
}

void fs_release(struct fs_file *file)
{
	if (file->node.kind->release && is_really_opened(file))
		file->node.kind->release(file);
}

bool fs_is_opened_afresh(const struct fs_file *file)
{
	return (file->flags & O_ACCMODE) != O_RDONLY && (file->flags & O_TRUNC);
}

int fs_read(const struct fs_node *file, struct text *text)
{
	if (!fs_has_text(file))
		return fs_is_folder(file) ? -EISDIR : refuse(EINVAL, "this file cannot be read");
	if (file->kind->read)
		return file->kind->read(file, text);
	text_printf(text, "%s", file->kind->text);
	return 0;
}

int fs_write(const struct fs_node *file, const char *text, uint64_t position)
{
	return file->kind->write ? file->kind->write(file, text, position)
				 : refuse(EINVAL, "this file can only be read");
}

/* A text is made when it is read, so only a stream has anything to wait for. */
int fs_poll(struct fs_file *file)
{
	const struct fs_stream *stream = file->node.kind->stream;

	if (stream && is_really_opened(file))
		return stream->is_ready(file, FS_WAIT_TO_POLL) ? POLLIN | POLLRDNORM : 0;
	return POLLIN | POLLRDNORM | POLLOUT | POLLWRNORM;
}

int fs_list_numbered(const struct fs_node *folder, const struct fs_kind *kind, const char *prefix,
		     int count, fs_child_fn *visit, void *data)
{
	struct fs_node child = *folder;
	char name[NAME_MAX + 1];
	int result = 0;

	child.kind = kind;
	for (child.number = 0; !result && child.number < count; child.number++) {
		snprintf(name, sizeof(name), "%s%ld", prefix, child.number);
		result = visit(name, &child, data);
	}
	return result;
}

int fs_parse_int(const struct fs_node *file, const char *text, int *value)
{
	char *end;
	const long number = strtol(text, &end, 0);

	*value = (int)number;
	if (end == text || (*end && !isspace((unsigned char)*end)) || strchr(text, '+') ||
	    number != *value)
		return refuse(EINVAL, "%s takes a number", file->kind->name);
	return 0;
}

int fs_print_number(struct text *text, long number)
{
	text_printf(text, "%ld\n", number);
	return 0;
}

int fs_print_cpus(struct text *text, const struct fs_node *node,
		  bool (*test)(const struct fs_node *node, int cpu))
{
	const int count = perfsim_machine_cpus(node->machine);
	const char *comma = "";

	for (int cpu = 0; cpu < count; cpu++) {
		const int first = cpu;

		if (!test(node, cpu))
			continue;
		while (cpu + 1 < count && test(node, cpu + 1))
			cpu++;
		text_printf(text, "%s%d", comma, first);
		if (cpu > first)
			text_printf(text, "-%d", cpu);
		comma = ",";
	}
	text_printf(text, "\n");
	return 0;
}
