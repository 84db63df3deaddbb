/*
 * trace_pipe and trace_pipe_raw, which use up what they give, and wait for more.
 */
#ifndef KERNEL_TRACE_TRACEFS_PIPE_H
#define KERNEL_TRACE_TRACEFS_PIPE_H

#include "src/kernel/trace/tracefs/instance.h"

extern const struct instance_file pipe_file;
extern const struct fs_stream text_stream, page_stream;

/* The wake function of an instance's buffer. */
ftrace_wake_fn pipes_wake;

/* Free those that are still open when the machine ends. */
void pipes_free(struct instance *instance);

#endif
