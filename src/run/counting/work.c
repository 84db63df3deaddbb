/*
 * What the machine's counters see of a thread's instructions. Cycles, misses and stalls are made up
 * from the number of instructions.
 */
#include "sim/work.h"
#include "src/run/counting/counting.h"

#include <string.h>

/* Where the time of a system call goes. It is the machine's do_syscall_64(). */
const struct perfsim_frame in_kernel = { .size = sizeof(in_kernel),
					 .ip = 0xffffffff81000100,
					 .kernel = true };

struct work {
	struct perfsim_work work;
	struct perfsim_raw_count raw[BRANCH_CODES + 1];
};

/* How often something that happens once in @n instructions does so in the thread's next @count. */
static uint64_t one_in(uint64_t n, const struct tracee *tracee, uint64_t count)
{
	return (tracee->usage.instructions % n + count) / n;
}

/* @logged has the kinds of branch that a tally does not tell apart, or is NULL. */
static void describe(struct work *to, const struct tracee *tracee, const struct tally *tally,
		     const uint64_t logged[BRANCH_KINDS])
{
	const uint64_t count = tally->of[INSTRUCTIONS];
	uint64_t kinds[BRANCH_KINDS] = { 0 };

	if (logged)
		memcpy(kinds, logged, sizeof(kinds));
	kinds[BRANCH_CONDITIONAL] = tally->of[CONDITIONALS];
	kinds[BRANCH_ANY] = tally->of[CONDITIONALS] + tally->of[JUMPS];
	codes_describe(to->raw, kinds);
	to->raw[BRANCH_CODES] =
		(struct perfsim_raw_count){ CODE_ITLB_LOADS, one_in(5000, tracee, count) };
	to->work = (struct perfsim_work){
		.size = sizeof(to->work),
		.instructions = count,
		.branches = kinds[BRANCH_ANY],
		.loads = tally->of[LOADS],
		.stores = tally->of[STORES],
		.raw = to->raw,
		.raw_count = ARRAY_SIZE(to->raw),

		.branch_misses = one_in(250, tracee, count),
		.cache_references = one_in(100, tracee, count),
		.cache_misses = one_in(1000, tracee, count),
		.l1d_load_misses = one_in(80, tracee, count),
		.l1i_misses = one_in(500, tracee, count),
		.llc_loads = one_in(150, tracee, count),
		.llc_load_misses = one_in(1500, tracee, count),
		.llc_stores = one_in(300, tracee, count),
		.llc_store_misses = one_in(3000, tracee, count),
		.dtlb_load_misses = one_in(2000, tracee, count),
		.dtlb_store_misses = one_in(10000, tracee, count),
		.itlb_misses = one_in(20000, tracee, count),
	};
}

static void run(struct tracee *tracee, const struct perfsim_work *work)
{
	tracee->usage.instructions += work->instructions;
	run_check(perfsim_run(work));
}

/* Three instructions retire in two cycles, and a cycle takes a nanosecond. */
void work_estimate(struct tracee *tracee, uint64_t ns, const struct perfsim_frame *frame)
{
	const uint64_t count = ns * 3 / 2;
	const struct tally guess = { { [INSTRUCTIONS] = count,
				       [CONDITIONALS] = one_in(5, tracee, count),
				       [LOADS] = one_in(4, tracee, count),
				       [STORES] = one_in(10, tracee, count) } };
	const uint64_t kinds[BRANCH_KINDS] = {
		[BRANCH_CONDITIONAL_TAKEN] = one_in(10, tracee, count),
		[BRANCH_NOT_TAKEN] = one_in(10, tracee, count),
		[BRANCH_TAKEN] = one_in(10, tracee, count),
		[BRANCH_CALL] = one_in(100, tracee, count),
		[BRANCH_RETURN] = one_in(100, tracee, count),
	};
	struct work work;

	if (!ns)
		return;
	describe(&work, tracee, &guess, kinds);
	work.work.frontend_stalls = one_in(15, tracee, count);
	work.work.backend_stalls = one_in(8, tracee, count);
	work.work.ns = ns;
	work.work.frame = frame;
	run(tracee, &work.work);
}

/* Each cycle retires an instruction, so none is stalled. */
void work_retire(struct tracee *tracee, const struct tally *tally)
{
	uint64_t *logged = branches_uncounted(tracee);
	struct work work;

	describe(&work, tracee, tally, logged);
	if (logged)
		memset(logged, 0, BRANCH_KINDS * sizeof(*logged));
	if (work.work.instructions)
		run(tracee, &work.work);
}

bool work_is_quiet(const struct tracee *tracee, const struct tally *tally)
{
	struct work work;

	describe(&work, tracee, tally, branches_uncounted(tracee));
	return perfsim_private_is_quiet(&work.work);
}

/* At worst, each is a branch of every kind that also loads and stores. */
static bool are_surely_quiet(const struct tracee *tracee, uint64_t count)
{
	const struct tally worst = { { [INSTRUCTIONS] = count,
				       [CONDITIONALS] = count,
				       [LOADS] = count,
				       [STORES] = count } };
	uint64_t kinds[BRANCH_KINDS];
	struct work work;

	for (size_t i = 0; i < BRANCH_KINDS; i++)
		kinds[i] = count;
	describe(&work, tracee, &worst, kinds);
	return perfsim_private_is_quiet(&work.work);
}

uint32_t work_quiet_instructions(const struct tracee *tracee)
{
	uint32_t quiet = 0, too_many = MAX_BUDGET;

	if (are_surely_quiet(tracee, MAX_BUDGET))
		return MAX_BUDGET;
	while (too_many - quiet > 1) {
		const uint32_t middle = (quiet + too_many) / 2;

		if (are_surely_quiet(tracee, middle))
			quiet = middle;
		else
			too_many = middle;
	}
	return quiet;
}
