/*
 * The attr.type of the kprobe and uprobe PMUs, and how their attrs point to a name.
 */
#ifndef KERNEL_EVENTS_PROBE_TYPES_H
#define KERNEL_EVENTS_PROBE_TYPES_H

#include <perfsim/pmu.h>

/* Past every type that another PMU can be given. */
#define KPROBE_TYPE (PERF_TYPE_MAX + PERFSIM_MAX_PMUS)
#define UPROBE_TYPE (KPROBE_TYPE + 1)

/* In config1, in place of a pointer that a front end could not read from. */
#define UNREADABLE_NAME 1

static inline bool type_is_probe(uint32_t type)
{
	return type == KPROBE_TYPE || type == UPROBE_TYPE;
}

/* Whether a tracepoint's hits are what an event of @type counts. */
static inline bool type_is_tracing(uint32_t type)
{
	return type == PERF_TYPE_TRACEPOINT || type_is_probe(type);
}

#endif
