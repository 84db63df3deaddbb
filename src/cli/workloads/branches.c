/*
 * The workload "branches": main() calls alpha(), beta() and gamma(), one instruction at a time, so
 * that a trace unit has something to trace.
 */
#include "src/cli/workloads/branchy.h"
#include "src/cli/workloads/kernel.h"
#include "src/cli/workloads/workload.h"

#define TURNS_BETWEEN_YIELDS 4

static struct branchy program;

static const struct perfsim_image *assemble_branches(enum perfsim_arch arch)
{
	cli_check(branchy_load(&program, arch));
	return &program.image;
}

static void run_branches(const struct workload_host *host)
{
	assemble_branches(host->arch);
	for (unsigned int turn = 1; turn <= BRANCHY_TURNS; turn++) {
		while (program.turns < turn) {
			const struct perfsim_op op = branchy_step(&program);

			cli_check(perfsim_execute(&op, 1));
		}
		if (turn % TURNS_BETWEEN_YIELDS == 0)
			host->yield(host->data);
		if (turn % BRANCHY_SNAPSHOT_TURNS == 0)
			host->snapshot(host->data);
	}
	kernel_switch_to(NULL, TASK_DEAD);
}

const struct workload branches_workload = {
	.name = "branches",
	.summary = "one task that calls alpha(), beta() and gamma(), for the trace units",
	.cpus = 1,
	.assemble = assemble_branches,
	.run = run_branches,
};
