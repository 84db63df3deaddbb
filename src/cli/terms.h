/*
 * The terms between an event's slashes, as in cpu/event=0x2e,period=1000/, which sysfs describes.
 */
#ifndef CLI_TERMS_H
#define CLI_TERMS_H

#include "src/cli/cli.h"

#define PMU_FOLDER "/sys/bus/event_source/devices/"

/**
 * Set up @attr by what stands between the slashes of "@pmu/@terms/", or end with a usage error.
 *
 * @return what the term "name" calls the event, which lies in @terms; or NULL.
 */
const char *terms_resolve(struct perfsim_machine *machine, const char *pmu, char *terms,
			  struct perf_event_attr *attr);

/* The same for the terms after an event's name, as in "cycles/period=1000/". */
const char *terms_apply(char *terms, struct perf_event_attr *attr);

#endif
