/*
 * Page faults. The host says how many a thread has taken, but not where, so their samples have no
 * ip, address, registers or callers.
 */
#include "src/run/counting/counting.h"
#include "src/run/files/files.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void faults_skip(struct tracee *tracee)
{
	struct usage *usage = &tracee->usage;
	char text[256];

	usage->knows_faults = false;
	if (!demand.faults || run_options.counts == COUNTS_FIXED)
		return;
	tracee_read_file(tracee, "stat", text, sizeof(text));
	usage->knows_faults = sscanf(strrchr(text, ')') ?: "",
				     ") %*c %*d %*d %*d %*d %*d %*u %" SCNu64 " %*u %" SCNu64,
				     &usage->minor_faults, &usage->major_faults) == 2;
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
