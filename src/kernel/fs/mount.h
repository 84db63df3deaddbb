/*
 * Where a subsystem's nodes appear among the host's files. Linux: struct mount.
 */
#ifndef KERNEL_FS_MOUNT_H
#define KERNEL_FS_MOUNT_H

#include "src/kernel/fs/node.h"

#include <perfsim/files.h>

/* A table of these ends with a zeroed row, and a list of such tables with NULL. */
struct fs_mount {
	const char *path;
	long magic; /* of the file system that Linux has there */
	const struct fs_kind *root;
	const char *inside; /* NULL, or the path from @root to what is mounted */
	enum {
		FS_HIDES_HOST,	 /* what the machine does not have there does not exist */
		FS_ADDS_FILES,	 /* what it does not have is the host's, as is every folder */
		FS_ADDS_FOLDERS, /* the same, but a folder that it has inside is its own */
		FS_LISTS_OWN,	 /* and so is its root, which lists nothing of the host's */
	} share;
	bool is_unlisted;  /* a walk leaves it out, as a second name or as the host's text */
	const char *hides; /* NULL, or a pattern of paths inside it that are never the host's */
};

extern const struct fs_kind fs_empty_folder;

/* The row for a file that the machine lacks, even if the host has it. */
/* clang-format off */
#define FS_MISSING(path) { path, 0, &fs_empty_folder, "missing", .is_unlisted = true }
/* clang-format on */

#define FS_HOSTS 1

/* The innermost mount that has the plain absolute @path, or NULL. */
const struct fs_mount *fs_mount_of(const struct fs_mount *const *tables, const char *path);

/* Find @path in its @mount. Returns 0, FS_HOSTS if it is for the host to answer, or an errno. */
int fs_find(struct perfsim_machine *machine, const struct fs_mount *mount, const char *path,
	    struct fs_node *node);

/* perfsim_file_walk(). */
int fs_walk(struct perfsim_machine *machine, const struct fs_mount *const *tables,
	    const char *prefix, perfsim_file_fn *visit, void *data);

#endif
