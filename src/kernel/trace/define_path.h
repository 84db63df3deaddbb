/*
 * Compiles the hit and the ring write for one variant. A path's file defines a constant
 * struct variant called path_variant, includes this, and starts its struct path with
 * PATH_FUNCTIONS.
 */
#include "src/kernel/events/path.h"
#include "src/kernel/events/sample.h"
#include "src/kernel/events/sideband.h"
#include "src/kernel/events/software.h"
#include "src/kernel/trace/define_hit.h"

DEFINE_HIT(path, &path_variant)

static void path_software_hit(uint32_t id, uint64_t count, struct perfsim_overflow *overflow)
{
	software_hit(&path_variant, this_cpu(), id, count, overflow);
}

static int path_write_sample(struct perfsim_event *event, const struct sample_template *template,
			     const void *raw, size_t raw_size)
{
	return sample_write(&path_variant, this_thread.cpu, event, template, raw, raw_size);
}

static void path_write_record(struct perfsim_event *event, const struct sideband_record *record,
			      const struct origin *origin)
{
	sideband_output(&path_variant, event, record, origin);
}

#define PATH_FUNCTIONS                                                         \
	.hit = path_hit, .fire = path_fire, .software_hit = path_software_hit, \
	.write_sample = path_write_sample, .write_record = path_write_record
