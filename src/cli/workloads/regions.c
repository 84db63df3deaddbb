/*
 * The workload "regions": a program that marks the one region of it that is worth measuring.
 * With --disabled only that region counts. Without, its prctl calls are Linux's, and do nothing.
 */
#include "src/cli/workloads/functions.h"
#include "src/cli/workloads/kernel.h"
#include "src/cli/workloads/workload.h"

#include <sys/prctl.h>

enum function {
	SET_UP,
	REGION,
	TEAR_DOWN,
};

static const struct perfsim_symbol symbols[] = {
	FUNCTION(SET_UP, "set_up"),
	FUNCTION(REGION, "region"),
	FUNCTION(TEAR_DOWN, "tear_down"),
};

static void call(const struct workload_host *host, enum function function, uint64_t instructions)
{
	function_run(function, (struct perfsim_work){ .instructions = instructions }, NULL, 0);
	host->yield(host->data);
}

static void run_regions(const struct workload_host *host)
{
	call(host, SET_UP, 5000000);
	cli_check(perfsim_task_prctl(PR_TASK_PERF_EVENTS_ENABLE));
	call(host, REGION, 1000000);
	cli_check(perfsim_task_prctl(PR_TASK_PERF_EVENTS_DISABLE));
	call(host, TEAR_DOWN, 2000000);
	kernel_switch_to(NULL, TASK_DEAD);
}

const struct workload regions_workload = {
	.name = "regions",
	.summary = "one task, which marks 1,000,000 of its 8,000,000 instructions for --disabled",
	.cpus = 1,
	.image = FUNCTIONS_IMAGE(symbols),
	.run = run_regions,
};
