/*
 * The CPUs in sysfs.
 */
#ifndef KERNEL_SCHED_FILES_H
#define KERNEL_SCHED_FILES_H

#include "src/kernel/fs/mount.h"

extern const struct fs_mount sched_mounts[];

#endif
