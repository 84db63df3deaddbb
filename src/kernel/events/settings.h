/*
 * The limits that an administrator sets.
 */
#ifndef KERNEL_EVENTS_SETTINGS_H
#define KERNEL_EVENTS_SETTINGS_H

#include "src/kernel/events/kernel.h"

/* The highest perf_event_max_stack. */
#define MOST_CALLCHAIN_ADDRESSES 1024

static inline int kernel_setting(const struct kernel *kernel, enum perfsim_setting setting)
{
	return READ_ONCE(kernel->settings[setting]);
}

void settings_init(struct kernel *kernel);

#endif
