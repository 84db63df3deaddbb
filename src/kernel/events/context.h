/*
 * Contexts: the events of one task or one CPU, and which of them hold counters now.
 * Linux: struct perf_event_context and struct perf_cpu_context.
 *
 * A context belongs to the CPU that it is on, and is touched only there, with interrupts masked.
 * A task's context is on no CPU while the task is not running; then it belongs to whoever holds
 * its lock. context_call() gets a function to the right place.
 */
#ifndef KERNEL_EVENTS_CONTEXT_H
#define KERNEL_EVENTS_CONTEXT_H

#include "sim/clock.h"
#include "sim/lock.h"

#include <perfsim/pmu.h>

#define SOFTWARE_EVENT_COUNT 12 /* PERF_COUNT_SW_MAX in 6.12 */

struct kernel;
struct kernel_cpu;
struct pmu;
struct shared_ids;

/* Time that passes only while something is on a CPU. */
struct stopwatch {
	uint64_t total, since;
	bool running;
};

static inline uint64_t stopwatch_read(const struct stopwatch *watch, uint64_t now)
{
	return watch->total + (watch->running ? now - watch->since : 0);
}

static inline void stopwatch_set(struct stopwatch *watch, bool running, uint64_t now)
{
	*watch = (struct stopwatch){ stopwatch_read(watch, now), now, running };
}

struct event_context {
	struct lock lock;
	struct kernel_cpu *cpu;	     /* that it is on */
	struct perfsim_task *task;   /* NULL for a CPU's own */
	struct cds_list_head events; /* oldest first; changing it takes the events lock too */
	struct cds_list_head pinned, flexible; /* group leaders, in the order of their turn */
	struct cds_list_head sideband; /* the events that want side-band records, oldest first */
	/* Places in the machine's table, in the order that they are scheduled. */
	uint8_t pmus[PERFSIM_MAX_PMUS];
	struct stopwatch watch;
	uint32_t pmu_count, event_count;
	uint64_t lineage; /* the same, and not 0, in contexts that can be traded */
	bool is_copy;	  /* all of it was inherited */
	uint32_t crowded; /* the PMUs on which a flexible group is waiting for its turn */
	uint32_t offered; /* the PMUs on which its groups have had a chance since it came to the CPU
			   */
	bool holds_order; /* while a fork copies its groups, they do not rotate */
};

struct cpu_events {
	struct perfsim_event *software[SOFTWARE_EVENT_COUNT]; /* scheduled in, by config */
	struct shared_ids *shared_ids[CONTEXT_COUNT];	      /* during a hit of one */
	struct event_context context;
	struct event_context *task_context;
	uint64_t now;	    /* the one instant at which the operation in progress happens */
	uint32_t exclusive; /* the PMUs that an exclusive group holds */
	uint32_t counters_held[PERFSIM_MAX_PMUS];
	void (*commit)(void); /* of the events that have been added, and not started */
	uint32_t cgroup_events;
	const struct cgroup *cgroup;
	struct timer tick;
	bool tick_is_due;   /* an event needs ticks, once the CPU is not idle */
	bool has_throttled; /* since the last tick */
};

void context_init(struct event_context *context, struct perfsim_task *task);
void cpu_events_init(struct kernel_cpu *cpu);

/* @context has an event of @pmu. This runs where it belongs. */
void context_use_pmu(const struct kernel *kernel, struct event_context *context,
		     const struct pmu *pmu);

/* Run @function(@event) wherever the event's context belongs, and wait for it. May sleep. */
void context_call(struct perfsim_event *event, void (*function)(struct perfsim_event *, void *),
		  void *data);

/* The rest runs on @cpu, with interrupts masked. */

/* Begin an operation: all of its changes of state happen at one time. */
void cpu_events_stamp(struct kernel_cpu *cpu);

/* Put the current task's context on the CPU, and take it off. */
void task_context_in(struct kernel_cpu *cpu);
void task_context_out(struct kernel_cpu *cpu);

/* Hand out counters afresh to the groups of the task context that is on @cpu. */
void task_context_reschedule(struct kernel_cpu *cpu);

#endif
