/*
 * What perf calls each event that is not a tracepoint.
 */
#ifndef CLI_NAMES_H
#define CLI_NAMES_H

#include "src/cli/cli.h"

/* An event that has a fixed name. */
struct named_event {
	char name[32];
	const char *alias;
	uint32_t type;
	uint64_t config;
};

/* Get the event with the number @index, from 0. Returns false past the last. */
bool named_event_at(size_t index, struct named_event *event);

/* Set the type and config of @attr by a fixed @name or a raw one, such as r1c0, if it is either. */
bool name_resolve(const char *name, struct perf_event_attr *attr);

/* Aim a hardware, cache or raw @attr at the PMU of @type. */
void attr_aim(struct perf_event_attr *attr, uint32_t type);

#endif
