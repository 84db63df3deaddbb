/*
 * error_log, which says why a line was refused. Linux: tracing_log_err().
 */
#ifndef KERNEL_TRACE_TRACEFS_ERROR_LOG_H
#define KERNEL_TRACE_TRACEFS_ERROR_LOG_H

#include "src/kernel/fs/node.h"

#define ERROR_LOG_ENTRIES 8

struct kernel;
struct registry;

struct error_log {
	char *entries[ERROR_LOG_ENTRIES]; /* oldest first, and then NULL */
};

/* What the log says of one line. */
struct logged_error {
	const char *where; /* as in "trace_kprobe" */
	const char *message, *command;
	size_t caret; /* counted from the start of the command */
};

/* Add to the top folder's log, unless memory runs out. It needs the registry's lock. */
void error_log_add(struct kernel *kernel, const struct logged_error *error);

int error_log_print(const struct fs_node *node, struct text *text);
int error_log_open(struct fs_file *file);
ssize_t error_log_put(struct fs_file *file, const char *bytes, size_t size);

void tracing_free(struct registry *registry);

#endif
