/*
 * The one list of every subsystem's files.
 */
#ifndef KERNEL_SYS_TREE_H
#define KERNEL_SYS_TREE_H

#include "src/kernel/fs/mount.h"

/* The mount that has the plain absolute @path, or NULL if it is the host's. It takes no lock. */
const struct fs_mount *tree_mount_of(const char *path);

/* Whether the path of one of a machine's files can start with @prefix. */
bool tree_may_have(const char *prefix);

/* As fs_find(), for any such path. */
int tree_find(struct perfsim_machine *machine, const char *path, struct fs_node *node);

/* Returns 0 if such a path is a folder or is the host's, and otherwise -ENOENT or -ENOTDIR. */
int tree_check_folder(struct perfsim_machine *machine, const char *path);

enum tree_change {
	TREE_MKDIR,
	TREE_RMDIR,
};

/* Make or remove the folder at such a path. Returns 0, -EPERM, or the errno of the one above it. */
int tree_change_folder(struct perfsim_machine *machine, const char *path, enum tree_change change);

#endif
