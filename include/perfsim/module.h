/*
 * Modules: tracepoints that come and go together, and cannot go while one of them is in use.
 * Every call here may sleep.
 */
#ifndef PERFSIM_MODULE_H
#define PERFSIM_MODULE_H

#include <perfsim/tracepoint.h>

PERFSIM_BEGIN_DECLS

/** The longest name of a module, in bytes. */
#define PERFSIM_MAX_MODULE_NAME 55

/** The most modules on one machine. */
#define PERFSIM_MAX_MODULES 65536

/**
 * Load the module @name, which registers and owns @count @tracepoints. A failure registers none.
 *
 * @return 0, -EEXIST if the module is loaded or one of its tracepoints is registered, -EINVAL,
 *         -ENOSPC or -ENOMEM.
 */
PERFSIM_API int perfsim_module_load(struct perfsim_machine *machine, const char *name,
				    struct perfsim_tracepoint *const *tracepoints, size_t count);

/**
 * Unload the module @name. When this returns, no CPU of @machine is using its tracepoints.
 *
 * @return 0, -ENOENT, or like delete_module(2), -EWOULDBLOCK while it has references.
 */
PERFSIM_API int perfsim_module_unload(struct perfsim_machine *machine, const char *name);

/**
 * lsmod's "Used by": the events, probes and further registrations on the module's tracepoints.
 *
 * @return their number, or -ENOENT.
 */
PERFSIM_API int perfsim_module_references(struct perfsim_machine *machine, const char *name);

PERFSIM_END_DECLS

#endif
