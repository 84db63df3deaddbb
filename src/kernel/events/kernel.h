/*
 * The kernel's state for a machine, a CPU and a task. Each struct starts with the one that sim/
 * keeps. Linux: its globals, its per-CPU variables, and the perf members of struct task_struct.
 *
 * The folders that come after this one keep their state behind pointers, which booting fills in.
 */
#ifndef KERNEL_EVENTS_KERNEL_H
#define KERNEL_EVENTS_KERNEL_H

#include "sim/frontend.h"
#include "sim/machine.h"
#include "src/kernel/events/access.h"
#include "src/kernel/events/cgroup.h"
#include "src/kernel/events/context.h"
#include "src/kernel/events/pmu.h"

#include <perfsim/filter.h>

#define SETTING_COUNT (PERFSIM_MEMLOCK_KB + 1)

#define NEAR_SLOTS 64

struct attempt;
struct kernel_cpu;

struct kernel {
	struct perfsim_machine sim;
	const struct path *path;
	void *path_data; /* for a path that keeps state of its own; freed with the machine */
	/* Take the current task's events off @cpu, which is about to run @next. */
	void (*switch_out)(struct kernel_cpu *cpu, const struct perfsim_task *next);
	struct registry *registry;
	struct sched_trace *sched_trace; /* or NULL */
	struct oprofile *oprofile;
	struct playback *playback; /* or NULL */
	int settings[SETTING_COUNT];

	/*
	 * The events lock is held by every call that changes which events, rings, tasks, cgroups
	 * or PMUs there are. The registry's lock nests inside it. Hits and switches take neither.
	 */
	_Alignas(CACHE_LINE) struct lock lock;
	struct cds_list_head events; /* that have a handle */
	struct cds_list_head dying;  /* removed, and to be destroyed once the lock is dropped */
	bool ring_is_dying;
	uint32_t event_count; /* with those that are inherited */
	uint64_t last_event_id;
	struct {
		int callchains, mappings, tasks;
	} census; /* how many of the events with a handle ask for each */
	struct pmu_table pmus;
	struct cgroups cgroups;
	struct account root_account;
	struct index accounts; /* the others, by uid */
	int online_cpus;

	/* A spinlock for whom to wake: each ring's events, and each event's listeners. */
	struct lock wake_lock;

	/* What a test has staged. The first is NULL while no error is injected: see failure.h. */
	int (*should_fail)(struct kernel *kernel, const struct attempt *attempt);
	struct error_rules *error_rules;
	struct script *script;
	struct lock watchdog_lock; /* outside the events lock */
	bool has_watchdog;
	int open_nodes;		  /* files and folders that a front end has open */
	uint32_t threads_started; /* through perfsim::intercept */
};

struct kernel_cpu {
	struct cpu sim;
	/* Copies of the machine's, which save a hit from following one pointer after another. */
	bool has_plain_path; /* and the host has membarrier, so a hit may be unfenced */
	char *buffers;	     /* this CPU's, one for each context */

	/* One guard for each context, shared by tracepoints and software events. */
	bool in_hit[CONTEXT_COUNT];
	bool in_tracefs[CONTEXT_COUNT]; /* tracefs's probe has its own */
	bool in_kprobe;
	struct perfsim_filter_env filter_env;
	struct cpu_events events;

	/* Copies too, for the first tracepoints of the process. */
	struct trace_call *near_calls[NEAR_SLOTS];     /* RCU */
	struct perfsim_event **near_lists[NEAR_SLOTS]; /* this CPU's, while the call has lists */

	struct perfsim_event *watchdog;
};

struct kernel_task {
	struct perfsim_task sim;
	struct event_context *context;	    /* the events that watch it: see trade.h */
	struct event_context first_context; /* which another task may have now */
	struct cds_list_head owned;	    /* the events that it opened */
	struct credentials credentials;
	const struct cgroup *cgroup;
};

/* NULL stays NULL, for kernel_enter() or registry_enter() to refuse. */
static inline struct kernel *kernel_of(const struct perfsim_machine *machine)
{
	return (struct kernel *)machine;
}

static inline struct kernel_cpu *kernel_cpu_of(const struct cpu *cpu)
{
	return container_of(cpu, struct kernel_cpu, sim);
}

static inline struct kernel_task *kernel_task_of(const struct perfsim_task *task)
{
	return container_of(task, struct kernel_task, sim);
}

static inline struct kernel_cpu *kernel_cpu(const struct kernel *kernel, int number)
{
	return kernel_cpu_of(machine_cpu(&kernel->sim, number));
}

static inline struct kernel_cpu *this_cpu(void)
{
	return kernel_cpu_of(this_thread.cpu);
}

/* The task that is making this call: its CPU's, or else its real thread's; or NULL. */
static inline struct kernel_task *kernel_caller(const struct kernel *kernel)
{
	const struct cpu *cpu = machine_this_cpu(&kernel->sim);
	const struct perfsim_task *task =
		cpu ? perfsim_current_task() : frontend_task_on(&kernel->sim);

	return task ? kernel_task_of(task) : NULL;
}

/* Set up the state of events/, but for that of each CPU and task, and free it. */
void kernel_init(struct kernel *kernel);
void kernel_free(struct kernel *kernel);

/* Bracket a public call that holds the events lock. Returns 0, -EDEADLK or -EOWNERDEAD. */
int kernel_enter(struct kernel *kernel);
void kernel_leave(struct kernel *kernel);

/* Close every event and mapping, and drop the events lock, for a machine that is shutting down. */
void kernel_close_all(struct kernel *kernel);

#endif
