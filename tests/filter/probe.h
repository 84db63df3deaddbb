/*
 * A machine with the two events of Linux's recorded answers, and the hits that those count.
 */
#ifndef TESTS_FILTER_PROBE_H
#define TESTS_FILTER_PROBE_H

#include <perfsim/perfsim.h>

enum probe_event {
	PROBE_FIELDS,
	PROBE_OTHER,
	PROBE_EVENTS
};

struct probe {
	struct perfsim_machine *machine;
	struct perfsim_tracepoint *tracepoints[PROBE_EVENTS];
	int ids[PROBE_EVENTS];
};

/* This thread lands on CPU 0, as "bash". @options may be NULL. */
struct probe probe_create(const struct perfsim_machine_options *options);
void probe_destroy(struct probe *probe);

/* One record that is zero but for @u32v and, in probe:other, cpu = 77 and comm = "own". */
void probe_fire(const struct probe *probe, enum probe_event event, uint32_t u32v);

/* probe:fields with u32v = 1, 2, 2, 3, 3, 3, 3, so that a count says which values passed. */
void probe_fire_seven(const struct probe *probe);

#endif
