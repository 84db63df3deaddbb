/*
 * A path: the hit and the ring write, compiled for one variant. A machine picks one for life.
 */
#ifndef KERNEL_EVENTS_PATH_H
#define KERNEL_EVENTS_PATH_H

#include "src/kernel/events/event.h"
#include "src/kernel/events/variant.h"

#include <perfsim/tracepoint.h>

struct hit;
struct origin;
struct sideband_record;

struct path {
	void (*hit)(const struct perfsim_tracepoint *tracepoint, const void *args, size_t size);
	void (*fire)(const struct hit *hit); /* the same, with a count or a frame */
	void (*software_hit)(uint32_t id, uint64_t count, struct perfsim_overflow *overflow);
	/* Any sample: sample_write(), on this thread's CPU. */
	int (*write_sample)(struct perfsim_event *event, const struct sample_template *template,
			    const void *raw, size_t raw_size);
	/* Any other record. */
	void (*write_record)(struct perfsim_event *event, const struct sideband_record *record,
			     const struct origin *origin);
	/* Optional: the list that an event of @source goes on, if that is not the source's own. */
	struct perfsim_event **(*list)(struct kernel_cpu *cpu, struct source source);
};

/* Only the paths with points test for a gated task, or talk to ThreadSanitizer. Others pay nothing.
 */
static inline bool path_needs_points(const struct perfsim_machine_options *options)
{
	return options->points || options->task_gating || tsan_is_blind();
}

#endif
