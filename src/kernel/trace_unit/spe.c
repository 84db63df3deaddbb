/*
 * The arm_spe driver. The hardware writes records from an aligned pointer up to a limit on a page,
 * and interrupts when the largest record would no longer fit. Linux: drivers/perf/arm_spe_pmu.c.
 */
#include "src/kernel/events/event.h"
#include "src/kernel/trace_unit/unit.h"

#include <string.h>

#define CONFIG_TIMESTAMPS 1ULL
#define CONFIG_PHYSICAL_ADDRESSES (1ULL << 1)
#define CONFIG_PHYSICAL_TIME (1ULL << 2) /* which is the same as virtual time, outside a guest */
#define CONFIG_JITTER (1ULL << 16)
#define CONFIG_TYPE_SHIFT 32
#define CONFIG_MIN_LATENCY 0xfff
#define FILTERABLE_EVENTS 0xffff0000ff00f0aaULL /* in the first version of SPE */

enum {
	ALIGNMENT = 64,
	MAX_RECORD_SIZE = 64,
	INTERVAL_STEP = 256,
	CONFIG3_AT = 128, /* in the attr; the headers of Linux 6.1 do not name it */
};

struct spe {
	size_t room; /* from the start of the transaction to the limit */
	struct spe_encoder encoder;
};

/* Records cannot be parsed backward, so half is filled at a time, and starts with a whole one. */
static size_t snapshot_room(struct perfsim_event *event, const struct perfsim_aux_handle *handle)
{
	const size_t half = handle->length / 2, room = half - handle->offset % half;

	if (room >= MAX_RECORD_SIZE)
		return room;
	perfsim_aux_pad(event, room);
	return half;
}

/* Up to the area's end, the reader's page or the watermark's. With none, pad all that is free. */
static size_t next_room(struct perfsim_event *event, const struct perfsim_aux_handle *handle)
{
	perfsim_aux_pad(event, min_u64(-handle->offset % ALIGNMENT, handle->size));

	const size_t head = handle->offset, tail = (head + handle->size) % handle->length;
	const size_t wakeup = handle->wakeup % handle->length;
	size_t limit = head < tail ? tail - tail % SIM_PAGE_SIZE : handle->length;

	if (handle->wakeup - handle->head < handle->size && head <= wakeup)
		limit = min_u64(limit, round_up(wakeup, SIM_PAGE_SIZE));
	if (handle->size && limit > head)
		return limit - head;
	perfsim_aux_pad(event, handle->size);
	return 0;
}

static void spe_start(struct perfsim_event *event)
{
	if (perfsim_aux_begin(event))
		return;

	const struct perf_event_attr *attr = &event->attr;
	struct perfsim_aux_handle *handle = perfsim_event_aux_handle(event);
	struct spe *spe = handle->data;
	const uint64_t period = min_u64(event->hw.sample_period, UINT32_MAX);

	spe->encoder.interval = period - period % INTERVAL_STEP ?: INTERVAL_STEP;
	spe->encoder.timestamps = attr->config & CONFIG_TIMESTAMPS;
	spe->encoder.jitter = attr->config & CONFIG_JITTER;
	spe->encoder.type_filter =
		attr->config >> CONFIG_TYPE_SHIFT & (SPE_BRANCHES | SPE_LOADS | SPE_STORES);
	spe->encoder.event_filter = attr->config1;
	spe->encoder.min_latency = attr->config2 & CONFIG_MIN_LATENCY;
	spe->room = handle->snapshot ? snapshot_room(event, handle) : next_room(event, handle);
	if (!spe->room) {
		handle->flags |= PERF_AUX_FLAG_TRUNCATED;
		perfsim_aux_end(event);
	}
}

static void spe_stop(struct perfsim_event *event)
{
	const struct perfsim_aux_handle *handle = perfsim_event_aux_handle(event);

	if (!handle)
		return;

	/* The pointer does not wrap by itself, so a head can equal the length. */
	const size_t start = (handle->offset - handle->used) % handle->length;

	perfsim_aux_end_at(event, start + handle->used, handle->used);
}

