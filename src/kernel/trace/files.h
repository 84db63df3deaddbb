/*
 * The tracepoints in tracefs.
 */
#ifndef KERNEL_TRACE_FILES_H
#define KERNEL_TRACE_FILES_H

#include "src/kernel/fs/mount.h"

#define DEBUGFS_PATH "/sys/kernel/debug"
#define TRACEFS_PATH "/sys/kernel/tracing"

extern const struct fs_mount trace_mounts[];

#endif
