/*
 * The tracepoints of system calls, with the numbers and layouts of Linux 6.12 on x86-64:
 *
 *     raw_syscalls:sys_enter, raw_syscalls:sys_exit      every call; samples are in kernel mode
 *     syscalls:sys_enter_NAME, syscalls:sys_exit_NAME    one call; samples show the user frame
 */
#ifndef PERFSIM_SYSCALL_H
#define PERFSIM_SYSCALL_H

#include <perfsim/machine.h>

PERFSIM_BEGIN_DECLS

#define PERFSIM_SYSCALL_ARGUMENTS 6

/**
 * Register all of them on @machine, with the lowest free ids; perfsim_tracepoint_find() gives each
 * one's. A failure registers none. May sleep.
 *
 * @return 0, -EEXIST if another tracepoint has one of their names, -ENOSPC or -ENOMEM.
 */
PERFSIM_API int perfsim_syscalls_register(struct perfsim_machine *machine);

/**
 * The current task enters the call @number, from the place that perfsim_task_set_frame() gave. A
 * number that names no call fires only the raw tracepoint. As perfsim_tracepoint_hit().
 */
PERFSIM_API void perfsim_syscall_enter(int number,
				       const uint64_t arguments[PERFSIM_SYSCALL_ARGUMENTS]);

/** The call @number returns @result, which is a negative errno if it failed. As above. */
PERFSIM_API void perfsim_syscall_exit(int number, int64_t result);

/** Whether any machine has a probe or an event on the entry or exit of @number. Any context. */
PERFSIM_API bool perfsim_syscall_enabled(int number);

PERFSIM_END_DECLS

#endif