/* Only here does the driver read the status, so a collision waits for the next interrupt. */
static void interrupt(struct perfsim_event *event, struct perfsim_aux_handle *handle)
{
	struct spe *spe = handle->data;

	if (spe->encoder.collided)
		handle->flags |= PERF_AUX_FLAG_COLLISION;
	spe->encoder.collided = false;
	spe_stop(event);
	if (!(handle->flags & PERF_AUX_FLAG_TRUNCATED))
		spe_start(event);
}

static void spe_trace(struct perfsim_event *event, const struct perfsim_op *op, bool kernel)
{
	struct perfsim_aux_handle *handle = perfsim_event_aux_handle(event);
	struct spe *spe = handle->data;
	struct packets record = { 0 };

	spe_encode(&spe->encoder, op, kernel, perfsim_now(), &record);
	if (op->flags & PERFSIM_OP_DATA_LOSS) {
		handle->flags |= PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL;
		handle->dropped += record.size;
		interrupt(event, handle);
	} else if (record.size) {
		perfsim_aux_write(event, record.bytes, record.size);
		if (spe->room - handle->used < MAX_RECORD_SIZE)
			interrupt(event, handle);
	}
}

static int spe_setup(struct perfsim_event *event UNUSED, struct perfsim_aux_handle *handle)
{
	if (handle->length < 2 * SIM_PAGE_SIZE)
		return refuse(ENOMEM, "an SPE area needs at least 2 pages");
	return unit_allocate(handle, sizeof(struct spe));
}

static int spe_init(struct perfsim_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	uint64_t inverse_filter;

	if (unit_check_type(event))
		return -ENOENT;
	memcpy(&inverse_filter, event->whole_attr.bytes + CONFIG3_AT, sizeof(inverse_filter));
	if (attr->config1 & ~FILTERABLE_EVENTS || inverse_filter)
		return refuse(EOPNOTSUPP, "this version of SPE cannot filter by those events");
	if (attr->exclude_idle)
		return refuse(EOPNOTSUPP, "SPE cannot exclude the idle task");
	if (attr->freq)
		return refuse(EINVAL, "SPE takes a period, not a frequency");
	if ((attr->config & (CONFIG_PHYSICAL_ADDRESSES | CONFIG_PHYSICAL_TIME)) &&
	    access_check(event->kernel, ACCESS_KERNEL))
		return -EACCES;
	if (attr->config & CONFIG_PHYSICAL_ADDRESSES)
		return refuse(EOPNOTSUPP, "an op has no physical address for SPE's pa_enable");
	return 0;
}

static const struct perfsim_pmu_file files[] = {
	{ "caps/arch_inst", "1\n" },
	{ "caps/count_size", "16\n" },
	{ "caps/ernd", "0\n" },
	{ "caps/min_interval", "256\n" },
	{ "format/branch_filter", "config:32\n" },
	{ "format/event_filter", "config1:0-63\n" },
	{ "format/jitter", "config:16\n" },
	{ "format/load_filter", "config:33\n" },
	{ "format/min_latency", "config2:0-11\n" },
	{ "format/pa_enable", "config:1\n" },
	{ "format/pct_enable", "config:2\n" },
	{ "format/store_filter", "config:34\n" },
	{ "format/ts_enable", "config:0\n" },
	{ 0 },
};

const struct perfsim_pmu spe_pmu = {
	.size = sizeof(spe_pmu),
	.name = "arm_spe_0",
	.flags = UNIT_FLAGS,
	.event_init = spe_init,
	.add = unit_add,
	.del = spe_stop,
	.start = spe_start,
	.stop = spe_stop,
	.files = files,
	.setup_aux = spe_setup,
	.free_aux = unit_free,
	.trace = spe_trace,
};
