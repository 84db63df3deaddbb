/*
 * A session's rings, one for each CPU, and the perf.data file that they are drained into.
 */
#ifndef CLI_RECORDING_H
#define CLI_RECORDING_H

#include "src/cli/auxtrace.h"

struct ring {
	struct perfsim_event *owner;
	struct perf_event_mmap_page *page;
	uint64_t reported_lost; /* by the LOST records that were drained */
};

struct recording {
	const struct session *session;
	struct perfsim_data *file;
	struct ring rings[PERFSIM_MAX_CPUS]; /* one for each of the session's CPUs */
	struct auxtrace *auxtrace;
	uint64_t samples;
};

/* Map rings of @pages and any AUX area for an open @session, and start the file at @path. */
void recording_start(struct recording *recording, const struct session *session, size_t pages,
		     struct auxtrace *auxtrace, const char *path);

/* Move what the rings hold into the file. @data is the recording: this is a session's yield. */
void recording_drain(void *data);

/* The same for a session's snapshot. */
void recording_snapshot(void *data);

/* Put the file in place. Returns its size. */
size_t recording_finish(struct recording *recording);

#endif
