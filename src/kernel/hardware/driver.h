/*
 * The driver of the CPUs' counters, and what it needs to know of each architecture.
 * Linux: struct x86_pmu and struct arm_pmu.
 */
#ifndef KERNEL_HARDWARE_DRIVER_H
#define KERNEL_HARDWARE_DRIVER_H

#include "sim/branch_tracer.h"
#include "sim/counter.h"

#include <perfsim/pmu.h>

/* In a table of event codes: the event makes no sense. A 0 says that this CPU does not have it. */
#define CODE_INVALID UINT16_MAX

#define CACHE_CODE(cache, op, result) \
	[PERF_COUNT_HW_CACHE_##       \
		cache][PERF_COUNT_HW_CACHE_OP_##op][PERF_COUNT_HW_CACHE_RESULT_##result]

/* The slot of an event that has never had a counter. */
#define NO_SLOT COUNTER_SLOTS

/* The kinds of register that an x86 event can need beside its counter. */
enum extra_kind {
	EXTRA_NONE,
	EXTRA_OFFCORE,
	EXTRA_LATENCY,
	EXTRA_FRONTEND
};

/* How an event wants to be counted. */
struct counter_request {
	uint64_t code;
	uint32_t allowed;	/* the counters that can take it */
	uint32_t branch_select; /* what the CPU's one branch filter must be set to, or 0 for
				   anything */
	uint8_t bits;		/* the width of its counter */
	uint16_t shortest;	/* the fewest events that its counter is loaded with */
	bool chained;	    /* on general counters it takes a pair: an odd one, and the one below */
	bool precise;	    /* it has no skid, and knows the access */
	bool shows_next_ip; /* though precise, its sample has the instruction after the event's */
	bool offers_rdpmc;
	bool is_for_small_core;
	enum branch_tracer tracer;
	enum extra_kind extra_kind;
	uint64_t extra_value;
};

/* One event's part in an assignment of counters. */
struct placing {
	const struct counter_request *request;
	uint8_t slot; /* the one that it has or last had, and then the one that it gets */
	bool is_new;  /* it holds no counter yet */
};

struct architecture {
	uint16_t generic_codes[PERF_COUNT_HW_MAX];
	uint16_t cache_codes[PERF_COUNT_HW_CACHE_MAX][PERF_COUNT_HW_CACHE_OP_MAX]
			    [PERF_COUNT_HW_CACHE_RESULT_MAX];
	uint64_t raw_mask;		/* the bits of a raw config that select the event */
	uint16_t fixed_codes[3];	/* what each fixed counter counts */
	enum perfsim_context interrupt; /* how an overflow arrives */
	bool samples_next_period; /* a sample shows the period that begins, not the one that ended
				   */
	bool starts_together;	  /* events get their counters when all have been added */
	/* Fill in @request for a new @event. Returns 0 or the open's errno. */
	int (*read_attr)(struct perfsim_event *event, struct counter_request *request);
	/* Whether @member needs room when @newcomer, which it may be, is checked against its group.
	 */
	bool (*needs_room)(const struct perfsim_event *member,
			   const struct perfsim_event *newcomer);
	/* Give each of @count events a slot. Returns false if some event gets none. */
	bool (*assign)(struct placing *events, size_t count);
	int (*check_period)(struct perfsim_event *event, uint64_t period); /* or NULL */
	const struct perfsim_pmu_file *files;
};

extern const struct architecture x86_architecture, arm_architecture;

/* The driver's part of an event. */
struct counted_event {
	struct perfsim_event *event;
	struct perfsim_hw_event *hw;
	const struct architecture *architecture;
	struct counter_request request;
	struct counter saved;	   /* the registers, while the event is stopped or has none */
	struct counter_bank *bank; /* while it has a counter */
	uint8_t slot;
};

static inline struct counted_event *counted(struct perfsim_event *event)
{
	return perfsim_event_hw(event)->data;
}

/* The counters that an event in @slot holds. */
static inline uint32_t counters_held(const struct counter_request *request, unsigned int slot)
{
	return request->chained && slot < FIRST_FIXED_COUNTER ? 3U << (slot - 1) : 1U << slot;
}

/* The best of a @set of counters, which is not empty: a fixed one is of no use to other events. */
static inline unsigned int best_slot(uint32_t set)
{
	return __builtin_ctz(set >> FIRST_FIXED_COUNTER << FIRST_FIXED_COUNTER ?: set);
}

/* core_pmu.c: register the PMUs of @machine's profile. Returns 0 or -ENOMEM. */
int hardware_register(struct perfsim_machine *machine);

/* config.c: set @request's code, and the counters that can count it. Returns 0 or an errno. */
int hardware_read_code(const struct architecture *architecture, const struct perfsim_event *event,
		       struct counter_request *request);

/* driver.c: the operations that run on the event's CPU, and the handler of its bank's overflows. */
int hardware_add(struct perfsim_event *handle);
void hardware_commit(void);
void hardware_del(struct perfsim_event *handle);
void hardware_start(struct perfsim_event *handle);
void hardware_stop(struct perfsim_event *handle);
void hardware_read(struct perfsim_event *handle);
void hardware_interrupt(void *data);

/* extra.c: note the register that a raw event needs, or give -EINVAL; and whether all get theirs.
 */
int extra_read(const struct perfsim_event *event, struct counter_request *request);
bool extra_fit(const struct placing *events, size_t count);

/* branches.c */

/* Copy those branches of @frame that @filter selects into @kept, up to @depth. Returns how many. */
size_t branches_select(const struct perfsim_frame *frame, uint64_t filter, size_t depth,
		       struct perf_branch_entry *kept);

/* What the hardware's own filter is set to for @filter. It is coarser, and never 0. */
uint32_t branches_register(uint64_t filter);

#endif
