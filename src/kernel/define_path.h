/*
 * Compiles the hot algorithms for one table of steps. A path's file defines a constant
 * struct steps called path_steps, includes this, and starts its struct path with PATH_FUNCTIONS.
 */
#include "src/kernel/events/sample.h"
#include "src/kernel/events/sideband.h"
#include "src/kernel/events/software.h"
#include "src/kernel/path.h"
#include "src/kernel/trace/hit.h"
#include "src/kernel/trace/release.h"
#include "src/kernel/trace/set_filter.h"

static void path_hit(const struct perfsim_tracepoint *tracepoint, const void *args, size_t size)
{
	hit(&path_steps, this_cpu(), tracepoint, args, size);
}

static void path_software_hit(uint32_t id, uint64_t count, struct perfsim_overflow *overflow)
{
	software_hit(&path_steps, this_cpu(), id, count, overflow);
}

static int path_write_sample(struct perfsim_event *event, const struct perfsim_overflow *overflow)
{
	return sample_write(&path_steps, event->attr.sample_type, event, overflow);
}

static void path_write_record(struct perfsim_event *event, const struct sideband_record *record,
			      const struct origin *origin)
{
	sideband_output(&path_steps, event, record, origin);
}

static void path_release(struct kernel *kernel, struct trace_call *call)
{
	release_tracepoint(&path_steps, kernel, call);
}

static int path_set_filter(struct perfsim_event *event, const char *text)
{
	return set_tracepoint_filter(&path_steps, event, text);
}

static void path_switch_out(struct kernel_cpu *cpu, const struct perfsim_task *next)
{
	STEP(&path_steps, switch_out, cpu, next);
}

static void path_abandon_profile(struct backend *backend)
{
	STEP(&path_steps, abandon_profile, backend);
}

static void path_stop_profile(struct backend *backend)
{
	STEP(&path_steps, stop_profile, backend);
}

#define PATH_FUNCTIONS                                                                             \
	.hit = path_hit, .software_hit = path_software_hit, .write_sample = path_write_sample,     \
	.write_record = path_write_record, .release = path_release, .set_filter = path_set_filter, \
	.switch_out = path_switch_out, .abandon_profile = path_abandon_profile,                    \
	.stop_profile = path_stop_profile
