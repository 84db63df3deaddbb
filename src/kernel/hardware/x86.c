/*
 * An Intel core PMU: its events, its rules and its sysfs files.
 * Linux: x86_pmu_hw_config(), intel_pmu_hw_config() and x86_schedule_events().
 */
#include "sim/profile.h"
#include "src/kernel/events/event.h"
#include "src/kernel/hardware/driver.h"

enum {
	EVENT_AND_UMASK = 0xffff,
	BRANCHES = 0x00c4,
	REF_CYCLES = 0x0300,
	GUEST_BRANCHES = 0x1b00, /* the code by which KVM reserves the branch records */
	ANY_THREAD = 1 << 21,
	REF_CYCLES_COUNTER = 2,
};

#define BRANCH_COUNTERS (1ULL << 19) /* PERF_SAMPLE_BRANCH_COUNTERS, which is newer than 6.1 */
#define XMM_REGISTERS (~0ULL << 32)

/* What a precise record holds by itself: the general registers, the ip and the flags. */
#define PRECISE_REGISTERS 0xff03ffULL
#define PRECISE_FIELDS                                                                             \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_IDENTIFIER | \
	 PERF_SAMPLE_TRANSACTION | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_REGS_INTR |                 \
	 PERF_SAMPLE_REGS_USER | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CODE_PAGE_SIZE |                 \
	 PERF_SAMPLE_WEIGHT_TYPE)

static int check_least_period(const struct perfsim_machine_options *options,
			      const struct perf_event_attr *attr, uint64_t period)
{
	if (period && !attr->freq && period < (uint64_t)options->least_period)
		return refuse(EINVAL, "a period is at least %d on this CPU", options->least_period);
	return 0;
}

static int check_sampling(const struct perfsim_machine_options *options,
			  const struct perf_event_attr *attr)
{
	if (attr->precise_ip > options->max_precise)
		return refuse(EOPNOTSUPP, "precise_ip is at most %d on this CPU",
			      options->max_precise);
	if (attr->precise_ip && !attr->sample_period)
		return refuse(EINVAL, "precise_ip is only for sampling events");
	if ((attr->sample_regs_user | attr->sample_regs_intr) & XMM_REGISTERS)
		return refuse(EINVAL, "this CPU does not sample XMM registers");
	return check_least_period(options, attr, attr->sample_period);
}

/* A sample of every branch is taken by the branch trace store, and not by a counter. */
static bool wants_every_branch(const struct perf_event_attr *attr, uint64_t code, uint64_t period)
{
	return (code & EVENT_AND_UMASK) == BRANCHES && period == 1 && !attr->freq &&
	       !attr->exclude_host;
}

static int read_every_branch(const struct perfsim_event *event, struct counter_request *request)
{
	if (!wants_every_branch(&event->attr, request->code, event->attr.sample_period))
		return 0;
	if (!event->attr.exclude_kernel || event->attr.precise_ip)
		return refuse(EOPNOTSUPP,
			      "branches with a period of 1 need exclude_kernel, and no precise_ip");
	request->tracer = TRACER_BRANCH_SAMPLES;
	request->allowed = 1U << BRANCH_STORE;
	request->shortest = 1;
	return branch_tracer_check(&event->kernel->sim, request->tracer);
}

/* The hardware then takes many samples between interrupts, and its counter is of no use to read. */
static bool batches_samples(const struct perf_event_attr *attr)
{
	uint64_t fields = PRECISE_FIELDS;

	if (attr->use_clockid)
		fields &= ~PERF_SAMPLE_TIME;
	if (!attr->exclude_kernel || (attr->sample_regs_user & ~PRECISE_REGISTERS))
		fields &= ~PERF_SAMPLE_REGS_USER;
	if (attr->sample_regs_intr & ~PRECISE_REGISTERS)
		fields &= ~PERF_SAMPLE_REGS_INTR;
	return !(attr->sample_type & ~fields);
}

