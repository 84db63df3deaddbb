/*
 * The files that control an instance's buffer. Linux: kernel/trace/trace.c.
 */
#ifndef KERNEL_TRACE_TRACEFS_BUFFER_H
#define KERNEL_TRACE_TRACEFS_BUFFER_H

#include "src/kernel/trace/tracefs/instance.h"

extern const struct instance_file tracing_on_file, buffer_size_file, buffer_total_size_file,
	buffer_percent_file, free_buffer_file, cpumask_file, stats_file, current_tracer_file;

/* Give the buffer its default size, unless it has had one. Returns 0, -EBUSY or -ENOMEM. */
int buffer_expand(struct instance *instance);

/* Get the memory that writing to the buffer needs. Returns 0 or -ENOMEM. */
int buffer_allocate(struct instance *instance);

/* Stop recording while `trace` is being read, or go on. */
void buffer_pause(struct instance *instance, bool is_paused);

/* Empty the buffer and the snapshot, since their records can no longer be understood. */
void buffer_reset_both(struct instance *instance);

#endif
