/*
 * The parts of a hit that can be replaced when it is compiled.
 *
 * The hit and the ring write are written once, as always-inline functions over a constant struct
 * variant. A member that is NULL means default_NAME(), so the compiler leaves no trace of the
 * table. trace/define_path.h compiles one variant into the functions that a machine calls.
 */
#ifndef KERNEL_EVENTS_VARIANT_H
#define KERNEL_EVENTS_VARIANT_H

#include "src/kernel/events/kernel.h"
#include "src/kernel/ring/output.h"

/* What was hit: a tracepoint or a software event. */
struct source {
	uint32_t type, config;	     /* as the attrs of its events have them */
	struct perfsim_event **list; /* of its events that are scheduled in on this CPU */
	const void *data;	     /* their hw.data, which is NULL for a software event */
};

struct variant {
	bool points;   /* pass named points, and let a scheduler switch at them */
	bool unfenced; /* only if rcu_has_membarrier() */

	/* A tracepoint's hit. */
	bool always_builds;  /* a record, even if no event on this CPU wants it */
	bool masks_software; /* mask and unmask bracket a software event's hit too */
	uint8_t (*mask)(const struct variant *variant, struct kernel_cpu *cpu);
	void (*unmask)(const struct variant *variant, struct kernel_cpu *cpu, uint8_t flags);
	void *(*buffer)(const struct variant *variant, struct kernel_cpu *cpu);

	/* Any hit: software.h. */
	struct perfsim_event *(*first_event)(const struct variant *variant, struct kernel_cpu *cpu,
					     struct source source);
	struct perfsim_event *(*next_event)(const struct variant *variant, struct kernel_cpu *cpu,
					    struct source source,
					    const struct perfsim_event *event);
	void (*drop_software)(const struct variant *variant, struct kernel_cpu *cpu, uint32_t id);

	/* Any record: record.h. */
	bool (*publish)(bool points, struct ring *ring);
};

#define VARY(variant, name, ...) \
	((variant)->name ? (variant)->name(__VA_ARGS__) : default_##name(__VA_ARGS__))

#define hit_point(variant, name, object, a, b) point_if((variant)->points, name, object, a, b)

ALWAYS_INLINE void hit_read_lock(const struct variant *variant)
{
	if (variant->points)
		rcu_read_begin(this_thread.cpu->machine);
	else if (variant->unfenced)
		rcu_read_lock_unfenced();
	else
		rcu_read_lock_plain();
}

ALWAYS_INLINE void hit_read_unlock(const struct variant *variant)
{
	if (variant->points)
		rcu_read_end(this_thread.cpu->machine);
	else if (variant->unfenced)
		rcu_read_unlock_unfenced();
	else
		rcu_read_unlock_plain();
}

#endif
