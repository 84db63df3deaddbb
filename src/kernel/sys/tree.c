/*
 * The one list of every subsystem's files, and the public calls that read them.
 */
#include "src/kernel/sys/tree.h"
#include "sim/frontend.h"
#include "sim/machine.h"
#include "src/kernel/events/files.h"
#include "src/kernel/hardware/watchdog.h"
#include "src/kernel/sched/files.h"
#include "src/kernel/sys/errors.h"
#include "src/kernel/sys/script.h"
#include "src/kernel/trace/files.h"
#include "src/kernel/trace/kallsyms.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A tool that finds tracefs among the host's mounts has no cause to mount it. */
static int print_mounts(const struct fs_node *node UNUSED, struct text *text)
{
	char *line = NULL;
	size_t size = 0;

	frontend_use_host(true);

	FILE *host = fopen("/proc/mounts", "re");

	frontend_use_host(false);
	while (host && getline(&line, &size, host) > 0)
		if (!strstr(line, " tracefs "))
			text_printf(text, "%s", line);
	text_printf(text, "tracefs " TRACEFS_PATH " tracefs ro,nosuid,nodev,noexec,relatime 0 0\n");
	free(line);
	if (host)
		fclose(host);
	return 0;
}

static const struct fs_kind mounts_file = { .read = print_mounts };

static const struct fs_mount proc_mounts[] = {
	{ "/proc/mounts", PROC_SUPER_MAGIC, &mounts_file, .is_unlisted = true },
	{ "/proc/self/mounts", PROC_SUPER_MAGIC, &mounts_file, .is_unlisted = true },
	{ 0 },
};

static const struct fs_mount *const tree[] = { events_mounts,	watchdog_mounts,
					       script_mounts,	sched_mounts,
					       trace_mounts,	proc_mounts,
					       kallsyms_mounts, NULL };

const struct fs_mount *tree_mount_of(const char *path)
{
	return fs_mount_of(tree, path);
}

int tree_find(struct perfsim_machine *machine, const char *path, struct fs_node *node)
{
	const struct fs_mount *mount = tree_mount_of(path);

	return mount ? fs_find(machine, mount, path, node) : FS_HOSTS;
}

int perfsim_file_walk(struct perfsim_machine *machine, const char *prefix, perfsim_file_fn *visit,
		      void *data)
{
	const int error =
		visit ? machine_call_begin(machine) : refuse(EINVAL, "a walk needs a function");

	if (error)
		return error;
	machine_call_end(machine);
	return fs_walk(machine, tree, prefix ?: "", visit, data);
}

/* Find the file at @path, and make the checks that an open() and then its @use would. */
static int open_for_library(struct perfsim_machine *machine, const char *path,
			    enum failing_call use, struct fs_node *node)
{
	int error = machine_call_begin(machine);

	if (error)
		return error;
	error = tree_find(machine, path, node) ?: fs_is_folder(node) ? -ENOENT : 0;
	if (error == FS_HOSTS || error == -ENOENT || error == -ENOTDIR)
		error = refuse(ENOENT, "this machine has no file %s", path);
	error = error ?: inject_into(machine, FAILING_OPEN, path) ?:
		fs_open(node, use == FAILING_WRITE ? O_WRONLY : O_RDONLY, access_is_administrator(machine)) ?:
		inject_into(machine, use, path);
	machine_call_end(machine);
	return error;
}

ssize_t perfsim_file_read(struct perfsim_machine *machine, const char *path, char *buffer,
			  size_t size)
{
	if (!path || (size && !buffer))
		return refuse(EINVAL, "reading a file needs a path and a buffer");

	struct text text = text_start(buffer, size);
	struct fs_node node;

	return open_for_library(machine, path, FAILING_READ, &node) ?: fs_read(&node, &text) ?: (ssize_t)text.length;
}

int perfsim_file_write(struct perfsim_machine *machine, const char *path, const char *text)
{
	struct fs_node node;

	if (!path || !text)
		return refuse(EINVAL, "writing a file needs a path and a text");
	if (strnlen(text, FS_MAX_WRITE + 1) > FS_MAX_WRITE)
		return refuse(E2BIG, "one write takes at most %d bytes", FS_MAX_WRITE);
	return open_for_library(machine, path, FAILING_WRITE, &node) ?: fs_write(&node, text, 0);
}
