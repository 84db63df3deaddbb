/*
 * An event, and its life from allocation to free. Linux: struct perf_event.
 */
#ifndef KERNEL_EVENTS_EVENT_H
#define KERNEL_EVENTS_EVENT_H

#include "src/kernel/events/attr.h"
#include "src/kernel/events/kernel.h"
#include "src/kernel/events/template.h"

#include <signal.h>

/* One CPU's account. A line each, since inherited events write to theirs side by side. */
union tally_row {
	struct perfsim_hits hits;
	_Alignas(CACHE_LINE) char line[CACHE_LINE];
};

struct perfsim_event {
	/* What a hit touches. */
	struct perfsim_event *next_listed; /* on a CPU's list for a tracepoint or software event */
	const struct perfsim_filter *filter; /* the root's */
	struct perfsim_hits *tally;	     /* the root's row for the CPU that it is on */
	uint64_t count;
	bool excludes_site;
	bool is_sampling;
	bool samples_every_hit; /* and nothing else is due: no period, limit or signal */
	uint8_t template_use;	/* enum template_use */
	enum perfsim_event_state state;
	perfsim_overflow_fn *handler;
	void *handler_data;
	struct perfsim_event *root; /* the event that it was inherited from, or itself */
	struct ring *ring;	    /* RCU; only a root has one */
	uint64_t id;
	clockid_t clock_id;
	uint32_t wakeup_samples; /* attr.wakeup_events, unless that is a watermark */
	struct perfsim_hw_event hw;
	struct sample_template template; /* made when it is scheduled in, if it uses one */
	union {
		struct perf_event_attr attr;
		union event_attr whole_attr;
	};

	/* Its place in its context, to which these belong. */
	struct kernel *kernel;
	struct event_context *context;
	const struct pmu *pmu;
	const struct pmu *group_pmu; /* the one that schedules its group */
	int on_cpu;		     /* while it is active, or -1 */
	bool is_attached;
	void (*commit)(
		void); /* if not NULL, its driver starts it here, once all groups are added */
	struct perfsim_event **listed_at; /* for a software driver, while it is scheduled in */
	struct cds_list_head context_node, group_node, sideband_node;
	struct perfsim_event *leader;
	struct cds_list_head siblings, sibling_node;
	bool is_software_group; /* a leader's: no member has ever needed a counter */
	uint32_t sibling_count;
	uint32_t readable_members; /* a leader's: a number of members that all of them can read */
	uint32_t old_members;	   /* of the group that it was in, if reads still have that size */
	uint32_t group_generation; /* changes with the group's members */
	const struct cgroup *cgroup;
	struct stopwatch cgroup_watch;
	uint64_t time_enabled, time_running, time_stamp;

	/* Overflows. */
	uint64_t overflow_tick, overflows_in_tick;
	bool is_throttled;
	uint64_t last_overflow_time, count_at_tick;
	int32_t overflow_limit;
	struct timer timer; /* for a clock event */

	/* For the mapped page. */
	bool offers_rdpmc;
	uint16_t pmc_width;

	struct aux_area *aux_target; /* a root's: where its next transaction goes */
	struct aux_area *aux;	     /* while it has a transaction open there */

	/* Deferred work. */
	struct irq_work work;
	bool must_disable, must_wake, must_trap;
	int pending_signal;	  /* from an overflow until the next wakeup, whoever listens */
	uint64_t count_at_signal; /* the count at that wakeup */
	uint64_t trap_addr;

	/* Listeners, under the wake lock. */
	struct cds_list_head ring_node, listener_node;
	bool is_heard; /* it has had a descriptor, a wakeup function or a poll */
	perfsim_wakeup_fn *on_wakeup;
	perfsim_signal_fn *on_signal;
	bool is_async;
	void (*on_ready)(void *data, bool is_ready);
	void *wakeup_data, *signal_data, *ready_data;
	int fd;
	uint32_t wakeups;

