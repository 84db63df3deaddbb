/*
 * An Armv8 core PMU: its events, its rules and its sysfs files.
 * Linux: drivers/perf/arm_pmu.c and arm_pmuv3.c.
 */
#include "src/kernel/events/event.h"
#include "src/kernel/hardware/driver.h"

enum {
	CPU_CYCLES = 0x11,
	CHAIN = 0x1e, /* counts the overflows of the counter below */
	CONFIG1_LONG = 1 << 0,
	CONFIG1_RDPMC = 1 << 1,
	CONFIG1_THRESHOLD = 0xfff << 5,
	ODD_COUNTERS = 0xaaaaaaaa & GENERAL_COUNTERS,
};

/* Only the cycle counter is 64 bits wide. A pair of the others is, but cannot be read at once. */
static int read_width(const struct perfsim_event *event, struct counter_request *request)
{
	request->chained = event->attr.config1 & CONFIG1_LONG;
	request->offers_rdpmc = event->attr.config1 & CONFIG1_RDPMC;
	if (request->offers_rdpmc && !event->hw.task)
		return refuse(EINVAL, "only a task's event can ask for rdpmc");
	if (!request->chained)
		return 0;
	if (request->offers_rdpmc && request->code != CPU_CYCLES)
		return refuse(EOPNOTSUPP, "only cycles can be both long and read by rdpmc");
	request->bits = 64;
	request->allowed &= ~GENERAL_COUNTERS | (request->offers_rdpmc ? 0 : ODD_COUNTERS);
	return 0;
}

/* precise_ip is accepted, and changes nothing. */
static int read_attr(struct perfsim_event *event, struct counter_request *request)
{
	if (pmu_refuse_branch_stack(event))
		return -EOPNOTSUPP;

	const int unknown = hardware_read_code(&arm_architecture, event, request);

	if (request->code == CHAIN)
		return refuse(EINVAL, "event 0x1e only joins two counters: ask for long instead");

	const int error = read_width(event, request) ?: unknown;

	if (error)
		return error;
	if (event->attr.exclude_idle)
		return refuse(EOPNOTSUPP, "an Arm PMU cannot exclude idle time");
	if (event->attr.config1 & CONFIG1_THRESHOLD)
		return refuse(EINVAL, "the threshold is above this CPU's threshold_max, 0");
	return 0;
}

/* A disabled leader takes no room either, so a group can open that will never fit. */
static bool needs_room(const struct perfsim_event *member,
		       const struct perfsim_event *newcomer UNUSED)
{
	const enum perfsim_event_state state = READ_ONCE(member->state);

	return state > PERFSIM_EVENT_OFF ||
	       (state == PERFSIM_EVENT_OFF && member->attr.enable_on_exec);
}

/* First come, first served. An event is never moved, even to a cycle counter that has come free. */
static bool assign(struct placing *events, size_t count)
{
	uint32_t taken = 0;

	for (struct placing *event = events; event < events + count; event++) {
		if (event->is_new) {
			const uint32_t lacks_partner =
				event->request->chained ? taken << 1 & GENERAL_COUNTERS : 0;
			const uint32_t vacant = event->request->allowed & ~taken & ~lacks_partner;

			if (!vacant)
				return false;
			event->slot = best_slot(vacant);
		}
		taken |= counters_held(event->request, event->slot);
	}
	return true;
}

static const struct perfsim_pmu_file files[] = {
	{ "caps/bus_slots", "0x00000000\n" },
	{ "caps/bus_width", "0x00000000\n" },
	{ "caps/slots", "0x00000000\n" },
	{ "caps/threshold_max", "0x00000000\n" },
	{ "events/br_mis_pred", "event=0x0010\n" },
	{ "events/br_mis_pred_retired", "event=0x0022\n" },
	{ "events/br_pred", "event=0x0012\n" },
	{ "events/br_retired", "event=0x0021\n" },
	{ "events/bus_cycles", "event=0x001d\n" },
	{ "events/cpu_cycles", "event=0x0011\n" },
	{ "events/inst_retired", "event=0x0008\n" },
	{ "events/l1d_cache", "event=0x0004\n" },
	{ "events/l1d_cache_refill", "event=0x0003\n" },
	{ "events/l1d_tlb", "event=0x0025\n" },
	{ "events/l1d_tlb_refill", "event=0x0005\n" },
	{ "events/l1i_cache_refill", "event=0x0001\n" },
	{ "events/l1i_tlb_refill", "event=0x0002\n" },
	{ "events/ld_retired", "event=0x0006\n" },
	{ "events/ll_cache", "event=0x0032\n" },
	{ "events/ll_cache_miss", "event=0x0033\n" },
	{ "events/ll_cache_miss_rd", "event=0x0037\n" },
	{ "events/ll_cache_rd", "event=0x0036\n" },
	{ "events/st_retired", "event=0x0007\n" },
	{ "events/stall_backend", "event=0x0024\n" },
	{ "events/stall_frontend", "event=0x0023\n" },
	{ "format/event", "config:0-15\n" },
	{ "format/long", "config1:0\n" },
	{ "format/rdpmc", "config1:1\n" },
	{ "format/threshold", "config1:5-16\n" },
	{ "format/threshold_compare", "config1:3-4\n" },
	{ "format/threshold_count", "config1:2\n" },
	{ 0 },
};

const struct architecture arm_architecture = {
	.generic_codes = {
		[PERF_COUNT_HW_CPU_CYCLES] = CPU_CYCLES,
		[PERF_COUNT_HW_INSTRUCTIONS] = 0x08,
		[PERF_COUNT_HW_CACHE_REFERENCES] = 0x04,
		[PERF_COUNT_HW_CACHE_MISSES] = 0x03,
		[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = 0x21,
		[PERF_COUNT_HW_BRANCH_MISSES] = 0x10,
		[PERF_COUNT_HW_BUS_CYCLES] = 0x1d,
		[PERF_COUNT_HW_STALLED_CYCLES_FRONTEND] = 0x23,
		[PERF_COUNT_HW_STALLED_CYCLES_BACKEND] = 0x24,
	},
	.cache_codes = {
		CACHE_CODE(L1D, READ, ACCESS) = 0x04,
		CACHE_CODE(L1D, READ, MISS) = 0x03,
		CACHE_CODE(L1I, READ, MISS) = 0x01,
		CACHE_CODE(LL, READ, ACCESS) = 0x36,
		CACHE_CODE(LL, READ, MISS) = 0x37,
		CACHE_CODE(DTLB, READ, ACCESS) = 0x25,
		CACHE_CODE(DTLB, READ, MISS) = 0x05,
		CACHE_CODE(ITLB, READ, MISS) = 0x02,
		CACHE_CODE(BPU, READ, ACCESS) = 0x12,
		CACHE_CODE(BPU, READ, MISS) = 0x10,
	},
	.raw_mask = 0xffff,
	.fixed_codes = { CPU_CYCLES },
	.interrupt = PERFSIM_HARDIRQ,
	.read_attr = read_attr,
	.needs_room = needs_room,
	.assign = assign,
	.files = files,
};
