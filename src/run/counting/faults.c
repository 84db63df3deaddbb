/*
 * Page faults. The host says how many a thread has taken, but not where, so their samples have no
 * ip, address, registers or callers.
 */
#include "src/run/counting/counting.h"
#include "src/run/files/files.h"

void faults_skip(struct tracee *tracee)
{
	struct usage *usage = &tracee->usage;
	struct tracee_stat stat;

	usage->knows_faults = false;
	if (!demand.faults || run_options.counts == COUNTS_FIXED)
		return;
	usage->knows_faults = tracee_read_stat(tracee, &stat);
	usage->minor_faults = stat.minor_faults;
	usage->major_faults = stat.major_faults;
}

void faults_take(struct tracee *tracee, bool is_in_call)
{
	const struct usage before = tracee->usage, *now = &tracee->usage;

	faults_skip(tracee);
	if (!before.knows_faults || !now->knows_faults)
		return;
	run_check(perfsim_task_set_frame(PERFSIM_OPTIONS(frame, .kernel = is_in_call)));
	for (uint64_t i = before.minor_faults; i < now->minor_faults; i++)
		perfsim_page_fault(0, false);
	for (uint64_t i = before.major_faults; i < now->major_faults; i++)
		perfsim_page_fault(0, true);
	run_check(perfsim_task_set_frame(&tracee->here.frame));
}
