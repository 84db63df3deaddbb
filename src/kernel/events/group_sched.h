/*
 * Giving counters to groups, and taking them back. These run on @cpu, with interrupts masked.
 */
#ifndef KERNEL_EVENTS_GROUP_SCHED_H
#define KERNEL_EVENTS_GROUP_SCHED_H

#include "src/kernel/events/event.h"

/* The order in which groups get counters. */
enum priority {
	CPU_PINNED,
	TASK_PINNED,
	CPU_FLEXIBLE,
	TASK_FLEXIBLE,
};

/* Whether the event's CPU and cgroup allow it on @cpu now. */
bool event_fits(const struct perfsim_event *event, const struct kernel_cpu *cpu);

/* Schedule out, or in, the groups of @pmus that have priority @from or a lower one. */
void groups_out(struct kernel_cpu *cpu, enum priority from, uint32_t pmus);
void groups_in(struct kernel_cpu *cpu, enum priority from, uint32_t pmus);

/* The same, for the one @priority alone. groups_commit() follows the last priority_in(). */
void priority_out(struct kernel_cpu *cpu, enum priority priority, uint32_t pmus);
void priority_in(struct kernel_cpu *cpu, enum priority priority, uint32_t pmus);
void groups_commit(struct kernel_cpu *cpu);

/* Take the counters of one group, or of one event, away. Either may be inactive already. */
void group_sched_out(struct perfsim_event *leader);
void event_sched_out(struct perfsim_event *event);

/**
 * Linux schedules a PMU's groups out and in again whenever one is opened or enabled, which takes
 * quadratic time. On a CPU with many events, this gives @event its turn and leaves the rest alone.
 *
 * @return false if there are few, or if @event may have to take counters from others.
 */
bool event_slip_in(struct kernel_cpu *cpu, struct perfsim_event *event);

#endif
