/*
 * The tracepoints of one machine, and the probes on each.
 * Linux: ftrace_events, struct trace_event_call and kernel/tracepoint.c.
 */
#ifndef KERNEL_TRACE_REGISTRY_H
#define KERNEL_TRACE_REGISTRY_H

#include "sim/list.h"
#include "sim/lock.h"
#include "sim/rcu.h"
#include "src/kernel/trace/tracefs.h"

#include <perfsim/task.h>
#include <perfsim/tracepoint.h>

/* Linux's PERF_MAX_TRACE_SIZE: a record, and the four bytes of its size in a sample. */
#define TRACE_BUFFER_SIZE 8192

#define KPROBE_HASH_BITS 6
#define NAME_BUCKETS 64

struct kernel;

/* The bits of perfsim_tracepoint.flags. */
enum tracepoint_flag {
	TRACEPOINT_ALLOCATED = 1 << 0,
	TRACEPOINT_USER_FRAME = 1 << 1, /* its samples show where the task entered the kernel */
	TRACEPOINT_ANY_USER = 1 << 2,	/* anyone may read its records for their own task */
	TRACEPOINT_KPROBE = 1 << 3,	/* its samples show the frame of the call that it caught */
	TRACEPOINT_SOUND = 1 << 4, /* its format is ours, and needs no check at each registration */
};

struct probe {
	struct probe *next;
	perfsim_probe_fn *function; /* NULL for perf's, which the hit inlines */
	void *data;
};

/* A tracepoint, as one machine knows it. */
struct trace_call {
	struct probe *probes;	      /* RCU */
	struct perfsim_event **lists; /* for each CPU, the events scheduled in; while perf_users */
	uint16_t id;
	bool perf_is_alone; /* its probe is on, and no other */
	uint32_t fixed_size;
	struct probe perf_probe;

	struct perfsim_tracepoint *tracepoint;
	struct perfsim_frame site;
	struct trace_call *next_named; /* in its bucket */
	uint32_t registrations;
	bool is_owned; /* the first registration is a module's or a kprobe's */
	uint32_t perf_users;
	struct perfsim_event *only_event; /* the shortcut of history/designs/single.h */
	uint32_t probe_count;
	struct probe file_probe; /* the second consumer's; it has a function while enabled */
	struct trace_file file;
	struct cds_list_head node;
	struct rcu_deferred rcu;
};

struct call_table {
	struct rcu_deferred rcu;
	uint32_t size;
	struct trace_call *calls[]; /* by the tracepoint's slot */
};

struct registry {
	struct call_table *table; /* RCU */
	char *buffers; /* for each CPU and context; while any tracepoint has perf users */

	struct kprobe *kprobes[1 << KPROBE_HASH_BITS]; /* RCU; by their function */

	_Alignas(CACHE_LINE) struct lock lock; /* Linux's event_mutex: for any change */
	uint32_t buffer_users;
	uint32_t call_count;
	struct cds_list_head calls; /* in order of id */
	struct trace_call *by_name[NAME_BUCKETS];
	struct module *modules;
	uint64_t last_kprobe;
};

void registry_init(struct registry *registry);
void registry_free(struct kernel *kernel);

/* For registry_free(), once it has removed their tracepoints. */
void modules_free(struct registry *registry);
void kprobes_free(struct registry *registry);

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

/* Once @probe is off, hits may be running it until a grace period has passed. */
void probe_attach(struct trace_call *call, struct probe *probe);
void probe_detach(struct trace_call *call, const struct probe *probe);

/* Give @tracepoint its process-wide slot, if it has none. Returns 0 or -ENOSPC. */
int tracepoint_take_slot(struct perfsim_tracepoint *tracepoint);

/* The fill function of a tracepoint whose arguments are a whole record. */
void tracepoint_copy_fields(void *record, const void *given, size_t size);

#endif
