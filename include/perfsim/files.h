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
 * Reading trace_pipe or trace_pipe_raw uses up what it gives, and never waits. It takes only as
 * much as fits, and returns that length, which is 0 if there is nothing. A walk leaves them out.
 *
 * @return the length of its whole text, -ENOENT, -EACCES, -EBUSY, -EINVAL or -ENOMEM.
 */
PERFSIM_API ssize_t perfsim_file_read(struct perfsim_machine *machine, const char *path,
				      char *buffer, size_t size);

/**
 * Write @text, of at most 4,096 bytes, to the file at @path, as `printf %s TEXT >PATH` would.
 * docs/staging.md and docs/tracefs.md list the files that can be written.
 *
 * @return 0, -ENOENT, -EACCES, -E2BIG, or the errno with which the file refuses @text.
 */
PERFSIM_API int perfsim_file_write(struct perfsim_machine *machine, const char *path,
				   const char *text);

/** The same as `printf %s TEXT >>PATH`, which adds to a list such as set_event. */
PERFSIM_API int perfsim_file_append(struct perfsim_machine *machine, const char *path,
				    const char *text);

/**
 * Make or remove the folder at @path, which only /sys/kernel/tracing/instances allows.
 *
 * @return 0, -EPERM, -EACCES, -EEXIST, -ENOENT, -EBUSY, -EINVAL or -ENOMEM.
 */
PERFSIM_API int perfsim_file_mkdir(struct perfsim_machine *machine, const char *path);
PERFSIM_API int perfsim_file_rmdir(struct perfsim_machine *machine, const char *path);

PERFSIM_END_DECLS

#endif
