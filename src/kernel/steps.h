/*
 * The steps of a hit, a ring write and a tracepoint's last close that a path can replace.
 *
 * Each of the three algorithms is written once, as an always-inline function over a constant
 * struct steps. A step that is NULL is today's, step_NAME(), so the compiler leaves no trace of
 * the table. path.h turns a table into the functions that a machine calls.
 */
#ifndef KERNEL_STEPS_H
#define KERNEL_STEPS_H

#include "src/kernel/kernel.h"

struct ring;

/* What was hit: a tracepoint or a software event. */
struct source {
	uint32_t type, config;	       /* as the attrs of its events have them */
	const struct trace_call *call; /* NULL for a software event */
	uint32_t slot;		       /* the tracepoint's */
};

struct steps {
	bool points;   /* pass named points, and let a scheduler switch at them */
	bool unfenced; /* only if rcu_has_membarrier() */

	/* trace/hit.h */
	bool always_builds;  /* a record, even if no event on this CPU wants it */
	bool masks_software; /* an older design does so for a software event's hit too */
	uint8_t (*mask)(const struct steps *steps, struct kernel_cpu *cpu);
	void (*unmask)(const struct steps *steps, struct kernel_cpu *cpu, uint8_t flags);
	void *(*buffer)(const struct steps *steps, struct kernel_cpu *cpu);

	/* events/software.h */
	struct perfsim_event *(*first_event)(const struct steps *steps, struct kernel_cpu *cpu,
					     struct source source);
	struct perfsim_event *(*next_event)(const struct steps *steps, struct kernel_cpu *cpu,
					    struct source source,
					    const struct perfsim_event *event);
	void (*drop_software)(const struct steps *steps, struct kernel_cpu *cpu, uint32_t id);

	/* ring/output.h */
	bool (*publish)(const struct steps *steps, struct ring *ring);

	/* trace/release.h */
	int (*lock_registry)(struct kernel *kernel);
	void (*unlock_registry)(struct kernel *kernel);
	void (*await_readers)(struct kernel *kernel);

	/* trace/set_filter.h */
	void (*refuse_filter)(struct kernel *kernel);

	/* events/gate.h */
	void (*switch_out)(struct kernel_cpu *cpu, const struct perfsim_task *next);

	/* oprofile/oprofile.h */
	void (*abandon_profile)(struct backend *backend);
	void (*stop_profile)(struct backend *backend);
};

#define STEP(steps, name, ...) \
	((steps)->name ? (steps)->name(__VA_ARGS__) : step_##name(__VA_ARGS__))

/* A named point on the hot path. The plain path compiles it away, with the loads of its values. */
#define step_point(steps, name, object, a, b) \
	((steps)->points ? point(this_thread.cpu->machine, name, object, a, b) : (void)0)

ALWAYS_INLINE void step_read_lock(const struct steps *steps)
{
	if (steps->points)
		rcu_read_begin(this_thread.cpu->machine);
	else if (steps->unfenced)
		rcu_read_lock_unfenced();
	else
		rcu_read_lock_plain();
}

ALWAYS_INLINE void step_read_unlock(const struct steps *steps)
{
	if (steps->points)
		rcu_read_end(this_thread.cpu->machine);
	else if (steps->unfenced)
		rcu_read_unlock_unfenced();
	else
		rcu_read_unlock_plain();
}

#endif
