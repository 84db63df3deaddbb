/*
 * An Armv8 core PMU: its events, its rules and its sysfs files.
 * Linux: drivers/perf/arm_pmu.c and arm_pmuv3.c.
 */
#include "src/kernel/hardware/driver.h"

/* precise_ip is accepted, and changes nothing. */
static int check(const struct perfsim_machine_options *options UNUSED,
		 const struct perf_event_attr *attr)
{
	if (attr->exclude_idle)
		return refuse(EOPNOTSUPP, "an Arm PMU cannot exclude idle time");
	return 0;
}

/* A disabled leader takes no room either, so a group can open that will never fit. */
static bool needs_room(const struct perf_event_attr *attr, bool is_off, bool is_sibling UNUSED)
{
	return !is_off || attr->enable_on_exec;
}

static const struct perfsim_pmu_file files[] = {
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
	{ 0 },
};

const struct architecture arm_architecture = {
	.generic_codes = {
		[PERF_COUNT_HW_CPU_CYCLES] = 0x11,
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
	.fixed_codes = { 0x11 },
	.check = check,
	.needs_room = needs_room,
	.files = files,
};
