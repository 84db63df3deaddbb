/*
 * The files in which Linux would describe a machine, as text: sysfs (/sys/bus/event_source and
 * /sys/devices/system/cpu), tracefs (/sys/kernel/tracing) and sysctls (/proc/sys/kernel).
 *
 * A text shows the machine as it is at the call. Every call here may sleep.
 */
#ifndef PERFSIM_FILES_H
#define PERFSIM_FILES_H

#include <perfsim/machine.h>

PERFSIM_BEGIN_DECLS

/** Gets one file. Both strings last until it returns. Any result but 0 ends the walk. */
typedef int perfsim_file_fn(const char *path, const char *text, void *data);

/**
 * Pass each file whose absolute path starts with @prefix to @visit, always in the same order.
 * A NULL @prefix means all. @visit may call the library.
 *
 * @return 0, what @visit ended the walk with, -EINVAL or -ENOMEM.
 */
PERFSIM_API int perfsim_file_walk(struct perfsim_machine *machine, const char *prefix,
				  perfsim_file_fn *visit, void *data);

/**
 * Write the file at @path into @buffer, by snprintf()'s rules.
 *
 * @return the length of its whole text, -ENOENT, -EINVAL or -ENOMEM.
 */
PERFSIM_API ssize_t perfsim_file_read(struct perfsim_machine *machine, const char *path,
				      char *buffer, size_t size);

/**
 * Write @text, of at most 4,096 bytes, to the file at @path, as `printf %s TEXT >PATH` would.
 * docs/staging.md lists the files that can be written.
 *
 * @return 0, -ENOENT, -EACCES, -E2BIG, or the errno with which the file refuses @text.
 */
PERFSIM_API int perfsim_file_write(struct perfsim_machine *machine, const char *path,
				   const char *text);

PERFSIM_END_DECLS

#endif
