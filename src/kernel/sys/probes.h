/*
 * kprobes and uprobes for a front end that runs real programs. As front.h, this may change.
 */
#ifndef KERNEL_SYS_PROBES_H
#define KERNEL_SYS_PROBES_H

#include "src/kernel/events/probe_types.h"
#include "src/kernel/trace/dynamic/host.h"

#include <perfsim/syscall.h>
#include <perfsim/task.h>

/* ---- probes.c ---- */

/*
 * Have @host find the files of uprobes and put them in place, and give @machine the kernel
 * functions that system calls pass through. @host must last. Returns 0 or an errno.
 */
PERFSIM_API int perfsim_private_host_probes(struct perfsim_machine *machine,
					    struct probe_host *host);

/* @visit the place of each uprobe that must see the process @pid. Returns 0 or an errno. */
PERFSIM_API int perfsim_private_list_uprobes(struct perfsim_machine *machine, pid_t pid,
					     void (*visit)(const struct uprobe_place *place));

/*
 * The current task's frame is at @place, which it has at @address; or if it @has_returned, back
 * from there. Returns whether a uretprobe is enabled at that place.
 */
PERFSIM_API bool perfsim_private_hit_uprobes(const struct uprobe_place *place, uint64_t address,
					     bool has_returned);

/* ---- functions.c ---- */

/* The kernel functions that one system call is in. */
struct sys_functions;

/*
 * The current task has made the call @number, from the frame that it has, and goes on into its
 * functions. They return to @caller. The result is NULL if none has a probe.
 */
PERFSIM_API struct sys_functions *
perfsim_private_enter_functions(int number, const uint64_t args[PERFSIM_SYSCALL_ARGUMENTS],
				uint64_t caller);

/* They return *@result to the current task, or never if it is NULL. @functions may be NULL. */
PERFSIM_API void perfsim_private_leave_functions(struct sys_functions *functions,
						 const long *result);

/* The current task goes from @caller into do_exit(), with a @status as wait() would give it. */
PERFSIM_API void perfsim_private_enter_exit(int status, uint64_t caller);

/* For probes.c. Returns 0 or an errno. */
int functions_declare(struct perfsim_memory *memory);

#endif
