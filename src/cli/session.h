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
	uint64_t elapsed; /* simulated nanoseconds, once it has run */
};

/* Boot a machine for @request, and look its events up. Rings need events that are @per_cpu. */
void session_create(struct session *session, const struct request *request, bool per_cpu);

/* Open every event on every CPU, disabled, and set the filters. */
void session_open(struct session *session);

/* Event number @event of the list, as opened on @session->cpus[@column]. */
struct perfsim_event *session_handle(const struct session *session, size_t event, size_t column);

/* Run the workload to its end. @yield, which may be NULL, is called as the workload allows. */
void session_run(struct session *session, void (*yield)(void *data), void *data);

/* Where the hits of event number @event went, over all of its CPUs. */
struct perfsim_hits session_hits(const struct session *session, size_t event);

/* Warn of hits that the kernel dropped uncounted, which Linux does in silence. */
void session_report_drops(const struct session *session);

void session_destroy(struct session *session);

#endif
