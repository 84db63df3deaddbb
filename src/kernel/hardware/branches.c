/*
 * Which of a frame's branches go into a sample.
 * Linux: intel_pmu_lbr_filter() and intel_pmu_setup_hw_lbr_filter().
 */
#include "src/kernel/hardware/driver.h"

#define SELECTS(name) PERF_SAMPLE_BRANCH_##name

/* For each type of branch, the filters that select it, besides "any". */
static const uint32_t selected_by[16] = {
	[PERF_BR_COND] = SELECTS(COND),
	[PERF_BR_IND] = SELECTS(IND_JUMP),
	[PERF_BR_CALL] = SELECTS(ANY_CALL) | SELECTS(CALL),
	[PERF_BR_IND_CALL] = SELECTS(ANY_CALL) | SELECTS(IND_CALL),
	[PERF_BR_COND_CALL] = SELECTS(ANY_CALL) | SELECTS(CALL),
	[PERF_BR_SYSCALL] = SELECTS(ANY_CALL),
	[PERF_BR_IRQ] = SELECTS(ANY_CALL),
	[PERF_BR_RET] = SELECTS(ANY_RETURN),
	[PERF_BR_COND_RET] = SELECTS(ANY_RETURN),
	[PERF_BR_SYSRET] = SELECTS(ANY_RETURN),
	[PERF_BR_ERET] = SELECTS(ANY_RETURN),
};

static uint64_t mode_of(uint64_t address)
{
	return (int64_t)address < 0 ? SELECTS(KERNEL) : SELECTS(USER);
}

static bool is_selected(const struct perf_branch_entry *branch, uint64_t filter)
{
	const uint64_t kinds = branch->abort ? SELECTS(ABORT_TX) : selected_by[branch->type];
	const uint64_t transaction = filter & (SELECTS(IN_TX) | SELECTS(NO_TX));

	if (transaction && !(transaction & (branch->in_tx ? SELECTS(IN_TX) : SELECTS(NO_TX))))
		return false;
	/* A branch has the mode of its target, but a user's filter never shows a kernel address. */
	return (filter & (SELECTS(ANY) | kinds)) && (filter & mode_of(branch->to)) &&
	       ((filter | SELECTS(USER)) & mode_of(branch->from));
}

size_t branches_select(const struct perfsim_frame *frame, uint64_t filter, size_t depth,
		       struct perf_branch_entry *kept)
{
	size_t count = 0;

	for (size_t i = 0; i < frame->branch_count && count < depth; i++) {
		if (!is_selected(&frame->branches[i], filter))
			continue;

		struct perf_branch_entry *branch = &kept[count++];

		*branch = frame->branches[i];
		if (!(filter & SELECTS(TYPE_SAVE)))
			branch->type = PERF_BR_UNKNOWN;
		/* One register holds both, so it is left unread only if neither is wanted. */
		if ((filter & SELECTS(NO_FLAGS)) && (filter & SELECTS(NO_CYCLES)))
			branch->mispred = branch->predicted = branch->in_tx = branch->abort =
				branch->cycles = 0;
	}
	return count;
}

/* The hardware tells these kinds apart. The rest of a filter is applied to what it has recorded. */
enum {
	RECORDS_KERNEL = 1 << 0,
	RECORDS_USER = 1 << 1,
	RECORDS_CONDITIONALS = 1 << 2,
	RECORDS_CALLS = 1 << 3,
	RECORDS_INDIRECT_CALLS = 1 << 4,
	RECORDS_RETURNS = 1 << 5,
	RECORDS_INDIRECT_JUMPS = 1 << 6,
	RECORDS_FAR_BRANCHES = 1 << 8,
	RECORDS_ALL_KINDS = 0x1fc,
	RECORDS_NO_INFO = 1 << 9,
	RECORDING = 1 << 10,
};

uint32_t branches_register(uint64_t filter)
{
	static const struct {
		uint32_t filter, records;
	} needs[] = {
		{ SELECTS(KERNEL), RECORDS_KERNEL },
		{ SELECTS(USER), RECORDS_USER },
		{ SELECTS(ANY), RECORDS_ALL_KINDS },
		{ SELECTS(COND), RECORDS_CONDITIONALS },
		{ SELECTS(CALL), RECORDS_CALLS },
		{ SELECTS(IND_CALL), RECORDS_INDIRECT_CALLS },
		{ SELECTS(IND_JUMP), RECORDS_INDIRECT_JUMPS },
		{ SELECTS(ANY_CALL),
		  RECORDS_CALLS | RECORDS_INDIRECT_CALLS | RECORDS_FAR_BRANCHES },
		{ SELECTS(ANY_RETURN), RECORDS_RETURNS | RECORDS_FAR_BRANCHES },
		{ SELECTS(NO_FLAGS) | SELECTS(NO_CYCLES), RECORDS_NO_INFO },
	};
	uint32_t select = RECORDING;

	for (size_t i = 0; i < ARRAY_SIZE(needs); i++)
		if ((filter & needs[i].filter) == needs[i].filter)
			select |= needs[i].records;
	return select;
}
