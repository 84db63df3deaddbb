/*
 * The AUX area of a recording whose events include a trace unit.
 */
#ifndef CLI_AUXTRACE_H
#define CLI_AUXTRACE_H

#include "src/cli/session.h"

struct auxtrace {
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
void auxtrace_configure(const struct auxtrace *auxtrace, struct session *session);

/* Map the area, once the ring is mapped and @file has its events but no record. */
void auxtrace_start(struct auxtrace *auxtrace, const struct session *session,
		    struct perfsim_data *file);

/* In full mode, move what the area holds into the file. */
void auxtrace_drain(struct auxtrace *auxtrace);

/* In snapshot mode, take one, and say how it compares with the truth. */
void auxtrace_snapshot(struct auxtrace *auxtrace);

/* Warn of lost trace, and release what auxtrace_start() took. */
void auxtrace_finish(struct auxtrace *auxtrace);

#endif