static int read_precision(const struct perfsim_event *event, struct counter_request *request)
{
	const struct perf_event_attr *attr = &event->attr;

	if (!attr->precise_ip)
		return 0;
	if ((attr->config & EVENT_AND_UMASK) == GUEST_BRANCHES)
		return refuse(EINVAL, "event 0x1b00 cannot be precise");
	request->precise = true;
	request->shows_next_ip =
		attr->precise_ip == 1 && !profile_is_recent_intel(&event->kernel->sim.options);
	/* With a fixed period and no wakeups to count, the hardware reloads the counter itself. */
	if (!attr->freq && (!attr->wakeup_events || attr->watermark)) {
		request->shortest = 1;
		request->offers_rdpmc &= !batches_samples(attr);
	}
	return 0;
}

static int read_branch_stack(const struct perfsim_event *event, struct counter_request *request)
{
	const uint64_t filter = event->attr.branch_sample_type;

	if (filter & BRANCH_COUNTERS)
		return refuse(EINVAL, "this CPU does not log counters with its branches");
	/* A member that is only read in its leader's samples has the leader's attr, but no use for
	 * it. */
	if (!filter || (!event->is_sampling && (event->attr.sample_type & PERF_SAMPLE_READ)))
		return 0;
	if (!event->kernel->sim.options.branch_depth)
		return refuse(EOPNOTSUPP, "this CPU does not record branches");
	if (filter & PERF_SAMPLE_BRANCH_CALL_STACK)
		return refuse(EOPNOTSUPP, "this CPU does not record branches as a call stack");
	if (request->tracer)
		return 0;
	request->branch_select = branches_register(filter);
	request->tracer = TRACER_BRANCH_STACK;
	return branch_tracer_check(&event->kernel->sim, request->tracer);
}

