/*
 * perfsim list: the events and workloads that stat and record know.
 * Linux: tools/perf/builtin-list.c.
 */
#include "src/cli/events.h"
#include "src/cli/workloads/kernel.h"
#include "src/cli/workloads/workload.h"

#include <fnmatch.h>
#include <stdio.h>

struct listing {
	char **patterns; /* ends with NULL */
	size_t shown;
};

/* A pattern is a kind, a glob, or part of a name. With none, everything is wanted. */
static bool is_wanted(struct listing *listing, const char *kind, const char *name)
{
	bool wanted = !*listing->patterns;

	for (char **pattern = listing->patterns; *pattern; pattern++)
		wanted |= strcmp(*pattern, kind) == 0 || fnmatch(*pattern, name, 0) == 0 ||
			  strstr(name, *pattern);
	listing->shown += wanted;
	return wanted;
}

static void list_named(struct listing *listing)
{
	char names[64];

	for (const struct named_event *row = named_events; row->name; row++) {
		snprintf(names, sizeof(names), "%s%s%s", row->name, row->alias ? " OR " : "",
			 row->alias ?: "");
		if (is_wanted(listing, "sw", row->name))
			printf("  %-50s [Software event]\n", names);
	}
}

static void list_tracepoints(struct listing *listing, bool with_fields)
{
	static struct event_list list;
	struct perfsim_machine *machine = kernel_boot(1);

	events_parse(&list, machine, "*:*");
	for (size_t i = 0; i < list.count; i++) {
		const struct event *event = &list.events[i];

		if (!is_wanted(listing, "tracepoint", event->name))
			continue;
		printf("  %-50s [Tracepoint event]\n", event->name);
		for (size_t field = 0; with_fields && field < event->format->field_count; field++)
			printf("      %s %s\n", event->format->fields[field].type,
			       event->format->fields[field].name);
	}
	events_free(&list);
	cli_check(perfsim_machine_destroy(machine));
}

static int run_list(int argc, char **argv)
{
	static const struct option options[] = { { "details", no_argument, NULL, 'D' }, { 0 } };
	bool details = false;

	while (cli_next_option(argc, argv, "", options) >= 0)
		details = true;

	struct listing listing = { .patterns = argv + optind };

	list_named(&listing);
	list_tracepoints(&listing, details);
	for (size_t i = 0; workloads[i]; i++)
		if (is_wanted(&listing, "workload", workloads[i]->name))
			printf("  %-50s [Workload]\n      %s\n", workloads[i]->name,
			       workloads[i]->summary);
	if (!listing.shown)
		cli_fail("no event or workload matches '%s'", argv[optind]);
	return EXIT_SUCCESS;
}

const struct command list_command = {
	.name = "list",
	.summary = "show the events and the built-in workloads",
	.help = "Usage: perfsim list [--details] [sw|tracepoint|workload|PATTERN]...\n"
		"Show the events and the built-in workloads. A pattern is a glob or part of a name.\n\n"
		"      --details  also show each tracepoint's fields\n",
	.run = run_list,
};
