/*
 * One run of a workload under observation. In order: session_create(), the subcommand's changes to
 * the attrs, session_open(), session_run(), reading the results, session_destroy().
 */
#ifndef CLI_SESSION_H
#define CLI_SESSION_H

#include "src/cli/request.h"

struct session {
	const struct request *request;
	struct perfsim_machine *machine;
	struct perfsim_task *tool;  /* the task that opens the events */
	struct perfsim_task *child; /* the one that will exec the workload */
	struct event_list list;
	/* The CPUs that each event is opened on, or just -1 to follow the tasks to any. */
	int cpus[PERFSIM_MAX_CPUS];
	size_t cpu_count;
	struct perfsim_event **handles;
	struct event *traced;	      /* the event of a trace unit, or NULL */
	enum perfsim_trace_unit unit; /* which unit that is */
	void (*snapshot)(void *data); /* optional: as a yield, for the workload's snapshots */
	const char *program; /* the file that the workload's image is mapped from, or NULL */
	uint64_t elapsed;    /* simulated nanoseconds, once it has run */
};

/* Boot a machine for @request, and look its events up. Rings need events that are @per_cpu. */
void session_create(struct session *session, const struct request *request, bool per_cpu);

/* Look up more events, before they are opened. */
void session_add(struct session *session, const struct selection *selection);

/**
 * Open every group on every CPU that can count it, disabled, and set the filters. An event that the
 * machine does not have ends the process, unless it @may_be_missing.
 */
void session_open(struct session *session, bool may_be_missing);

/* Event number @event of the list, as opened on @session->cpus[@column]; or NULL. */
struct perfsim_event *session_handle(const struct session *session, size_t event, size_t column);

/* Run the workload to its end. @yield, which may be NULL, is called as the workload allows. */
void session_run(struct session *session, void (*yield)(void *data), void *data);

/* Where the hits of event number @event went, over all of its CPUs. */
struct perfsim_hits session_hits(const struct session *session, size_t event);

/* Warn of hits that the kernel dropped uncounted, which Linux does in silence. */
void session_report_drops(const struct session *session);

static inline enum perfsim_arch session_arch(const struct session *session)
{
	if (session->traced)
		return perfsim_trace_unit_at(session->unit)->arch;
	return session->request->profile == PERFSIM_PROFILE_ARM ? PERFSIM_ARCH_AARCH64
								: PERFSIM_ARCH_X86_64;
}

void session_destroy(struct session *session);

#endif
