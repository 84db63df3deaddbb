/*
 * The files that name the machine's kernel addresses.
 */
#ifndef KERNEL_TRACE_KALLSYMS_H
#define KERNEL_TRACE_KALLSYMS_H

#include "src/kernel/fs/mount.h"

extern const struct fs_mount kallsyms_mounts[];

#endif
