/*
 * From the words after -e to a list of events.
 */
#ifndef CLI_EVENTS_H
#define CLI_EVENTS_H

#include "src/cli/cli.h"

enum {
	MAX_EVENTS = 256
};

/* One event as the user sees it. A session opens it once, or once for each CPU. */
struct event {
	char *name;
	struct perf_event_attr attr;
	const struct perfsim_format *format; /* of a tracepoint, otherwise NULL */
	const char *filter;		     /* or NULL */
};

struct event_list {
	struct event events[MAX_EVENTS];
	size_t count;
};

/* An event that has a fixed name. */
struct named_event {
	const char *name, *alias;
	uint32_t type;
	uint64_t config;
};

/* Ends with a row that has no name. */
extern const struct named_event named_events[];

/* Append the events that @text names: a list with commas, whose tracepoints may be globs. */
void events_parse(struct event_list *list, struct perfsim_machine *machine, const char *text);

void events_free(struct event_list *list);

/* Whether @event counts nanoseconds. */
bool event_is_clock(const struct event *event);

#endif
