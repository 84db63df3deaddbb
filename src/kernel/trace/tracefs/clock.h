/*
 * trace_clock. Linux: kernel/trace/trace_clock.c.
 */
#ifndef KERNEL_TRACE_TRACEFS_CLOCK_H
#define KERNEL_TRACE_TRACEFS_CLOCK_H

#include "src/kernel/ftrace_ring/buffer.h"

struct trace_clock {
	const char *name;
	ftrace_clock_fn *read; /* NULL for the CPU's own */
	bool counts_ns;
};

/* The first is the default. */
extern const struct trace_clock trace_clocks[];

extern const struct instance_file trace_clock_file;

#endif
