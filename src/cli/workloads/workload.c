/*
 * The table of built-in workloads.
 */
#include "src/cli/workloads/workload.h"

#include <stdio.h>

const struct workload *const workloads[] = {
	&demo_workload, &hot_cold_workload, &branches_workload, &regions_workload, NULL,
};

const struct workload *workload_find(const char *name)
{
	char names[256] = "";

	for (size_t i = 0; workloads[i]; i++) {
		const size_t used = strlen(names);

		if (name && strcmp(workloads[i]->name, name) == 0)
			return workloads[i];
		snprintf(names + used, sizeof(names) - used, "%s%s", i ? ", " : "",
			 workloads[i]->name);
	}
	if (!name)
		cli_usage_error("name a workload last, one of: %s", names);
	cli_usage_error("unknown workload '%s'; the built-in ones are: %s\n"
			"To watch a program of your own: perfsim run -- perf stat PROGRAM",
			name, names);
}
