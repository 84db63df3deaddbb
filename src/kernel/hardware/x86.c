/*
 * An Intel core PMU: its events, its rules and its sysfs files.
 * Linux: x86_pmu_hw_config(), and the tables of arch/x86/events/intel/core.c.
 */
#include "src/kernel/hardware/driver.h"

#define REF_CYCLES 0x0300
#define REF_CYCLES_COUNTER 2

#define BRANCH_COUNTERS (1ULL << 19) /* PERF_SAMPLE_BRANCH_COUNTERS, which is newer than 6.1 */
#define XMM_REGISTERS (~0ULL << 32)

static int check_branch_filter(const struct perfsim_machine_options *options, uint64_t filter)
{
	if (!options->branch_depth)
		return refuse(EOPNOTSUPP, "this CPU does not record branches");
	if (filter & PERF_SAMPLE_BRANCH_CALL_STACK)
		return refuse(EOPNOTSUPP, "this CPU does not record branches as a call stack");
	if (filter & BRANCH_COUNTERS)
		return refuse(EOPNOTSUPP, "this CPU does not log counters with its branches");
	return 0;
}

static int check(const struct perfsim_machine_options *options, const struct perf_event_attr *attr)
{
	if (attr->precise_ip > options->max_precise)
		return refuse(EOPNOTSUPP, "precise_ip is at most %d on this CPU",
			      options->max_precise);
	if (attr->precise_ip && !attr->sample_period)
		return refuse(EINVAL, "precise_ip is only for sampling events");
	if ((attr->sample_regs_user | attr->sample_regs_intr) & XMM_REGISTERS)
		return refuse(EINVAL, "this CPU does not sample XMM registers");
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		return check_branch_filter(options, attr->branch_sample_type);
	return 0;
}

static void refine(const struct perfsim_machine_options *options,
		   const struct perf_event_attr *attr, struct counter_request *request)
{
	request->precise = attr->precise_ip;
	/* It is the name of a fixed counter, not an event that the general ones know. */
	if (request->code == REF_CYCLES && options->fixed_counters > REF_CYCLES_COUNTER)
		request->allowed = 1U << (FIRST_FIXED_COUNTER + REF_CYCLES_COUNTER);
}

static bool needs_room(const struct perf_event_attr *attr UNUSED, bool is_off, bool is_sibling)
{
	return !is_off || !is_sibling;
}

static const struct perfsim_pmu_file files[] = {
	{ "events/branch-instructions", "event=0xc4\n" },
	{ "events/branch-misses", "event=0xc5\n" },
	{ "events/bus-cycles", "event=0x3c,umask=0x01\n" },
	{ "events/cache-misses", "event=0x2e,umask=0x41\n" },
	{ "events/cache-references", "event=0x2e,umask=0x4f\n" },
	{ "events/cpu-cycles", "event=0x3c\n" },
	{ "events/instructions", "event=0xc0\n" },
	{ "events/ref-cycles", "event=0x00,umask=0x03\n" },
	{ "events/stalled-cycles-backend", "event=0xa2,umask=0x01\n" },
	{ "events/stalled-cycles-frontend", "event=0x9c,umask=0x01\n" },
	{ "format/cmask", "config:24-31\n" },
	{ "format/edge", "config:18\n" },
	{ "format/event", "config:0-7\n" },
	{ "format/inv", "config:23\n" },
	{ "format/umask", "config:8-15\n" },
	{ 0 },
};

#define NO_SUCH(cache, op) \
	CACHE_CODE(cache, op, ACCESS) = CODE_INVALID, CACHE_CODE(cache, op, MISS) = CODE_INVALID

const struct architecture x86_architecture = {
	.generic_codes = {
		[PERF_COUNT_HW_CPU_CYCLES] = 0x003c,
		[PERF_COUNT_HW_INSTRUCTIONS] = 0x00c0,
		[PERF_COUNT_HW_CACHE_REFERENCES] = 0x4f2e,
		[PERF_COUNT_HW_CACHE_MISSES] = 0x412e,
		[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = 0x00c4,
		[PERF_COUNT_HW_BRANCH_MISSES] = 0x00c5,
		[PERF_COUNT_HW_BUS_CYCLES] = 0x013c,
		[PERF_COUNT_HW_STALLED_CYCLES_FRONTEND] = 0x019c,
		[PERF_COUNT_HW_STALLED_CYCLES_BACKEND] = 0x01a2,
		[PERF_COUNT_HW_REF_CPU_CYCLES] = REF_CYCLES,
	},
	.cache_codes = {
		CACHE_CODE(L1D, READ, ACCESS) = 0x81d0,
		CACHE_CODE(L1D, READ, MISS) = 0x0151,
		CACHE_CODE(L1D, WRITE, ACCESS) = 0x82d0,
		CACHE_CODE(L1I, READ, MISS) = 0x0283,
		CACHE_CODE(LL, READ, ACCESS) = 0x01b7,
		CACHE_CODE(LL, READ, MISS) = 0x20d1,
		CACHE_CODE(LL, WRITE, ACCESS) = 0x01bb,
		CACHE_CODE(LL, WRITE, MISS) = 0x04b0,
		CACHE_CODE(DTLB, READ, ACCESS) = 0x81d0,
		CACHE_CODE(DTLB, READ, MISS) = 0x0e08,
		CACHE_CODE(DTLB, WRITE, ACCESS) = 0x82d0,
		CACHE_CODE(DTLB, WRITE, MISS) = 0x0e49,
		CACHE_CODE(ITLB, READ, MISS) = 0x0e85,
		CACHE_CODE(BPU, READ, ACCESS) = 0x00c4,
		CACHE_CODE(BPU, READ, MISS) = 0x00c5,
		NO_SUCH(L1I, WRITE),
		NO_SUCH(ITLB, WRITE),
		NO_SUCH(ITLB, PREFETCH),
		NO_SUCH(BPU, WRITE),
		NO_SUCH(BPU, PREFETCH),
	},
	.raw_mask = 0xff84ffff,
	.fixed_codes = { 0x00c0, 0x003c, REF_CYCLES },
	.check = check,
	.refine = refine,
	.needs_room = needs_room,
	.files = files,
};
