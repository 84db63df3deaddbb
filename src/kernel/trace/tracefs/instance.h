/*
 * What tracefs keeps: an instance for its top folder, and one for each folder of instances/.
 * Linux: struct trace_array and struct trace_event_file.
 *
 * None of it exists until a file that has state is first used. The registry's lock guards it all,
 * and every function here needs that lock unless it says otherwise.
 */
#ifndef KERNEL_TRACE_TRACEFS_INSTANCE_H
#define KERNEL_TRACE_TRACEFS_INSTANCE_H

#include "src/kernel/fs/node.h"
#include "src/kernel/ftrace_ring/buffer.h"
#include "src/kernel/trace/registry.h"
#include "src/kernel/trace/tracefs/error_log.h"
#include "src/kernel/trace/tracefs/options.h"
#include "src/kernel/trace/tracefs/pids.h"

#define MAX_INSTANCES 1024
#define TASK_SLOTS 32768

struct instance_cpu {
	bool is_masked;		/* by tracing_cpumask */
	bool has_pipe;		/* a trace_pipe that reads it is open */
	uint32_t trace_readers; /* open `trace` files that read it */
};

struct instance {
	/* What a hit reads. */
	struct ftrace_buffer *buffer;
	struct tracing *tracing;
	bool is_choosy; /* it leaves out some CPU or some task */
	uint32_t options;
	struct pid_list pids, no_pids;

	struct kernel *kernel;
	struct ftrace_buffer *spare; /* what `snapshot` shows, or NULL */
	struct cds_list_head node;
	long serial; /* by which a node knows it, as its part: 0 for the top folder's */
	char *name;
	uint32_t open_files;
	struct index events; /* by id: those that it has ever enabled or given a filter */
	bool is_on, is_paused;
	bool is_expanded; /* the top folder's buffer is small until it is wanted */
	uint32_t wake_percent;
	const struct trace_clock *clock;
	struct error_log log;
	struct cds_list_head pipes; /* under the machine's wake lock */
	struct instance_cpu cpus[];
};

/* A tracepoint, as one instance knows it. */
struct instance_event {
	struct probe probe;
	struct instance *instance;
	struct trace_call *call;
	struct trace_file *file; /* its filter: the tracepoint's own in the top folder, or @own */
	/* For a switch or a wakeup, where its record has the pid of the other task; or 0. */
	uint16_t next_pid_at, woken_pid_at;
	uint8_t hidden_depth; /* of preemption: the hit's own, which only a system call's shows */
	bool is_enabled, was_enabled;
	struct trace_file own;
	struct index_node node;
};

struct tracing {
	/* The task that last wrote, for each remainder of its id. NULL until a buffer has pages. */
	const struct perfsim_task **tasks;
	struct cds_list_head instances; /* oldest first, so the top folder's leads */
	uint32_t names_wanted;		/* by saved_cmdlines_size, or 0 */
	uint32_t instance_count, enabled_events;
	uint32_t fork_followers; /* instances with event-fork; it is read without the lock */
	pid_t last_exited;	 /* or 0: it is yet to be taken off their lists */
	long last_serial;
	uint64_t counter, latest_time; /* of the clocks "counter" and "global" */
	struct index printers;	       /* by id */
};

#define for_each_instance(each, tracing) cds_list_for_each_entry(each, &(tracing)->instances, node)

/* The top folder's instance, made if need be; or NULL if there is no memory. */
struct instance *instance_top(struct kernel *kernel);

/* Take the lock, and find the instance of @node. Returns 0, or an errno without the lock. */
int instance_enter(const struct fs_node *node, struct instance **instance);

/* Drop the lock, and return @result. */
int instance_leave(struct instance *instance, int result);

/* These take the lock, for the folder instances/. */
int instances_list(const struct fs_node *folder, const struct fs_kind *kind, fs_child_fn *visit,
		   void *data);
int instance_mkdir(const struct fs_node *folder, const char *name);
int instance_rmdir(const struct fs_node *folder, const char *name);

/* What @instance keeps for @call, or NULL. */
struct instance_event *instance_find_event(const struct instance *instance,
					   const struct trace_call *call);

/* The same, made if need be. NULL means that there is no memory. */
struct instance_event *instance_get_event(struct instance *instance, struct trace_call *call);

/* The CPU whose clock says what time it is for this thread: its own, or else the first. */
static inline struct cpu *instance_callers_cpu(const struct instance *instance)
{
	return machine_this_cpu(&instance->kernel->sim) ?: machine_cpu(&instance->kernel->sim, 0);
}

/* Recompute is_choosy. */
void instance_note_choices(struct instance *instance);

/* @call has just left the registry. Whatever was recorded of it goes, since its id is free. */
void tracing_forget(struct registry *registry, struct trace_call *call);

/* Disable every event and free every instance, when no hit can be running. */
void tracing_free(struct registry *registry);

#endif
