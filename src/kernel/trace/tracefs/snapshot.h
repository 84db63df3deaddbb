/*
 * The file `snapshot`, which puts a buffer aside while the recording goes on.
 */
#ifndef KERNEL_TRACE_TRACEFS_SNAPSHOT_H
#define KERNEL_TRACE_TRACEFS_SNAPSHOT_H

extern const struct instance_file snapshot_file;

#endif
