/*
 * The system calls that have tracepoints.
 * Linux: syscalls_metadata in kernel/trace/trace_syscalls.c.
 */
#ifndef KERNEL_TRACE_SYSCALL_TABLE_H
#define KERNEL_TRACE_SYSCALL_TABLE_H

#define SYSCALL_NUMBERS 463

/* By number: "name(type argument, type argument)", or NULL if there is no such call. */
extern const char *const syscall_prototypes[SYSCALL_NUMBERS];

#endif
