/*
 * A tracepoint's definition, which every machine of the process shares.
 */
#ifndef KERNEL_TRACE_TRACEPOINT_H
#define KERNEL_TRACE_TRACEPOINT_H

#include <perfsim/tracepoint.h>

/* Give @tracepoint its process-wide slot, if it has none. Returns 0 or -ENOSPC. */
int tracepoint_take_slot(struct perfsim_tracepoint *tracepoint);

/* perfsim_tracepoint_define(), for a @format that is not to be checked. Returns 0 or -ENOMEM. */
int tracepoint_define(const struct perfsim_format *format, struct perfsim_tracepoint **tracepoint);

/* The fill function of a tracepoint whose arguments are a whole record. */
void tracepoint_copy_fields(void *record, const void *given, size_t size);

/* A hit from a thread on no CPU is a misuse, unless the thread has a task of its own. */
void tracepoint_hit_without_cpu(const struct perfsim_tracepoint *tracepoint, const void *args,
				size_t size) __attribute__((cold));

#endif
