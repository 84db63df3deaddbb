/*
 * The AUX area of a recording whose events include a trace unit.
 */
#ifndef CLI_TRACING_H
#define CLI_TRACING_H

#include "src/cli/session.h"

struct tracing {
	size_t pages;
	bool snapshots;

	const struct session *session; /* NULL if it has no unit: then the calls below do nothing */
	struct perfsim_data *file;
	struct perfsim_event *event;
	struct perfsim_aux_reader *reader;
	struct perfsim_aux_audit *audit;
	struct perfsim_aux_buffer buffer;
	bool was_truncated;
};

/* Make the attrs of @session, which has a unit, fit for decoding. */
void tracing_configure(const struct tracing *tracing, struct session *session);

/* Map the area, once the ring is mapped and @file has its events but no record. */
void tracing_start(struct tracing *tracing, const struct session *session,
		   struct perfsim_data *file);

/* In full mode, move what the area holds into the file. */
void tracing_drain(struct tracing *tracing);

/* In snapshot mode, take one, and say how it compares with the truth. */
void tracing_snapshot(struct tracing *tracing);

/* Warn of lost trace, and release what tracing_start() took. */
void tracing_finish(struct tracing *tracing);

#endif
