/*
 * Which paths are the machine's, and what is there.
 */
#ifndef INTERCEPT_PATH_H
#define INTERCEPT_PATH_H

#include <stdbool.h>
#include <stddef.h>

struct path_entry {
	char *name;
	bool is_directory;
};

/* A copy of a file or a directory, as it was when it was looked up. */
struct path_node {
	int error;  /* a negative errno if there is nothing, in which case nothing is to be freed */
	char *text; /* NULL for a directory */
	struct path_entry *entries;
	size_t entry_count;
};

/* Look @path up in this thread's machine. Returns false if it is for the host to answer. */
bool path_find(const char *path, struct path_node *node);

void path_node_free(const struct path_node *node);

#endif