static bool is_generic(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

static int check_flags(const struct perfsim_event *event)
{
	if (event->attr.aux_output && !event->attr.precise_ip)
		return refuse(EINVAL, "aux_output is only for precise events");
	if (!is_generic(&event->attr) && (event->attr.config & ANY_THREAD))
		return access_check(event->kernel, ACCESS_WHOLE_CPU);
	return 0;
}

/* How often Linux expects an event in a second. Frequency mode starts from that. */
static uint64_t expected_rate(const struct perf_event_attr *attr)
{
	if (!is_generic(attr))
		return 256000;
	if (attr->type == PERF_TYPE_HW_CACHE || attr->config == PERF_COUNT_HW_CACHE_REFERENCES ||
	    attr->config == PERF_COUNT_HW_CACHE_MISSES)
		return 25000000;
	if (attr->config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS ||
	    attr->config == PERF_COUNT_HW_BRANCH_MISSES)
		return 125000000;
	return 500000000;
}

static int read_attr(struct perfsim_event *event, struct counter_request *request)
{
	const struct perfsim_machine_options *options = &event->kernel->sim.options;
	struct perfsim_hw_event *hw = &event->hw;

	request->offers_rdpmc = !options->no_rdpmc;
	request->shortest = 2;

	const int error = check_sampling(options, &event->attr) ?:
			  hardware_read_code(&x86_architecture, event, request) ?:
			  (is_generic(&event->attr) ? 0 : extra_read(event, request)) ?:
			  read_every_branch(event, request) ?: read_precision(event, request) ?:
			  read_branch_stack(event, request) ?: check_flags(event);

	if (error)
		return error;
	request->shortest = max_u64(request->shortest, options->least_period);
	/* It is the name of a fixed counter, not an event that the general ones know. */
	if (request->code == REF_CYCLES && options->fixed_counters > REF_CYCLES_COUNTER)
		request->allowed &= 1U << (FIRST_FIXED_COUNTER + REF_CYCLES_COUNTER);
	if (event_uses_frequency(event)) {
		hw->sample_period =
			(expected_rate(&event->attr) - 1) / event->attr.sample_freq ?: 1;
		hw->last_period = hw->sample_period;
		hw->period_left = (int64_t)hw->sample_period;
	}
	return 0;
}

static int check_period(struct perfsim_event *event, uint64_t period)
{
	if (wants_every_branch(&event->attr, counted(event)->request.code, period))
		return refuse(EINVAL, "branches can have a period of 1 only from their open");
	return check_least_period(&event->kernel->sim.options, &event->attr, period);
}

static bool needs_room(const struct perfsim_event *member, const struct perfsim_event *newcomer)
{
	return member == newcomer || member == newcomer->leader ||
	       READ_ONCE(member->state) > PERFSIM_EVENT_OFF;
}

static bool agree_on_branches(const struct placing *events, size_t count)
{
	uint32_t select = 0;

	for (size_t i = 0; i < count; i++) {
		const uint32_t wanted = events[i].request->branch_select;

		if (select && wanted && wanted != select)
			return false;
		select = select ?: wanted;
	}
	return true;
}

static bool can_stay(const struct placing *events, size_t count)
{
	uint32_t taken = 0;

	for (size_t i = 0; i < count; i++) {
		if (!(events[i].request->allowed & ~taken & 1U << events[i].slot))
			return false;
		taken |= 1U << events[i].slot;
	}
	return true;
}

/*
 * Every event gets the counter that it last had, if all can. Otherwise all choose again, those with
 * the fewest choices first, and a choice is never taken back.
 */
static bool assign(struct placing *events, size_t count)
{
	uint32_t taken = 0;

	if (!agree_on_branches(events, count) || !extra_fit(events, count))
		return false;
	if (can_stay(events, count))
		return true;
	for (int choices = 0; choices <= COUNTER_SLOTS; choices++) {
		for (size_t i = 0; i < count; i++) {
			const uint32_t allowed = events[i].request->allowed;

			if (__builtin_popcount(allowed) != choices)
				continue;
			if (!(allowed & ~taken))
				return false;
			events[i].slot = best_slot(allowed & ~taken);
			taken |= 1U << events[i].slot;
		}
	}
	return true;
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
	{ "format/any", "config:21\n" },
	{ "format/cmask", "config:24-31\n" },
	{ "format/edge", "config:18\n" },
	{ "format/event", "config:0-7\n" },
	{ "format/frontend", "config1:0-23\n" },
	{ "format/inv", "config:23\n" },
	{ "format/ldlat", "config1:0-15\n" },
	{ "format/offcore_rsp", "config1:0-63\n" },
	{ "format/pc", "config:19\n" },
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
		CACHE_CODE(ITLB, READ, ACCESS) = 0x2085,
		CACHE_CODE(ITLB, READ, MISS) = 0x0e85,
		CACHE_CODE(BPU, READ, ACCESS) = 0x00c4,
		CACHE_CODE(BPU, READ, MISS) = 0x00c5,
		CACHE_CODE(NODE, READ, ACCESS) = 0x01d3,
		CACHE_CODE(NODE, READ, MISS) = 0x02d3,
		CACHE_CODE(NODE, WRITE, ACCESS) = 0x04b0,
		CACHE_CODE(NODE, WRITE, MISS) = 0x02bb,
		NO_SUCH(L1I, WRITE),
		NO_SUCH(ITLB, WRITE),
		NO_SUCH(ITLB, PREFETCH),
		NO_SUCH(BPU, WRITE),
		NO_SUCH(BPU, PREFETCH),
	},
	.raw_mask = 0xff84ffff,
	.fixed_codes = { 0x00c0, 0x003c, REF_CYCLES },
	.interrupt = PERFSIM_NMI,
	.samples_next_period = true,
	.starts_together = true,
	.read_attr = read_attr,
	.needs_room = needs_room,
	.assign = assign,
	.check_period = check_period,
	.files = files,
};
