/*
 * A machine's files, as a tree of nodes. A subsystem describes its own in constant tables, and a
 * node is made at each lookup, so a machine stores nothing for them and they are never stale.
 * Linux: struct inode_operations and struct file_operations, as kernfs and eventfs use them.
 */
#ifndef KERNEL_FS_NODE_H
#define KERNEL_FS_NODE_H

#include "sim/error.h"
#include "sim/text.h"

#include <perfsim/machine.h>

#define FS_MAX_WRITE 4096 /* bytes that one write takes */

/* One file or folder. A child starts as a copy of its folder, and so knows what that is about. */
struct fs_node {
	const struct fs_kind *kind;
	struct perfsim_machine *machine;
	const void *object; /* these three mean what the kind wants them to */
	long number, part;
};

/* Gets one child, perhaps under a lock, so it must not call the library. Not 0 ends the list. */
typedef int fs_child_fn(const char *name, const struct fs_node *child, void *data);

/* What a kind of node does. Each function takes its own locks, and returns 0 or an errno. */
struct fs_kind {
	const char *name; /* in a table of children, which ends with a row that has none */
	bool (*exists)(const struct fs_node *node); /* NULL if it always does */
	bool is_unlisted;			    /* only a lookup finds it */
	bool is_for_anyone;			    /* writing it needs no privilege */
	long argument;				    /* for functions that several rows share */

	/* A file has a constant text, or a function that prints it. */
	const char *text;
	int (*read)(const struct fs_node *node, struct text *text);
	int (*write)(const struct fs_node *node, const char *text, uint64_t position);

	/* A folder has fixed children, children that come and go, or both. */
	const struct fs_kind *children;
	int (*readdir)(const struct fs_node *folder, fs_child_fn *visit, void *data);
	/* Turn @node into its child @name. Without this, a lookup searches what readdir() gives. */
	int (*lookup)(struct fs_node *node, const char *name);
};

static inline bool fs_is_folder(const struct fs_node *node)
{
	return !node->kind->text && !node->kind->read;
}

/* Turn @node into what is at the relative @path, which has no dots. Or -ENOENT or -ENOTDIR. */
int fs_lookup(struct fs_node *node, const char *path);
int fs_readdir(const struct fs_node *folder, fs_child_fn *visit, void *data);

/* Whether open() with @flags is allowed. Returns 0, -EEXIST, -ENOTDIR, -EISDIR or -EACCES. */
int fs_open(const struct fs_node *node, int flags, bool may_write);

int fs_read(const struct fs_node *file, struct text *text);
int fs_write(const struct fs_node *file, const char *text, uint64_t position);

/* What poll() says of @node. */
int fs_poll(const struct fs_node *node);

/* For a readdir(): give @count children of @kind, named @prefix and their number. */
int fs_list_numbered(const struct fs_node *folder, const struct fs_kind *kind, const char *prefix,
		     int count, fs_child_fn *visit, void *data);

/* For a write(): read one number, as a sysctl does. Returns 0 or -EINVAL. */
int fs_parse_int(const struct fs_node *file, const char *text, int *value);

/* For a read(): print one number, or the CPUs for which @test holds, as in "0-1,4". Returns 0. */
int fs_print_number(struct text *text, long number);
int fs_print_cpus(struct text *text, const struct fs_node *node,
		  bool (*test)(const struct fs_node *node, int cpu));

#endif
