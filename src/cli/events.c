/*
 * From the words after -e to a list of events. Linux: tools/perf/util/parse-events.c.
 */
#include "src/cli/events.h"

#include <fnmatch.h>
#include <stdio.h>

const struct named_event named_events[] = {
	{ "context-switches", "cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES },
	{ "cpu-clock", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK },
	{ "cpu-migrations", "migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS },
	{ "dummy", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY },
	{ "major-faults", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ },
	{ "minor-faults", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN },
	{ "page-faults", "faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
	{ "task-clock", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK },
	{ 0 },
};

static struct event *append(struct event_list *list, const char *name, uint32_t type,
			    uint64_t config)
{
	if (list->count == MAX_EVENTS)
		cli_usage_error("at most %d events can be given", MAX_EVENTS);
	list->events[list->count] = (struct event){
		.name = cli_allocated(strdup(name)),
		.attr = *PERFSIM_ATTR(.type = type, .config = config),
	};
	return &list->events[list->count++];
}

static void add_named(struct event_list *list, const char *name)
{
	for (const struct named_event *row = named_events; row->name; row++)
		if (strcmp(row->name, name) == 0 || (row->alias && strcmp(row->alias, name) == 0))
			append(list, name, row->type, row->config);
}

static void add_tracepoints(struct event_list *list, struct perfsim_machine *machine,
			    const char *pattern)
{
	struct perfsim_tracepoint *tracepoint;
	char name[2 * PERFSIM_MAX_NAME_LENGTH + 2];

	for (int id = 0; (id = cli_check(perfsim_tracepoint_next(machine, id, &tracepoint)));) {
		const struct perfsim_format *format = tracepoint->format;

		snprintf(name, sizeof(name), "%s:%s", format->system, format->name);
		if (fnmatch(pattern, name, 0) == 0)
			append(list, name, PERF_TYPE_TRACEPOINT, id)->format = format;
	}
}

static void add_one(struct event_list *list, struct perfsim_machine *machine, const char *name)
{
	const size_t before = list->count;

	if (strchr(name, ':'))
		add_tracepoints(list, machine, name);
	else
		add_named(list, name);
	if (list->count == before)
		cli_usage_error("unknown event '%s'; 'perfsim list' shows them all", name);
}

void events_parse(struct event_list *list, struct perfsim_machine *machine, const char *text)
{
	for (const char *rest = text;; rest++) {
		rest += strspn(rest, " ");

		const size_t length = strcspn(rest, ", ");
		const char *end = rest + length + strspn(rest + length, " ");
		char name[1024];

		if (!length || length >= sizeof(name) || (*end && *end != ','))
			cli_usage_error("-e needs event names with commas between, not '%s'", text);
		snprintf(name, sizeof(name), "%.*s", (int)length, rest);
		add_one(list, machine, name);
		if (!*end)
			return;
		rest = end;
	}
}

void events_free(struct event_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->events[i].name);
	list->count = 0;
}

bool event_is_clock(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       (event->attr.config == PERF_COUNT_SW_CPU_CLOCK ||
		event->attr.config == PERF_COUNT_SW_TASK_CLOCK);
}
