/*
 * The CPUs in sysfs.
 */
#ifndef KERNEL_SCHED_FILES_H
#define KERNEL_SCHED_FILES_H

#include "src/kernel/fs/mount.h"

extern const struct fs_mount sched_mounts[];

/* Told that a write is about to change a CPU's state, or NULL. Linux: sched_cpu_deactivate(). */
extern void (*before_hotplug)(int cpu, bool online);

#endif
