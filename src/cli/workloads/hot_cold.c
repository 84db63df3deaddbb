/*
 * The workload "hot-cold": one second of a loop that spends three quarters of its cycles in hot()
 * and the rest in cold(). Every round is the same, so a counter's scaled value can be checked.
 */
#include "src/cli/workloads/functions.h"
#include "src/cli/workloads/kernel.h"
#include "src/cli/workloads/workload.h"

enum {
	CALL_AT = 0x20, /* in each function, where its callee returns to */
	HEAP = 0x600000,
	HEAP_PAGES = 64,
	/* A prime, so that no round sampling period keeps landing in one place. */
	COLD_CYCLES = 10007,
	HOT_CYCLES = 3 * COLD_CYCLES,
	ROUNDS = 25000,
	ROUNDS_BETWEEN_YIELDS = 50,
};

enum function {
	START,
	MAIN,
	COMPUTE,
	HOT,
	TIDY,
	COLD_FUNCTION,
};

static const struct perfsim_symbol symbols[] = {
	FUNCTION(START, "_start"), FUNCTION(MAIN, "main"), FUNCTION(COMPUTE, "compute"),
	FUNCTION(HOT, "hot"),	   FUNCTION(TIDY, "tidy"), FUNCTION(COLD_FUNCTION, "cold"),
};

/* hot() computes in the cache. cold() waits for memory, and so has most of the misses. */
static const struct perfsim_work hot = {
	.cycles = HOT_CYCLES,
	.instructions = 60000,
	.branches = 9000,
	.branch_misses = 30,
	.loads = 15000,
	.stores = 5000,
	.l1d_load_misses = 100,
	.cache_references = 40,
	.cache_misses = 4,
	.llc_loads = 40,
	.llc_load_misses = 4,
	.frontend_stalls = 1500,
	.backend_stalls = 3000,
};

static const struct perfsim_work cold = {
	.cycles = COLD_CYCLES,
	.instructions = 4000,
	.branches = 1000,
	.branch_misses = 90,
	.loads = 1600,
	.stores = 400,
	.l1d_load_misses = 300,
	.l1i_misses = 20,
	.cache_references = 160,
	.cache_misses = 36,
	.llc_loads = 120,
	.llc_load_misses = 28,
	.llc_stores = 40,
	.llc_store_misses = 8,
	.dtlb_load_misses = 12,
	.dtlb_store_misses = 4,
	.itlb_misses = 1,
	.frontend_stalls = 500,
	.backend_stalls = 7000,
};

static void call(enum function caller, enum function function, const struct perfsim_work *counts)
{
	const uint64_t callers[] = { FUNCTION_ADDRESS(caller) + CALL_AT,
				     FUNCTION_ADDRESS(MAIN) + CALL_AT,
				     FUNCTION_ADDRESS(START) + CALL_AT };

	function_run(function, *counts, callers, ARRAY_SIZE(callers));
}

static void run_hot_cold(const struct workload_host *host)
{
	cli_check(perfsim_task_set_frame(PERFSIM_OPTIONS(frame, .ip = FUNCTION_ADDRESS(MAIN))));
	for (uint64_t page = 0; page < HEAP_PAGES; page++)
		cli_check(perfsim_page_fault(HEAP + page * PERFSIM_PAGE_SIZE, false));
	for (int round = 1; round <= ROUNDS; round++) {
		call(COMPUTE, HOT, &hot);
		call(TIDY, COLD_FUNCTION, &cold);
		if (round % ROUNDS_BETWEEN_YIELDS == 0)
			host->yield(host->data);
	}
	kernel_switch_to(NULL, TASK_DEAD);
}

const struct workload hot_cold_workload = {
	.name = "hot-cold",
	.summary = "one task, with 75% of its cycles in hot() and 25% in cold()",
	.cpus = 1,
	.image = FUNCTIONS_IMAGE(symbols),
	.run = run_hot_cold,
};
