/*
 * Compiles hit.c once more, for the variant of the file that includes this.
 */
#ifndef KERNEL_TRACE_DEFINE_HIT_H
#define KERNEL_TRACE_DEFINE_HIT_H

#define HIT_WITHOUT_ENTRY
#include "src/kernel/trace/hit.c" /* NOLINT(bugprone-suspicious-include) */

/* Define @name_hit() and @name_fire(), for a struct path. */
#define DEFINE_HIT(name, variant)                                                             \
	static void name##_hit(const struct perfsim_tracepoint *tracepoint, const void *args, \
			       size_t size)                                                   \
	{                                                                                     \
		run_hit(variant, this_cpu(), hit_of(tracepoint, args, size));                 \
	}                                                                                     \
	static void name##_fire(const struct hit *hit)                                        \
	{                                                                                     \
		run_hit(variant, this_cpu(), *hit);                                           \
	}

#endif
