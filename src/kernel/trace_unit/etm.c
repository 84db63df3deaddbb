/*
 * The cs_etm driver, with an ETR as its sink. That has a circular buffer of its own and never
 * interrupts, so trace reaches the AUX area only when the event stops.
 * Linux: coresight-etm-perf.c and coresight-tmc-etr.c in drivers/hwtracing/coresight/.
 */
#include "src/kernel/trace_unit/unit.h"

#include <string.h>

struct etr {
	struct etm_encoder encoder;
	uint64_t written; /* in whole frames, since the event started */
	uint8_t buffer[]; /* as long as the AUX area */
};

static void sink(const struct perfsim_aux_handle *handle, const struct packets *frames)
{
	struct etr *etr = handle->data;

	for (size_t at = 0; at < frames->size; at += ETM_FRAME_SIZE) {
		memcpy(etr->buffer + etr->written % handle->length, frames->bytes + at,
		       ETM_FRAME_SIZE);
		etr->written += ETM_FRAME_SIZE;
	}
}

static void etm_start(struct perfsim_event *event)
{
	if (perfsim_aux_begin(event))
		return;

	struct etr *etr = perfsim_event_aux_handle(event)->data;

	etr->encoder = (struct etm_encoder){ .trace_id = etm_trace_id(perfsim_current_cpu()) };
	etr->written = 0;
}

static void etm_trace(struct perfsim_event *event, const struct perfsim_op *op, bool kernel)
{
	const struct perfsim_aux_handle *handle = perfsim_event_aux_handle(event);
	struct etr *etr = handle->data;
	struct packets frames = { 0 };

	etm_encode(&etr->encoder, op, kernel, &frames);
	sink(handle, &frames);
}

/* Keep the newest. After a loss, a barrier in place of the first frame resets the decoder. */
static void copy_to_area(struct perfsim_event *event, struct perfsim_aux_handle *handle)
{
	static const uint32_t barrier[] = { 0x7fffffff, 0x7fffffff, 0x7fffffff, 0x7fffffff };
	struct etr *etr = handle->data;
	const size_t room = handle->snapshot ? handle->length : handle->size & -ETM_FRAME_SIZE;
	const size_t size = min_u64(etr->written, room);
	const size_t start = (etr->written - size) % handle->length;
	const size_t older = min_u64(size, handle->length - start);

	if (size < etr->written) {
		memcpy(etr->buffer + start, barrier, sizeof(barrier));
		handle->dropped += etr->written - size;
		handle->flags |= handle->snapshot ? 0 : PERF_AUX_FLAG_TRUNCATED;
	}
	perfsim_aux_write(event, etr->buffer + start, older);
	perfsim_aux_write(event, etr->buffer, size - older);
}

static void etm_stop(struct perfsim_event *event)
{
	struct perfsim_aux_handle *handle = perfsim_event_aux_handle(event);
	struct packets frames = { 0 };

	if (!handle)
		return;
	etm_flush(&((struct etr *)handle->data)->encoder, &frames);
	sink(handle, &frames);
	copy_to_area(event, handle);
	perfsim_aux_end(event);
}

static int etm_setup(struct perfsim_event *event UNUSED, struct perfsim_aux_handle *handle)
{
	return unit_allocate(handle, sizeof(struct etr) + handle->length);
}

static int etm_init(struct perfsim_event *event)
{
	const struct perf_event_attr *attr = perfsim_event_hw(event)->attr;

	if (unit_check_type(event))
		return -ENOENT;
	if (attr->config || attr->config2)
		return refuse(EOPNOTSUPP, "cs_etm is simulated with no options, and with one sink");
	return 0;
}

static const struct perfsim_pmu_file files[] = {
	{ "format/branch_broadcast", "config:8\n" }, { "format/cc_threshold", "config3:0-11\n" },
	{ "format/configid", "config2:32-63\n" },    { "format/contextid", "config:14\n" },
	{ "format/contextid1", "config:14\n" },	     { "format/contextid2", "config:15\n" },
	{ "format/cycacc", "config:12\n" },	     { "format/preset", "config:0-3\n" },
	{ "format/retstack", "config:29\n" },	     { "format/sinkid", "config2:0-31\n" },
	{ "format/timestamp", "config:28\n" },	     { 0 },
};

const struct perfsim_pmu etm_pmu = {
	.size = sizeof(etm_pmu),
	.name = "cs_etm",
	.flags = UNIT_FLAGS,
	.event_init = etm_init,
	.add = unit_add,
	.del = etm_stop,
	.start = etm_start,
	.stop = etm_stop,
	.files = files,
	.setup_aux = etm_setup,
	.free_aux = unit_free,
	.trace = etm_trace,
};
