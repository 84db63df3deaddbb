/*
 * The machine's files as the program sees them. Nothing is put on any disk, or mounted.
 */
#ifndef CLI_RUN_TREE_H
#define CLI_RUN_TREE_H

#include "src/cli/run/tracee.h"

#include <limits.h>

/* Each entry of a folder takes this many bytes, so that any part of its listing is whole ones. */
#define ENTRY_SIZE 96

struct node {
	char *path;
	char *text; /* NULL for a folder */
};

/* ---- tree.c ---- */

/* Resolve "." and ".." in @path, and add it to the absolute path in @to. Or -ENAMETOOLONG. */
int tree_join(char to[PATH_MAX], const char *path);

/* Returns 0, with @node NULL if the plain absolute @path is the host's; -ENOENT or -ENOTDIR. */
int tree_find(const char *path, const struct node **node);

/* Make the memfd @fd stand for @node, with its text or its listing. Returns 0 or -errno. */
int tree_fill(int fd, const struct node *node);

/* The node that the thread's @fd stands for, or NULL. */
const struct node *tree_node_of_fd(const struct tracee *tracee, int fd);

struct stat tree_stat(const struct node *node);

/* The f_type of the file system that Linux has @node in. */
long tree_magic(const struct node *node);

/* ---- paths.c ---- */

void paths_add_hooks(void);

#endif
