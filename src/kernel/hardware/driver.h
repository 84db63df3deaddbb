/*
 * The driver of the CPUs' counters, and what it needs to know of each architecture.
 * Linux: struct x86_pmu and struct arm_pmu.
 */
#ifndef KERNEL_HARDWARE_DRIVER_H
#define KERNEL_HARDWARE_DRIVER_H

#include "sim/counter.h"

#include <perfsim/pmu.h>

/* In a table of event codes: the event makes no sense. A 0 says that this CPU does not have it. */
#define CODE_INVALID UINT16_MAX

#define CACHE_CODE(cache, op, result) \
	[PERF_COUNT_HW_CACHE_##       \
		cache][PERF_COUNT_HW_CACHE_OP_##op][PERF_COUNT_HW_CACHE_RESULT_##result]

/* How an event wants to be counted. */
struct counter_request {
	uint64_t code;
	uint32_t allowed; /* the counters that can take it */
	bool precise;
};

struct architecture {
	uint16_t generic_codes[PERF_COUNT_HW_MAX];
	uint16_t cache_codes[PERF_COUNT_HW_CACHE_MAX][PERF_COUNT_HW_CACHE_OP_MAX]
			    [PERF_COUNT_HW_CACHE_RESULT_MAX];
	uint64_t raw_mask;	 /* the bits of a raw config that select the event */
	uint16_t fixed_codes[3]; /* what each fixed counter counts */
	/* Refuse what the hardware cannot do, before the event's code is looked up. */
	int (*check)(const struct perfsim_machine_options *options,
		     const struct perf_event_attr *attr);
	/* If there is one: apply the architecture's own rules to a @request that has its code. */
	void (*refine)(const struct perfsim_machine_options *options,
		       const struct perf_event_attr *attr, struct counter_request *request);
	/* Whether an event needs room when its group is checked at open. */
	bool (*needs_room)(const struct perf_event_attr *attr, bool is_off, bool is_sibling);
	const struct perfsim_pmu_file *files;
};

extern const struct architecture x86_architecture, arm_architecture;

/* Register the PMUs of @machine's profile. Returns 0 or -ENOMEM. */
int hardware_register(struct perfsim_machine *machine);

/* Fill in @request from @attr, whose type is raw or generic. Returns 0 or the open's errno. */
int hardware_read_attr(const struct architecture *architecture,
		       const struct perfsim_machine_options *options,
		       const struct perf_event_attr *attr, struct counter_request *request);

/* Give each of @count events a slot that it is @allowed. Returns false if some event gets none. */
bool hardware_assign(const uint32_t *allowed, size_t count, uint8_t *slots);

/* The best of a @set of counters, which is not empty: a fixed one is of no use to other events. */
static inline unsigned int hardware_best_slot(uint32_t set)
{
	return __builtin_ctz(set >> FIRST_FIXED_COUNTER << FIRST_FIXED_COUNTER ?: set);
}

/* Copy those branches of @frame that @filter selects into @kept, up to @depth. Returns how many. */
size_t branches_select(const struct perfsim_frame *frame, uint64_t filter, size_t depth,
		       struct perf_branch_entry *kept);

#endif