	/* The rest is under the events lock. */
	struct cds_list_head node, owner_node;
	struct cds_list_head children, child_node;
	uint64_t child_count, child_enabled, child_running; /* of children that have exited */
	uint64_t lost;
	union tally_row *tallies; /* a root's: one row, or one for each CPU */
	uint32_t references;	  /* the handle, each mapping, and each poll in progress */
	bool is_closed, in_kernel, gates_after_exec;
	uint32_t mappings, aux_mappings; /* the second are among the first */
	struct rcu_deferred rcu;
};

/* The member of @leader's group after @member, or NULL. */
static inline struct perfsim_event *group_next(const struct perfsim_event *leader,
					       const struct perfsim_event *member)
{
	const struct cds_list_head *next =
		member == leader ? leader->siblings.next : member->sibling_node.next;

	return next == &leader->siblings ? NULL
					 : cds_list_entry(next, struct perfsim_event, sibling_node);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): @member is declared here */
#define for_each_member(member, leader) \
	for (struct perfsim_event *member = (leader); member; member = group_next(leader, member))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool event_is_software(const struct perfsim_event *event)
{
	return event->pmu->ops.flags & PERFSIM_PMU_SOFTWARE;
}

static inline bool event_uses_frequency(const struct perfsim_event *event)
{
	return event->attr.freq && event->attr.sample_freq;
}

static inline bool event_excludes(const struct perfsim_event *event,
				  const struct perfsim_frame *frame)
{
	return frame->kernel ? event->attr.exclude_kernel : event->attr.exclude_user;
}

/* The default clock is not CLOCK_MONOTONIC on Linux, though it is here. */
static inline bool event_same_clock(const struct perfsim_event *a, const struct perfsim_event *b)
{
	return a->attr.use_clockid == b->attr.use_clockid && a->clock_id == b->clock_id;
}

static inline struct perfsim_hits *event_tally(const struct perfsim_event *event, int cpu)
{
	return &event->root->tallies[event->hw.cpu < 0 ? cpu : 0].hits;
}

/* Run the driver's @operation, if it has one. */
#define PMU_CALL(event, operation) \
	((event)->pmu->ops.operation ? (event)->pmu->ops.operation(event) : (void)0)

/* These need the events lock, except event_destroy(). */

struct event_request {
	const union event_attr *attr;
	struct perfsim_task *task;
	int cpu;
	struct perfsim_event *leader; /* or NULL */
	struct perfsim_event *root;   /* to inherit from, or NULL */
	perfsim_overflow_fn *handler; /* for an in-kernel counter */
	void *handler_data;
	bool in_kernel;
};

/* Make an event that its PMU has taken, and that is in no context yet. */
int event_create(struct kernel *kernel, const struct event_request *request,
		 struct perfsim_event **created);
/* Be done with an event that is in no context. kernel_leave() destroys it. */
void event_discard(struct perfsim_event *event);
void event_destroy(struct perfsim_event *event);
/* Add an event that has a handle to the kernel's census (1), or take it out (-1). */
void event_account(const struct perfsim_event *event, int change);
void event_put(struct perfsim_event *event);
/* Drop the handle and every mapping. */
void event_abandon(struct perfsim_event *event);
void event_with_children(struct perfsim_event *event, void (*action)(struct perfsim_event *event));
#define refuse_no_event() refuse(EBADF, "the event is NULL")

/* As kernel_enter(), for a call on a handle. Also returns -EBADF. */
int event_enter(const struct perfsim_event *event);

/* Set the count, other than by counting. This runs where the event's context belongs. */
static inline void event_set_count(struct perfsim_event *event, uint64_t count)
{
	__atomic_add_fetch(&event->count_at_signal, count - READ_ONCE(event->count),
			   __ATOMIC_RELAXED);
	WRITE_ONCE(event->count, count);
}

/* From now on each hit takes an overflow. Those that did not have left no signal pending. */
static inline void event_leave_fast_path(struct perfsim_event *event)
{
	if (event->is_sampling && event->samples_every_hit &&
	    READ_ONCE(event->count) != READ_ONCE(event->count_at_signal))
		WRITE_ONCE(event->pending_signal, POLL_IN);
	WRITE_ONCE(event->samples_every_hit, false);
	WRITE_ONCE(event->template_use, TEMPLATE_IS_UNUSED);
}

#endif
