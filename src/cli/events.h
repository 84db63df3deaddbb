/*
 * From the words after -e to a list of events.
 */
#ifndef CLI_EVENTS_H
#define CLI_EVENTS_H

#include "src/cli/cli.h"

enum {
	MAX_EVENTS = 256,
	MAX_PRECISE = 3,
};

/* One event as the user sees it. A session opens it once, or once for each CPU. */
struct event {
	char *name;
	struct perf_event_attr attr;
	const struct perfsim_format *format; /* of a tracepoint, otherwise NULL */
	const char *filter;		     /* or NULL */
	bool is_sibling;		     /* in the group of the event before it */
	bool is_most_precise;		     /* its precise_ip is the highest that opens */
	bool is_generic;		     /* a hardware event that names no PMU */
	bool is_for_one_core; /* one of the two that a hybrid machine makes of that */
};

struct event_list {
	struct event events[MAX_EVENTS];
	size_t count;
};

/* Append the events that @text names: a list with commas, in the syntax of perf's -e. */
void events_parse(struct event_list *list, struct perfsim_machine *machine, const char *text);

/* Whether @machine has two kinds of core, so that a hardware event exists on some CPUs only. */
bool machine_is_hybrid(struct perfsim_machine *machine);

void events_free(struct event_list *list);

/* Whether @event counts nanoseconds. */
bool event_is_clock(const struct event *event);

#endif
