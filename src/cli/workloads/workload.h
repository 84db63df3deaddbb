/*
 * The built-in workloads: programs for the simulated machine, which stat and record watch.
 */
#ifndef CLI_WORKLOADS_WORKLOAD_H
#define CLI_WORKLOADS_WORKLOAD_H

#include "src/cli/cli.h"

/* What a running workload knows of the tool that watches it. */
struct workload_host {
	struct perfsim_machine *machine;
	/* Lets the tool run and empty its rings. What does not fit between two calls is lost. */
	void (*yield)(void *data);
	void *data;
};

struct workload {
	const char *name;
	const char *summary;
	int cpus; /* at most 4, which the profiles that set their own number have online */
	const struct perfsim_image *image; /* its code, which is mapped at its exec; or NULL */
	/* Starts on CPU 0, in a task that has just exec'd. It must exit that task, and any others.
	 */
	void (*run)(const struct workload_host *host);
};

extern const struct workload demo_workload;
extern const struct workload hot_cold_workload;

/* Ends with NULL. */
extern const struct workload *const workloads[];

/* The workload called @name, or a usage error that lists them. @name may be NULL. */
const struct workload *workload_find(const char *name);

#endif
