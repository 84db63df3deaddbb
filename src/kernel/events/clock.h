/*
 * The clock PMU: cpu-clock and task-clock.
 */
#ifndef KERNEL_EVENTS_CLOCK_H
#define KERNEL_EVENTS_CLOCK_H

#include <perfsim/pmu.h>

extern const struct perfsim_pmu cpu_clock_pmu, task_clock_pmu;

#endif
