/*
 * The hot path as Linux had it from 2009 to May 2010. Each design is a file in designs/ that names
 * the parts in which it differs from today's, and a row in design.c.
 */
#ifndef KERNEL_HISTORY_DESIGN_H
#define KERNEL_HISTORY_DESIGN_H

#include "src/kernel/events/path.h"
#include "src/kernel/trace/registry.h"

#define HASH_BITS 8

struct design {
	const struct path *plain, *with_points; /* only the members that it replaces */
	void (*acquiring)(struct trace_call *call, struct perfsim_event *event); /* a perf hook */
};

/* What only the older designs keep for a CPU. */
struct design_cpu {
	_Alignas(CACHE_LINE) struct perfsim_masking masking;
	uint64_t masked_since;
	struct perfsim_event *buckets[1 << HASH_BITS];
};

/* The machine's path_data. */
struct design_state {
	struct path path; /* today's, with the design's members in place of its own */
	struct design_cpu cpus[];
};

extern const struct design walk_design, hash_design, single_design, unmasked_design;

static inline struct design_cpu *design_cpu(const struct kernel_cpu *cpu)
{
	struct design_state *state = kernel_of(cpu->sim.machine)->path_data;

	return &state->cpus[cpu->sim.number];
}

/* Give @kernel's path the design that its options name. Returns 0, -EINVAL or -ENOMEM. */
int design_install(struct kernel *kernel);

#endif
