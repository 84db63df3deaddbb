/*
 * Each CPU's performance counters, as registers. Linux reaches these through MSRs.
 *
 * All but counter_value() need interrupts masked on the bank's CPU.
 */
#ifndef SIM_COUNTER_H
#define SIM_COUNTER_H

#include "sim/machine.h"

/* General counters come first, then the fixed ones. A set of counters is a mask of these slots. */
#define FIRST_FIXED_COUNTER PERFSIM_MAX_GENERAL_COUNTERS
#define GENERAL_COUNTERS ((1U << FIRST_FIXED_COUNTER) - 1)

/* The last slot is Intel's branch trace store, which a driver runs as it does a counter. */
#define BRANCH_STORE (FIRST_FIXED_COUNTER + 3)
#define COUNTER_SLOTS (BRANCH_STORE + 1)

/* In the number that rdpmc takes, the bit that selects the fixed counters. */
#define RDPMC_FIXED (1U << 30)

/* NOLINTBEGIN(bugprone-macro-parentheses): @slot is declared here */
#define for_each_slot(slot, set)                                       \
	for (uint32_t slot##_rest = (set), slot;                       \
	     slot##_rest && (slot = __builtin_ctz(slot##_rest), true); \
	     slot##_rest &= slot##_rest - 1)
/* NOLINTEND(bugprone-macro-parentheses) */

/* What a counter can be wired to: a member of struct perfsim_work, or one of these. */
enum {
	SOURCE_RAW_ONLY = 0,
	SOURCE_REFERENCE_CYCLES = 1,
};

struct counter {
	/* It overflows past @mask, but keeps the higher bits for an interrupt that is late. */
	uint64_t value, mask;
	uint64_t code;
	uint32_t skid;	    /* instructions from an overflow to its NMI */
	uint32_t skid_left; /* not 0 while an NMI is on its way */
	uint16_t source;    /* counter_source() of the code */
	bool user, kernel;  /* the modes that it counts in */
	void *owner;	    /* the driver's */
};

struct counter_bank {
	uint32_t enabled;
	uint32_t overflowed; /* until the driver clears it */
	struct counter counters[COUNTER_SLOTS];
	struct irq_work interrupt; /* its handler gets the bank */

	/* For an NMI: of the work that it interrupted. */
	const struct perfsim_access *access;
	uint64_t next_ip;

	/* The driver's: the counters that are held, and by whom, in order of arrival. */
	uint32_t taken, user_count;
	void *users[COUNTER_SLOTS + 1]; /* with room for one that will not fit */
};

struct counter_banks {
	enum perfsim_context context; /* of an overflow: NMI or hardirq */
	struct counter_bank of_cpu[];
};

/* Give @machine its registers, which cost nothing until a driver wants them. Or -ENOMEM. */
int counters_power_on(struct perfsim_machine *machine, enum perfsim_context context,
		      perfsim_handler_fn *handler);

/* The counters that exist on a big or a small core. */
uint32_t counters_present(const struct perfsim_machine_options *options, bool small);

/* What the event with the raw @code counts. */
uint16_t counter_source(const struct perfsim_machine_options *options, uint64_t code);

/* NULL until the counters are powered on. */
static inline struct counter_bank *counter_bank(const struct cpu *cpu)
{
	struct counter_banks *banks = load_acquire(cpu->machine->counters);

	return banks ? &banks->of_cpu[cpu->number] : NULL;
}

static inline uint64_t counter_value(const struct counter *counter)
{
	return READ_ONCE(counter->value);
}

static inline bool counter_is_enabled(const struct counter_bank *bank, unsigned int slot)
{
	return READ_ONCE(bank->enabled) & 1U << slot;
}

/* An NMI may read an enabled counter at any moment, so one is only written while it is not. */
static inline void counter_set_enabled(struct counter_bank *bank, unsigned int slot, bool enabled)
{
	barrier();
	WRITE_ONCE(bank->enabled, (bank->enabled & ~(1U << slot)) | (uint32_t)enabled << slot);
	barrier();
}

#endif
