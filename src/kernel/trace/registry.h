/*
 * The tracepoints of one machine, and the probes on each.
 * Linux: ftrace_events, struct trace_event_call and kernel/tracepoint.c.
 */
#ifndef KERNEL_TRACE_REGISTRY_H
#define KERNEL_TRACE_REGISTRY_H

#include "sim/index.h"
#include "sim/lock.h"
#include "sim/rcu.h"
#include "src/kernel/events/kernel.h"
#include "src/kernel/trace/tracefs.h"

#include <perfsim/task.h>
#include <perfsim/tracepoint.h>

/* Linux's PERF_MAX_TRACE_SIZE: a record, and the four bytes of its size in a sample. */
#define TRACE_BUFFER_SIZE 8192

/* Each tracepoint fires from an address of its own, in the simulated kernel's text. */
#define FIRST_SITE 0xffffffff81100000ULL
#define SITE_SIZE 16

/* The bits of perfsim_tracepoint.flags. */
enum tracepoint_flag {
	TRACEPOINT_ALLOCATED = 1 << 0,
	TRACEPOINT_USER_FRAME = 1 << 1, /* its samples show where the task entered the kernel */
	TRACEPOINT_ANY_USER = 1 << 2,	/* anyone may read its records for their own task */
	TRACEPOINT_KPROBE = 1 << 3,	/* its fields are packed */
	TRACEPOINT_SOUND = 1 << 4, /* its format is ours, and needs no check at each registration */
	TRACEPOINT_UNNAMED = 1 << 5, /* only its own event can find it, and its id is 0 */
};

struct probe {
	struct probe *next;
	perfsim_probe_fn *function; /* NULL for perf's, which the hit inlines */
	void *data;
	struct probe **link; /* that points to it */
};

/* Told of a tracepoint's first probe, and when the last has gone. Linux: regfunc and unregfunc. */
struct probe_watch {
	void (*changed)(struct probe_watch *watch, bool is_probed);
};

/* A tracepoint, as one machine knows it. */
struct trace_call {
	struct probe *probes;	      /* RCU */
	struct perfsim_event **lists; /* for each CPU, the events scheduled in; while perf_users */
	uint16_t id;
	uint32_t fixed_size;
	/* Two tests in one: fixed_size - 1 while perf's probe is the only one, or else SIZE_MAX. */
	size_t perf_alone_above;
	struct probe perf_probe;

	struct perfsim_tracepoint *tracepoint;
	struct perfsim_frame site;
	uint32_t registrations;
	bool is_owned; /* the first registration is a module's or a kprobe's */
	uint32_t perf_users;
	void *path_data; /* for a path that keeps state of its own */
	uint32_t probe_count;
	struct probe_watch *watch;	  /* or NULL */
	struct trace_probe *trace_probes; /* the kprobes or uprobes that fire it, newest first */
	struct probe **last_link;	  /* where the next probe goes */
	struct index added_probes;	  /* those of perfsim_probe_add() */
	struct probe file_probe;	  /* tracefs's; it has a function while enabled */
	struct trace_file file;
	struct index_node by_id, by_name, by_system;
	struct rcu_deferred rcu;
};

struct call_table {
	struct rcu_deferred rcu;
	uint32_t size;
	struct trace_call *calls[]; /* by the tracepoint's slot */
};

/* The cold parts of opening, filtering and closing a tracepoint's event that can be replaced. */
struct perf_hooks {
	/* Optional. Under the lock, before @event is one of the perf_users of @call. */
	void (*acquiring)(struct trace_call *call, struct perfsim_event *event);
	/* Optional: change how an event's new @filter is evaluated. Returns 0 or -ENOMEM. */
	int (*adopt_filter)(struct perfsim_filter *filter);
	/* Drop the lock, when a filter has been refused. */
	void (*unlock_after_refusal)(struct kernel *kernel);
	/* Bracket a close. */
	int (*lock_to_close)(struct kernel *kernel);
	void (*unlock_after_close)(struct kernel *kernel);
	/* At the last close, between removing the probe and freeing what it uses. */
	void (*await_readers)(struct kernel *kernel);
};

/* For the entry of system calls, or their exit. */
struct syscall_order {
	int named_probes;
	bool raw_is_last;
};

struct registry {
	struct call_table *table; /* RCU */
	char *buffers; /* for each CPU and context; while any tracepoint has perf users */

	/* RCU. Kprobes are found by their function, and uprobes by their offset. */
	struct index probes_by_place;

	_Alignas(CACHE_LINE) struct lock lock; /* Linux's event_mutex: for any change */
	uint32_t buffer_users;
	struct index by_id, by_name, by_system; /* each has every call that has a name */
	int ids_in_use;				/* all from 1 to this, and perhaps more */
	struct index modules, probes_by_serial;
	uint64_t last_probe;
	struct probe_host *probe_host; /* NULL unless the machine runs real programs */
	struct perf_hooks hooks;
	struct syscall_order at_entry, at_exit;
	struct tracing *tracing; /* tracefs/instance.h; NULL until tracefs needs it */
};

/* Returns 0 or -ENOMEM. */
int registry_init(struct kernel *kernel);
void registry_free(struct kernel *kernel);

/* Bracket a public call that holds the registry's lock. Returns 0, -EDEADLK or -EOWNERDEAD. */
int registry_enter(struct kernel *kernel);
void registry_leave(struct kernel *kernel);

/* In a read section or under the lock: @tracepoint on this machine, or NULL. */
ALWAYS_INLINE struct trace_call *registry_lookup(const struct registry *registry,
						 const struct perfsim_tracepoint *tracepoint)
{
	const struct call_table *table = load_acquire(registry->table);
	const uint32_t slot = READ_ONCE(tracepoint->slot);

	return likely(slot < table->size) ? load_acquire(table->calls[slot]) : NULL;
}

/* The rest needs the lock. */

/* As registry_lookup(), but NULL comes with a reason: return -ENOENT. */
struct trace_call *registry_require(const struct registry *registry,
				    const struct perfsim_tracepoint *tracepoint);
struct trace_call *registry_find_id(const struct registry *registry, uint64_t id);

/* The tracepoint @name of the system that is called by the @length bytes at @system, or NULL. */
struct trace_call *registry_find_name(const struct registry *registry, const char *system,
				      size_t length, const char *name);

/* Of that system's tracepoints, the first with an id above @id, or NULL. */
struct trace_call *registry_next_in(const struct registry *registry, const char *system,
				    size_t length, uint16_t id);

/* In order of id. */
#define for_each_call(call, registry) \
	index_for_each(call, &(registry)->by_id, struct trace_call, by_id)

/* Register each of @count tracepoints, or none. Returns 0 or perfsim_tracepoint_register()'s. */
int registry_add_all(struct kernel *kernel, struct perfsim_tracepoint *const *tracepoints,
		     size_t count);

/* Register a tracepoint for the module or kprobe that owns it. Returns its id, or an error. */
int registry_add_owned(struct kernel *kernel, struct perfsim_tracepoint *tracepoint);

/* Remove owned tracepoints that have no users, and wait for a grace period. */
void registry_remove_owned(struct kernel *kernel, struct perfsim_tracepoint *const *tracepoints,
			   size_t count);

/* The events and probes on @call, and its registrations after the first. */
int registry_count_users(const struct trace_call *call);

#endif
