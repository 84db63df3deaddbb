/*
 * The intel_pt driver. The hardware goes round a table of regions, and can interrupt or stop only
 * at the end of one. Linux: arch/x86/events/intel/pt.c.
 */
#include "src/kernel/trace_unit/unit.h"

enum {
	CONFIG_PT = 1 << 0, /* the branch bit means what it says */
	CONFIG_CYC = 1 << 1,
	CONFIG_TSC = 1 << 10,
	CONFIG_NORETCOMP = 1 << 11,
	CONFIG_BRANCH = 1 << 13,
	CONFIG_PSB_SHIFT = 24,
	CONFIG_PSB = 0xf << CONFIG_PSB_SHIFT,
	MAX_PSB_PERIOD = 5,
};

/* Both count as aux_head does, in full mode. */
struct pt {
	uint64_t interrupt, stop;
	struct pt_encoder encoder;
};

/*
 * Stop after the last region that is wholly free, and interrupt before the watermark's. Linux
 * measures the room in whole pages from the start of the head's, so it can stop a region early.
 */
static bool place_markers(const struct perfsim_aux_handle *handle)
{
	struct pt *pt = handle->data;
	const uint64_t region = unit_chunk_size(handle), tail = handle->head + handle->size + 1;
	const uint64_t region_end = round_up(handle->head + 1, region);
	const uint64_t pages = handle->size / SIM_PAGE_SIZE + (tail % SIM_PAGE_SIZE == 0);
	const uint64_t limit = (handle->head / SIM_PAGE_SIZE + pages) * SIM_PAGE_SIZE;

	/* For a limit inside the head's region, Linux goes a whole lap on, over what is unread. */
	pt->stop = max_u64(limit & -region, region_end);
	pt->interrupt = min_u64(handle->wakeup, limit - SIM_PAGE_SIZE) & -region;
	if (pt->interrupt <= handle->head || pt->interrupt > pt->stop)
		pt->interrupt = pt->stop;
	return tail >= region_end;
}

static bool begin(struct perfsim_event *event)
{
	if (perfsim_aux_begin(event))
		return false;

	struct perfsim_aux_handle *handle = perfsim_event_aux_handle(event);

	if (handle->snapshot || place_markers(handle))
		return true;
	handle->flags |= PERF_AUX_FLAG_TRUNCATED;
	perfsim_aux_end(event);
	return false;
}

/* An interrupt waits for the instruction's packets to end, but a stop cuts one where it falls. */
static void output(struct perfsim_event *event, const struct packets *packets)
{
	struct perfsim_aux_handle *handle = perfsim_event_aux_handle(event);
	const struct pt *pt = handle->data;
	const uint64_t at = handle->head + handle->used;
	const size_t size =
		handle->snapshot ? packets->size : min_u64(packets->size, pt->stop - at);

	perfsim_aux_write(event, packets->bytes, size);
	handle->dropped += packets->size - size;
	if (handle->snapshot || at + size < pt->interrupt)
		return;
	if (at + size == pt->stop)
		handle->flags |= PERF_AUX_FLAG_TRUNCATED;
	perfsim_aux_end(event);
	if (at + size < pt->stop)
		begin(event);
}

static struct pt_encoder *encoder_of(struct perfsim_event *event)
{
	return &((struct pt *)perfsim_event_aux_handle(event)->data)->encoder;
}

static void pt_start(struct perfsim_event *event)
{
	struct perfsim_hw_event *hw = perfsim_event_hw(event);
	const uint64_t config = hw->attr->config;

	if (!begin(event))
		return;
	*encoder_of(event) = (struct pt_encoder){
		.psb_period = 2048 << ((config & CONFIG_PSB) >> CONFIG_PSB_SHIFT),
		.timestamps = config & CONFIG_TSC,
		.no_return_compression = config & CONFIG_NORETCOMP,
		.no_branches = (config & (CONFIG_PT | CONFIG_BRANCH)) == CONFIG_PT,
	};
	WRITE_ONCE(hw->itrace_started, true);
}

static void pt_pause(struct perfsim_event *event)
{
	struct packets packets = { 0 };

	pt_disable(encoder_of(event), &packets);
	output(event, &packets);
}

