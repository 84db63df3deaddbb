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

struct steps {
	bool points; /* pass named points, and let a scheduler switch at them */

	/* trace/hit.h */
	struct perfsim_event *(*first_event)(const struct steps *steps, struct kernel_cpu *cpu,
					     const struct trace_call *call);
	struct perfsim_event *(*next_event)(const struct steps *steps, struct kernel_cpu *cpu,
					    const struct trace_call *call,
					    const struct perfsim_event *event);
	void *(*buffer)(const struct steps *steps, struct kernel_cpu *cpu);

	/* events/software.h */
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

/* A named point on the hot path. The plain path compiles it away. */
ALWAYS_INLINE void step_point(const struct steps *steps, const char *name, const void *object,
			      uint64_t a, uint64_t b)
{
	if (steps->points)
		point(this_thread.cpu->machine, name, object, a, b);
}

ALWAYS_INLINE void step_read_lock(const struct steps *steps)
{
	if (steps->points)
		rcu_read_begin(this_thread.cpu->machine);
	else
		rcu_read_lock_plain();
}

ALWAYS_INLINE void step_read_unlock(const struct steps *steps)
{
	if (steps->points)
		rcu_read_end(this_thread.cpu->machine);
	else
		rcu_read_unlock_plain();
}

#endif
