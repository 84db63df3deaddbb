/*
 * The workload "regions": a program that marks the one region of it that is worth measuring.
 * With --disabled only that region counts. Without, its prctl calls are Linux's, and do nothing.
 */
#include "src/cli/workloads/kernel.h"
#include "src/cli/workloads/workload.h"

#include <sys/prctl.h>

enum {
	TEXT = 0x401000,
	FUNCTION_SIZE = 0x100,
	INSTRUCTION_SIZE = 4,
};

enum function {
	SET_UP,
	REGION,
	TEAR_DOWN,
	FUNCTIONS,
};

static const struct perfsim_symbol symbols[FUNCTIONS] = {
	{ "set_up", TEXT + FUNCTION_SIZE *SET_UP, FUNCTION_SIZE },
	{ "region", TEXT + FUNCTION_SIZE *REGION, FUNCTION_SIZE },
	{ "tear_down", TEXT + FUNCTION_SIZE *TEAR_DOWN, FUNCTION_SIZE },
};

static const struct perfsim_image image = {
	.size = sizeof(image),
	.address = TEXT,
	.code_size = (size_t)FUNCTIONS * FUNCTION_SIZE,
	.symbols = symbols,
	.symbol_count = FUNCTIONS,
};

static void call(const struct workload_host *host, enum function function, uint64_t instructions)
{
	cli_check(perfsim_run(
		PERFSIM_OPTIONS(work, .instructions = instructions, .ip_step = INSTRUCTION_SIZE,
				.loop_length = FUNCTION_SIZE / INSTRUCTION_SIZE,
				.frame = PERFSIM_OPTIONS(frame, .ip = symbols[function].address))));
	host->yield(host->data);
}

static void run_regions(const struct workload_host *host)
{
	call(host, SET_UP, 5000000);
	cli_check(perfsim_task_prctl(PR_TASK_PERF_EVENTS_ENABLE));
	call(host, REGION, 1000000);
	cli_check(perfsim_task_prctl(PR_TASK_PERF_EVENTS_DISABLE));
	call(host, TEAR_DOWN, 2000000);
	kernel_switch(NULL, TASK_DEAD);
}

const struct workload regions_workload = {
	.name = "regions",
	.summary = "one task, which marks 1,000,000 of its 8,000,000 instructions for --disabled",
	.cpus = 1,
	.image = &image,
	.run = run_regions,
};