static void pt_stop(struct perfsim_event *event)
{
	if (perfsim_event_aux_handle(event))
		pt_pause(event);

	const struct perfsim_aux_handle *handle = perfsim_event_aux_handle(event);

	if (handle)
		perfsim_aux_end_at(event, handle->offset, handle->length);
}

static void pt_trace(struct perfsim_event *event, const struct perfsim_op *op, bool kernel UNUSED)
{
	struct packets packets = { 0 };

	if (op->flags & PERFSIM_OP_IN_VMX) {
		perfsim_event_aux_handle(event)->flags |= PERF_AUX_FLAG_PARTIAL;
		pt_pause(event);
		return;
	}
	pt_encode(encoder_of(event), op, perfsim_now(), &packets);
	output(event, &packets);
}

static int pt_setup(struct perfsim_event *event, struct perfsim_aux_handle *handle)
{
	if (perfsim_event_hw(event)->attr->aux_sample_size && !handle->snapshot)
		return refuse(ENOMEM, "only an area in snapshot mode can be sampled");
	return unit_allocate(handle, sizeof(struct pt));
}

static int pt_init(struct perfsim_event *event)
{
	const uint64_t config = perfsim_event_hw(event)->attr->config;
	const uint64_t known =
		CONFIG_PT | CONFIG_CYC | CONFIG_TSC | CONFIG_NORETCOMP | CONFIG_BRANCH | CONFIG_PSB;

	if (unit_check_type(event))
		return -ENOENT;
	if (config & ~known || (config & CONFIG_PSB) >> CONFIG_PSB_SHIFT > MAX_PSB_PERIOD)
		return refuse(EINVAL, "intel_pt's config asks for more than its caps files offer");
	if (config & CONFIG_BRANCH && !(config & CONFIG_PT))
		return refuse(EINVAL, "intel_pt's branch term needs the pt term");
	if (config & CONFIG_CYC)
		return refuse(EOPNOTSUPP, "intel_pt is not simulated with cyc");
	return unit_take_tracer(event, TRACER_PT);
}

static const struct perfsim_pmu_file files[] = {
	{ "caps/cr3_filtering", "0\n" },
	{ "caps/cycle_thresholds", "0\n" },
	{ "caps/event_trace", "0\n" },
	{ "caps/ip_filtering", "0\n" },
	{ "caps/max_subleaf", "1\n" },
	{ "caps/mtc", "0\n" },
	{ "caps/mtc_periods", "0\n" },
	{ "caps/num_address_ranges", "0\n" },
	{ "caps/output_subsys", "0\n" },
	{ "caps/payloads_lip", "0\n" },
	{ "caps/power_event_trace", "0\n" },
	{ "caps/psb_cyc", "1\n" },
	{ "caps/psb_periods", "3f\n" },
	{ "caps/ptwrite", "0\n" },
	{ "caps/single_range_output", "0\n" },
	{ "caps/tnt_disable", "0\n" },
	{ "caps/topa_multiple_entries", "1\n" },
	{ "caps/topa_output", "1\n" },
	{ "format/branch", "config:13\n" },
	{ "format/cyc", "config:1\n" },
	{ "format/cyc_thresh", "config:19-22\n" },
	{ "format/event", "config:31\n" },
	{ "format/fup_on_ptw", "config:5\n" },
	{ "format/mtc", "config:9\n" },
	{ "format/mtc_period", "config:14-17\n" },
	{ "format/noretcomp", "config:11\n" },
	{ "format/notnt", "config:55\n" },
	{ "format/psb_period", "config:24-27\n" },
	{ "format/pt", "config:0\n" },
	{ "format/ptw", "config:12\n" },
	{ "format/pwr_evt", "config:4\n" },
	{ "format/tsc", "config:10\n" },
	{ 0 },
};

const struct perfsim_pmu pt_pmu = {
	.size = sizeof(pt_pmu),
	.name = "intel_pt",
	.flags = UNIT_FLAGS,
	.event_init = pt_init,
	.event_destroy = unit_leave_tracer,
	.add = unit_add,
	.del = pt_stop,
	.start = pt_start,
	.stop = pt_stop,
	.files = files,
	.setup_aux = pt_setup,
	.free_aux = unit_free,
	.trace = pt_trace,
	.flush_aux = pt_pause,
};
