/*
 * The calls on an event's descriptor. Linux: perf_event_open() and perf_fops.
 */
#ifndef KERNEL_SYS_EVENT_H
#define KERNEL_SYS_EVENT_H

#include "src/kernel/sys/file.h"

call_rule sys_perf_event_open;

/* These two need the machine pinned. */
long event_file_read(const struct sys_call *call, const struct sys_file *file, uint64_t address,
		     size_t size);
long event_file_ioctl(const struct sys_call *call, const struct sys_file *file);

#endif
