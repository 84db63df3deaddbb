/*
 * What the rest of trace/ tells the tracepoints of system calls.
 */
#ifndef KERNEL_TRACE_SYSCALL_H
#define KERNEL_TRACE_SYSCALL_H

#include "src/kernel/trace/registry.h"

/* Perf's probe has gone on @call (1), or come off it (-1). It needs the registry's lock. */
void syscall_note_perf_probe(struct registry *registry, const struct trace_call *call, int change);

#endif
