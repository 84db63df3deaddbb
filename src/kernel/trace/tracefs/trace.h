/*
 * The file `trace`, which shows a buffer and leaves it as it is.
 */
#ifndef KERNEL_TRACE_TRACEFS_TRACE_H
#define KERNEL_TRACE_TRACEFS_TRACE_H

#include "src/kernel/trace/tracefs/instance.h"

extern const struct instance_file trace_file;

/* Print the head, and the events of one CPU or of FTRACE_ALL_CPUS. Returns 0 or -ENOMEM. */
int trace_print(struct instance *instance, struct ftrace_buffer *buffer, int cpus,
		struct text *text);

#endif
