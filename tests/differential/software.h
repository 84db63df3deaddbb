/*
 * The family of software events and tracepoints, which runs on x86.
 */
#ifndef DIFFERENTIAL_SOFTWARE_H
#define DIFFERENTIAL_SOFTWARE_H

#include "sequence.h"

static inline bool is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;
}

static inline bool counts_migrations(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_CPU_MIGRATIONS;
}

void software_generate(struct sequence *sequence, struct random *random);

#endif
