/*
 * The files of events/: each PMU's folder in sysfs, and the sysctls.
 */
#ifndef KERNEL_EVENTS_FILES_H
#define KERNEL_EVENTS_FILES_H

#include "src/kernel/fs/mount.h"

extern const struct fs_mount events_mounts[];

#endif
