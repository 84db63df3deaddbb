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
	void (*snapshot)(void *data); /* a moment worth a snapshot of the hardware trace */
	enum perfsim_arch arch;
};

struct workload {
	const char *name;
	const char *summary;
	int cpus; /* at most 4, which the profiles that set their own number have online */
	const struct perfsim_image *image; /* its code, which is mapped at its exec; or NULL */
	/* In place of image, for code that is executed op by op, and so can be traced. */
	const struct perfsim_image *(*assemble)(enum perfsim_arch arch);
	/* Starts on CPU 0, in a task that has just exec'd. It must end that and any others. */
	void (*run)(const struct workload_host *host);
};

/* The code of @workload, or NULL. */
static inline const struct perfsim_image *workload_image(const struct workload *workload,
							 enum perfsim_arch arch)
{
	return workload->assemble ? workload->assemble(arch) : workload->image;
}

extern const struct workload branches_workload;
extern const struct workload demo_workload;
extern const struct workload hot_cold_workload;
extern const struct workload regions_workload;

/* Ends with NULL. */
extern const struct workload *const workloads[];

/* The workload called @name, or a usage error that lists them. @name may be NULL. */
const struct workload *workload_find(const char *name);

#endif
