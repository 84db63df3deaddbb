/*
 * Task gating. Linux has no counterpart: it was posted in 2011 and never merged.
 */
#ifndef KERNEL_EVENTS_GATE_H
#define KERNEL_EVENTS_GATE_H

#include "src/kernel/events/variant.h"

/* Gate the current task, or let it go. Task context. */
void gate_set(struct kernel_cpu *cpu, bool gated);

/* The current task is in exec: gate it if one of its events asks. It needs the events lock. */
void gate_at_exec(struct kernel_cpu *cpu);

/*
 * Whether a hit is a gated task's own. An interrupt's is not, whichever task it landed on.
 * The plain paths compile this away: see path_needs_points().
 */
ALWAYS_INLINE bool gate_drops_hit(const struct variant *variant, const struct kernel_cpu *cpu)
{
	return variant->points && unlikely(cpu->sim.current->gated) &&
	       cpu->sim.context == PERFSIM_TASK;
}

#endif
