/*
 * A second consumer of tracepoints, like tracefs: the "enable" and "filter" files of a tracepoint
 * and of a subsystem, with a callback in place of the trace buffer. It and perf events do not
 * affect each other.
 *
 * A @name is "system:event" for one tracepoint, or "system" for all that are registered in that
 * subsystem now. Every call may sleep (machine.h), and is safe while other CPUs fire. Each returns
 * -ENOENT if no tracepoint answers to @name, and -EINVAL if that is NULL.
 */
#ifndef PERFSIM_TRACEFS_H
#define PERFSIM_TRACEFS_H

#include <perfsim/filter.h>
#include <perfsim/tracepoint.h>

PERFSIM_BEGIN_DECLS

/** A buffer of this size holds whatever a filter file shows. */
#define PERFSIM_FILTER_FILE_SIZE 8192

/** Gets each record that passes, in the context of its hit. @record lasts only for the call. */
typedef void perfsim_record_fn(const struct perfsim_tracepoint *tracepoint, const void *record,
			       size_t size, void *data);

/**
 * Pass the records of @name to @callback. An enabled tracepoint cannot be unregistered.
 *
 * A hit is dropped if its record passes PERFSIM_MAX_RECORD_SIZE, or if a callback fires it.
 *
 * @return 0, -EINVAL for no @callback, or -EBUSY, with nothing changed, if a tracepoint is enabled
 *         with another @callback or @data.
 */
PERFSIM_API int perfsim_tracefs_enable(struct perfsim_machine *machine, const char *name,
				       perfsim_record_fn *callback, void *data);

/** Stop that, and wait until no CPU is in the callback. Filters stay. @return 0. */
PERFSIM_API int perfsim_tracefs_disable(struct perfsim_machine *machine, const char *name);

/**
 * Write @text to the filter file of @name; "0" clears it. Each hit sees the old filter or the new.
 *
 * As on Linux, a tracepoint that refuses @text loses its old filter and passes everything, and a
 * write to a subsystem succeeds if any of its tracepoints takes it.
 *
 * @return 0 or the errors of perfsim_filter_compile(); a subsystem gives -EINVAL for any mistake in
 *         the text. After -EFAULT, -ENOMEM or a text that is too long, nothing has changed.
 */
PERFSIM_API int perfsim_tracefs_write_filter(struct perfsim_machine *machine, const char *name,
					     const char *text);

/**
 * Read the filter file of @name, which after a refused write has the caret and the message.
 *
 * @return the length of the whole text, as snprintf() does.
 */
PERFSIM_API ssize_t perfsim_tracefs_read_filter(struct perfsim_machine *machine, const char *name,
						char *buffer, size_t size);

PERFSIM_END_DECLS

#endif
