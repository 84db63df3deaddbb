/*
 * A hash table for each CPU, which all of its tracepoint and software events share.
 * Linux: struct swevent_hlist and find_swevent_head(), from April 2010.
 */
#ifndef KERNEL_HISTORY_DESIGNS_HASH_H
#define KERNEL_HISTORY_DESIGNS_HASH_H

#include "src/kernel/history/designs/define.h"

#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL /* 2^64 divided by it */

static inline struct perfsim_event **hash_bucket(struct kernel_cpu *cpu, struct source source)
{
	const uint64_t key = (uint64_t)source.type << 32 | source.config;

	return &design_cpu(cpu)->buckets[key * GOLDEN_RATIO >> (64 - HASH_BITS)];
}

ALWAYS_INLINE struct perfsim_event *skip_others(const struct variant *variant,
						struct perfsim_event *event, struct source source)
{
	for (; event && !event_is_of(event, source); event = READ_ONCE(event->next_listed))
		hit_point(variant, "hit.skipped", event, event->id, 0);
	return event;
}

static inline struct perfsim_event *hash_first(const struct variant *variant,
					       struct kernel_cpu *cpu, struct source source)
{
	return skip_others(variant, READ_ONCE(*hash_bucket(cpu, source)), source);
}

static inline struct perfsim_event *hash_next(const struct variant *variant,
					      struct kernel_cpu *cpu UNUSED, struct source source,
					      const struct perfsim_event *event)
{
	return skip_others(variant, READ_ONCE(event->next_listed), source);
}

#endif
