/*
 * The hits of one tracepoint in a perf.data file, for perfsim filter and for the benchmark.
 */
#ifndef CLI_PLAYED_H
#define CLI_PLAYED_H

#include "src/cli/cli.h"

struct played {
	struct perfsim_machine *machine; /* the caller's to destroy, and the format goes with it */
	const struct perfsim_format *format;
	uint64_t id;
};

/* Find the tracepoint @name, as in "sched:sched_switch", or with NULL the only one. Or fail. */
struct played played_open(const char *path, const char *name);

/* Call @handler for each of its hits: on that hit's CPU, at its time and in its task. */
void played_run(const struct played *played, perfsim_overflow_fn *handler, void *data);

#endif
