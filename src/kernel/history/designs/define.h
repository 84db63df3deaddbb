/*
 * Compiles the hit for a design's variant, once without named points and once with them. All else
 * on its path is today's, so that a comparison measures the design alone.
 */
#ifndef KERNEL_HISTORY_DESIGNS_DEFINE_H
#define KERNEL_HISTORY_DESIGNS_DEFINE_H

#include "src/kernel/history/design.h"
#include "src/kernel/trace/define_hit.h"

ALWAYS_INLINE bool event_is_of(const struct perfsim_event *event, struct source source)
{
	return event->attr.type == source.type && event->attr.config == source.config;
}

ALWAYS_INLINE void design_software_hit(const struct variant *variant, struct kernel_cpu *cpu,
				       uint32_t id, uint64_t count,
				       struct perfsim_overflow *overflow)
{
	const uint8_t flags = variant->masks_software ? variant->mask(variant, cpu) : 0;

	software_hit(variant, cpu, id, count, overflow);
	if (variant->masks_software)
		variant->unmask(variant, cpu, flags);
}

#define DEFINE_HITS(name, list_fn, ...)                                                      \
	static const struct variant name##_variant = { .always_builds = true, __VA_ARGS__ }; \
	DEFINE_HIT(name, &name##_variant)                                                    \
	static void name##_software_hit(uint32_t id, uint64_t count,                         \
					struct perfsim_overflow *overflow)                   \
	{                                                                                    \
		design_software_hit(&name##_variant, this_cpu(), id, count, overflow);       \
	}                                                                                    \
	static const struct path name = { .hit = name##_hit,                                 \
					  .fire = name##_fire,                               \
					  .software_hit = name##_software_hit,               \
					  .list = (list_fn) }

/* @list is as in struct path, and @acquiring as in struct design. The rest are members of struct
 * variant. */
#define DEFINE_DESIGN(name, list, acquiring, ...)                    \
	DEFINE_HITS(plain, list, __VA_ARGS__);                       \
	DEFINE_HITS(with_points, list, .points = true, __VA_ARGS__); \
	const struct design name = { &plain, &with_points, acquiring }

#endif
