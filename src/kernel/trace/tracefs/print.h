/*
 * One event of a buffer as a line of text. Linux: kernel/trace/trace_output.c.
 */
#ifndef KERNEL_TRACE_TRACEFS_PRINT_H
#define KERNEL_TRACE_TRACEFS_PRINT_H

#include "src/kernel/ftrace_ring/read.h"
#include "src/kernel/trace/tracefs/instance.h"

/* These need the registry's lock. */

/* If events were lost before @event, say so. */
void print_loss(struct text *text, int cpu, const struct ftrace_event *event);

/* Returns 0 or -ENOMEM. */
int print_event(struct instance *instance, struct text *text, int cpu,
		const struct ftrace_event *event);

/* Seconds and microseconds. */
void print_seconds(struct text *text, uint64_t ns);

/* Free what was made for printing the records with @id. */
void printer_forget(struct tracing *tracing, uint16_t id);

/* Whether it is one of the kernel's own in events/syscalls/, which Linux treats apart. */
bool is_syscall_event(const struct perfsim_tracepoint *tracepoint);

#endif
