/*
 * The file `trace`, which shows a buffer and leaves it as it is.
 */
#ifndef KERNEL_TRACE_TRACEFS_TRACE_H
#define KERNEL_TRACE_TRACEFS_TRACE_H

extern const struct instance_file trace_file;

#endif
