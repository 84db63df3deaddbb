/*
 * Cgroups, and the CPU-wide events that count only while one of a cgroup's tasks runs.
 * Linux: the perf_event controller, perf_cgroup_match() and perf_cgroup_switch().
 */
#ifndef KERNEL_EVENTS_CGROUP_H
#define KERNEL_EVENTS_CGROUP_H

#include "sim/index.h"

struct kernel;
struct kernel_cpu;

/* It lasts as long as the machine. */
struct cgroup {
	int id;
	const struct cgroup *parent;
	const char *path;
	struct index_node by_id, by_path;
};

/* Under the events lock. */
struct cgroups {
	struct cgroup root;
	struct index by_id, by_path; /* all but the root */
};

void cgroups_init(struct kernel *kernel);
void cgroups_free(struct kernel *kernel);

/* NULL comes with a reason. */
const struct cgroup *cgroup_find(const struct kernel *kernel, int id);

/* Whether @inner is @outer or lies below it. */
bool cgroup_contains(const struct cgroup *outer, const struct cgroup *inner);

/* Follow the cgroup of @cpu's current task. Interrupts are masked. */
void cgroup_switch(struct kernel_cpu *cpu);

#endif
