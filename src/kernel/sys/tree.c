/*
 * The one list of every subsystem's files.
 */
#include "src/kernel/sys/tree.h"
#include "sim/frontend.h"
#include "sim/machine.h"
#include "src/kernel/events/access.h"
#include "src/kernel/events/files.h"
#include "src/kernel/hardware/watchdog.h"
#include "src/kernel/sched/files.h"
#include "src/kernel/sys/script.h"
#include "src/kernel/trace/files.h"
#include "src/kernel/trace/kallsyms.h"

#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOUNT_OPTIONS "rw,nosuid,nodev,noexec,relatime 0 0\n"

/* A tool that finds tracefs and debugfs among the host's mounts has no cause to mount them. */
static int print_mounts(const struct fs_node *node UNUSED, struct text *text)
{
	char *line = NULL;
	size_t size = 0;

	frontend_use_host(true);

	FILE *host = fopen("/proc/mounts", "re");

	frontend_use_host(false);
	while (host && getline(&line, &size, host) > 0)
		if (!strstr(line, " tracefs ") && !strstr(line, " debugfs "))
			text_printf(text, "%s", line);
	text_printf(text, "tracefs " TRACEFS_PATH " tracefs " MOUNT_OPTIONS);
	text_printf(text, "debugfs " DEBUGFS_PATH " debugfs " MOUNT_OPTIONS);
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

bool tree_may_have(const char *prefix)
{
	for (const struct fs_mount *const *list = tree; *list; list++)
		for (const struct fs_mount *mount = *list; mount->path; mount++)
			if (!strncmp(mount->path, prefix, strlen(prefix)))
				return true;
	return tree_mount_of(prefix) != NULL;
}

int tree_find(struct perfsim_machine *machine, const char *path, struct fs_node *node)
{
	const struct fs_mount *mount = tree_mount_of(path);

	return mount ? fs_find(machine, mount, path, node) : FS_HOSTS;
}

int tree_check_folder(struct perfsim_machine *machine, const char *path)
{
	struct fs_node node;
	const int result = tree_find(machine, path, &node);

	if (result == FS_HOSTS)
		return 0;
	return result ?: fs_is_folder(&node) ? 0 : -ENOTDIR;
}

int tree_change_folder(struct perfsim_machine *machine, const char *path, enum tree_change change)
{
	const char *slash = strrchr(path, '/');
	char above[PATH_MAX];
	struct fs_node folder;

	snprintf(above, sizeof(above), "%.*s", slash ? (int)(slash - path) : 0, path);
	if (!slash || tree_find(machine, above, &folder) || !folder.kind->mkdir)
		return refuse(EPERM, "no folder can be made or removed there");
	if (!access_is_administrator(machine))
		return refuse(EACCES, "making or removing a folder needs CAP_SYS_ADMIN");
	return (change == TREE_MKDIR ? folder.kind->mkdir : folder.kind->rmdir)(&folder, slash + 1);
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
