/*
 * A path: the hot algorithms, compiled for one table of steps. A machine picks one for life.
 */
#ifndef KERNEL_PATH_H
#define KERNEL_PATH_H

#include "src/kernel/events/event.h"
#include "src/kernel/steps.h"

struct origin;
struct sideband_record;

struct path {
	void (*hit)(const struct perfsim_tracepoint *tracepoint, const void *args, size_t size);
	void (*software_hit)(uint32_t id, uint64_t count, struct perfsim_overflow *overflow);
	/* Any sample. Returns 0, -ENOSPC or -E2BIG. */
	int (*write_sample)(struct perfsim_event *event, const struct perfsim_overflow *overflow);
	/* Optional: a sampler that writes one sample_type to the ring faster, or NULL. */
	sampler_fn *(*fast_sampler)(uint64_t sample_type);
	/* Any other record. */
	void (*write_record)(struct perfsim_event *event, const struct sideband_record *record,
			     const struct origin *origin);
	/* One event fewer uses a tracepoint. */
	void (*release)(struct kernel *kernel, struct trace_call *call);
	int (*set_filter)(struct perfsim_event *event, const char *text);
	/* Take the current task's events off @cpu, which is about to run @next. */
	void (*switch_out)(struct kernel_cpu *cpu, const struct perfsim_task *next);
	/* Release OProfile's counters, after a failed start and at stop. */
	void (*abandon_profile)(struct backend *backend);
	void (*stop_profile)(struct backend *backend);

	/* Optional, for the older designs. The list that an event of @source goes on: */
	struct perfsim_event **(*list)(struct kernel_cpu *cpu, struct source source);
	/* Under the registry's lock, before @event is one of the perf_users of @call: */
	void (*acquiring)(struct trace_call *call, struct perfsim_event *event);
	/* Change how an event's new @filter is evaluated. Returns 0 or -ENOMEM. */
	int (*adopt_filter)(struct perfsim_filter *filter);
};

extern const struct path plain_path, path_with_points;

/* Only the paths with points test for a gated task, so that gating costs other machines nothing. */
static inline bool path_needs_points(const struct perfsim_machine_options *options)
{
	return options->points || options->task_gating;
}

#endif
