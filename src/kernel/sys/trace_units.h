/*
 * For a front end that sees a program's real instructions: showing them to the trace units, with
 * no work for the counters. The caller is on a CPU, and is the only thread that uses the machine.
 */
#ifndef KERNEL_SYS_TRACE_UNITS_H
#define KERNEL_SYS_TRACE_UNITS_H

#include <perfsim/trace_unit.h>

/* The current task has executed @ops in user mode. */
PERFSIM_API void perfsim_private_trace(const struct perfsim_op *ops, size_t count);

#endif
