/*
 * error_log, which says why a line was refused. Linux: tracing_log_err().
 */
#ifndef KERNEL_TRACE_TRACEFS_ERROR_LOG_H
#define KERNEL_TRACE_TRACEFS_ERROR_LOG_H

#include <stddef.h>

#define ERROR_LOG_ENTRIES 8

struct instance;
struct kernel;

struct error_log {
	char *entries[ERROR_LOG_ENTRIES]; /* oldest first, and then NULL */
};

/* What the log says of one line. */
struct logged_error {
	const char *where; /* as in "trace_kprobe" */
	const char *message, *command;
	size_t caret; /* counted from the start of the command */
};

extern const struct instance_file error_log_file;

/* Under the registry's lock, add to the top folder's log or @instance's, if there is memory. */
void error_log_add(struct kernel *kernel, const struct logged_error *error);
void error_log_add_to(struct instance *instance, const struct logged_error *error);

void error_log_clear(struct error_log *log);

#endif
