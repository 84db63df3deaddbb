/*
 * Reading a file that can have nothing yet, such as trace_pipe. Linux: fs/splice.c, and a wait
 * queue.
 */
#ifndef KERNEL_SYS_STREAM_H
#define KERNEL_SYS_STREAM_H

#include "src/kernel/sys/file.h"

/* Needs the machine pinned. Returns a number of bytes, -EAGAIN or another errno. */
long stream_read(const struct sys_call *call, struct sys_file *file, uint64_t address, size_t size);

/* Have the host wait until @file, the first argument of @call, is ready. Then @call repeats. */
long stream_wait(struct sys_call *call, struct sys_file *file, enum fs_wait wait);

call_rule sys_close, sys_splice;

#endif
