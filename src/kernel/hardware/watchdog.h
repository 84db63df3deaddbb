/*
 * The NMI watchdog, which holds a counter on each CPU.
 */
#ifndef KERNEL_HARDWARE_WATCHDOG_H
#define KERNEL_HARDWARE_WATCHDOG_H

#include "src/kernel/events/kernel.h"
#include "src/kernel/fs/mount.h"

extern const struct fs_mount watchdog_mounts[];

/* A CPU has come or gone. Call it without the events lock. Returns 0 or an errno. */
int watchdog_follow_cpus(struct kernel *kernel);

#endif
