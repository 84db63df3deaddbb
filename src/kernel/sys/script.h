/*
 * /sys/kernel/perfsim: the one file that Linux does not have, by which a program scripts the
 * machine.
 */
#ifndef KERNEL_SYS_SCRIPT_H
#define KERNEL_SYS_SCRIPT_H

#include "src/kernel/events/kernel.h"
#include "src/kernel/fs/mount.h"

#define SCRIPT_PATH "/sys/kernel/perfsim"

extern const struct fs_mount script_mounts[];

/* After registry_free(), since the registry has the tracepoints that were defined here. */
void script_free(struct kernel *kernel);

#endif
