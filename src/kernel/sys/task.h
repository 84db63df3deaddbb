/*
 * The calls about the caller's task. Linux: kernel/fork.c and kernel/sys.c.
 */
#ifndef KERNEL_SYS_TASK_H
#define KERNEL_SYS_TASK_H

#include "src/kernel/sys/call.h"

call_rule sys_prctl, sys_uname, sys_getcpu, sys_fork, sys_clone, sys_clone3;

#endif
