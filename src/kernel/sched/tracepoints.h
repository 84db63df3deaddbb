/*
 * The tracepoints that the kernel fires by itself, and their records.
 */
#ifndef KERNEL_SCHED_TRACEPOINTS_H
#define KERNEL_SCHED_TRACEPOINTS_H

#include "src/kernel/trace/hit.h"

enum own_tracepoint {
	SCHED_SWITCH,
	SCHED_WAKING,
	SCHED_WAKEUP,
	SCHED_WAKEUP_NEW,
	SCHED_MIGRATE_TASK,
	SCHED_STAT_RUNTIME,
	SCHED_PROCESS_FORK,
	SCHED_PROCESS_EXEC,
	SCHED_PROCESS_EXIT,
	IRQ_HANDLER_ENTRY,
	IRQ_HANDLER_EXIT,
	SOFTIRQ_RAISE,
	SOFTIRQ_ENTRY,
	SOFTIRQ_EXIT,
	NMI_HANDLER,
	OWN_TRACEPOINTS
};

/* Most records name a task in this way. */
struct named_task {
	char comm[PERFSIM_COMM_SIZE];
	pid_t pid;
};

struct switch_record {
	struct perfsim_trace_header header;
	struct named_task prev;
	int32_t prev_prio;
	int64_t prev_state;
	struct named_task next;
	int32_t next_prio;
};

/* An exit's record ends before @cpu, and a wakeup's after it. */
struct task_record {
	struct perfsim_trace_header header;
	struct named_task task;
	int32_t prio, cpu, dest_cpu;
};

struct runtime_record {
	struct perfsim_trace_header header;
	struct named_task task;
	uint32_t hole;
	uint64_t runtime;
};

struct fork_record {
	struct perfsim_trace_header header;
	struct named_task parent, child;
};

struct exec_record {
	struct perfsim_trace_header header;
	uint32_t filename;
	pid_t pid, old_pid;
	char text[4096]; /* PATH_MAX */
};

struct irq_record {
	struct perfsim_trace_header header;
	uint32_t number;	 /* of the IRQ, or the softirq's vector, where its record ends */
	uint32_t name_or_result; /* at entry, and at exit */
	char text[16];
};

struct nmi_record {
	struct perfsim_trace_header header;
	uint64_t handler;
	int64_t delta_ns;
	int32_t handled;
	uint32_t hole;
};

/* All machines share these. A probe's arguments are the record. */
extern struct perfsim_tracepoint own_tracepoints[OWN_TRACEPOINTS];

static inline bool own_is_enabled(enum own_tracepoint which)
{
	return perfsim_tracepoint_enabled(&own_tracepoints[which]);
}

static inline struct hit own_hit(enum own_tracepoint which, const void *record, size_t size)
{
	return hit_of(&own_tracepoints[which], record, size);
}

/* Fire on this thread's CPU, from where Linux has disabled preemption @depth times. */
void own_fire(struct hit hit, uint32_t depth);

/* Copy @string to @text, which is the last @room bytes of @record. Returns its __data_loc word. */
uint32_t own_put_string(void *record, char *text, size_t room, const char *string);

/* The size of a record that ends with the string at @location. */
static inline size_t own_size_with(uint32_t location)
{
	return (location & UINT16_MAX) + (location >> 16);
}

#endif
