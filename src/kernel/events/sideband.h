/*
 * Records that are not samples: what a reader needs to make sense of those that are.
 * Linux: perf_iterate_sb(), and perf_event_comm() with its neighbours.
 *
 * Each runs on @cpu, or on the event's, and is about the current task unless it is given one.
 */
#ifndef KERNEL_EVENTS_SIDEBAND_H
#define KERNEL_EVENTS_SIDEBAND_H

#include "src/kernel/events/event.h"

/* The room for a path in a record, terminator included: PATH_MAX less a word of padding. */
#define MAX_PATH_SIZE 4088

/* A record's own fields, then optionally a string. */
struct sideband_record {
	uint32_t type;
	uint16_t misc;
	const void *fields;
	size_t size;
	const char *text;
};

/* Write @record to the ring of @event, with its trailer. Any context. */
void sideband_write(struct perfsim_event *event, const struct sideband_record *record);

void sideband_fork(struct kernel_cpu *cpu, const struct perfsim_task *child);
void sideband_comm(struct kernel_cpu *cpu, const struct perfsim_task *task, uint16_t misc);
void sideband_mmap(struct kernel_cpu *cpu, const struct perfsim_mapping *mapping);
void sideband_cgroup(struct kernel_cpu *cpu, const struct cgroup *cgroup);
void sideband_switch(struct kernel_cpu *cpu, const struct perfsim_task *other, uint16_t misc);
void sideband_throttle(struct perfsim_event *event, uint32_t type);

/* Tell the events of one @context. A task's own hear of its exit before the CPU's do. */
void sideband_exit(struct kernel_cpu *cpu, const struct event_context *context);

/* The final counts of an inherited event whose task is exiting. May sleep. */
void sideband_read(struct perfsim_event *child);

#endif
