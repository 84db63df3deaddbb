/*
 * fcntl() and ioctl(), and the signals that they ask for. Linux: fs/fcntl.c and fs/ioctl.c.
 */
#ifndef KERNEL_SYS_CONTROL_H
#define KERNEL_SYS_CONTROL_H

#include "src/kernel/sys/file.h"

file_rule sys_fcntl, sys_ioctl;

/* Have the event's overflows send the signals that @file asks for. Returns 0 or an errno. */
int signals_start(struct sys_file *file, bool is_async);

#endif
