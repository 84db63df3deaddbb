/*
 * A machine's PMU drivers, and finding the one for an event.
 * Linux: perf_pmu_register() and perf_init_event().
 */
#ifndef KERNEL_EVENTS_PMU_H
#define KERNEL_EVENTS_PMU_H

#include <perfsim/pmu.h>

#define ALL_PMUS UINT32_MAX
#define BOOT_PMUS 8 /* that a machine has by default */

struct kernel;

struct pmu {
	struct perfsim_pmu ops;
	uint32_t bit; /* in a set of PMUs */
};

/* It changes under the events lock. */
struct pmu_table {
	struct pmu *all[PERFSIM_MAX_PMUS];
	size_t count;
	const struct pmu *asked_first; /* one of them that may take an event of any type, or NULL */
	struct pmu first[BOOT_PMUS];   /* so that booting does not allocate for each */
};

/* Add a driver of ours. One with no name shares another's type. Returns 0, -ENOSPC or -ENOMEM. */
int pmu_add(struct kernel *kernel, const struct perfsim_pmu *ops);

/* perfsim_pmu_register(), with the events lock held or not needed yet. */
int pmu_add_named(struct kernel *kernel, struct perfsim_pmu *ops);
void pmus_free(struct kernel *kernel);

/* Find the driver that takes @event, and let it set the event up. Returns 0 or the open's errno. */
int pmu_take_event(struct perfsim_event *event);

/* A driver's @result as 0 or an errno, with a reason if it gave none since error_mark() @mark. */
int pmu_answer(const struct pmu *pmu, int result, uint32_t mark, const char *about);

/* For a driver that has no branch stack and must say so before it does anything else. */
int pmu_refuse_branch_stack(const struct perfsim_event *event);

#endif
