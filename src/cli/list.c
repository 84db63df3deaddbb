/*
 * perfsim list: the events and workloads that stat and record know.
 * Linux: tools/perf/builtin-list.c.
 */
#include "src/cli/names.h"
#include "src/cli/request.h"
#include "src/cli/terms.h"
#include "src/cli/workloads/kernel.h"

#include <fnmatch.h>
#include <stdio.h>

struct listing {
	struct perfsim_machine *machine;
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

/* perf has a short and a long word for each kind. */
static void shorten_kinds(char **patterns)
{
	static char kinds[][2][9] = { { "hardware", "hw" },
				      { "software", "sw" },
				      { "hwcache", "cache" } };

	for (; *patterns; patterns++)
		for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
			if (strcmp(*patterns, kinds[i][0]) == 0)
				*patterns = kinds[i][1];
}

static bool can_open(struct perfsim_machine *machine, const struct named_event *row)
{
	struct perfsim_event *event = NULL;
	const int error =
		perfsim_event_open(machine, PERFSIM_ATTR(.type = row->type, .config = row->config),
				   0, -1, NULL, 0, &event);

	cli_check(perfsim_event_close(event));
	return !error;
}

static void list_named(struct listing *listing)
{
	static const struct {
		const char *pattern, *label;
	} kinds[] = {
		[PERF_TYPE_HARDWARE] = { "hw", "Hardware event" },
		[PERF_TYPE_SOFTWARE] = { "sw", "Software event" },
		[PERF_TYPE_HW_CACHE] = { "cache", "Hardware cache event" },
	};
	struct named_event row;
	char names[64];

	for (size_t i = 0; named_event_at(i, &row); i++) {
		snprintf(names, sizeof(names), "%s%s%s", row.name, row.alias ? " OR " : "",
			 row.alias ?: "");
		if (can_open(listing->machine, &row) &&
		    (is_wanted(listing, kinds[row.type].pattern, row.name) ||
		     (row.alias && is_wanted(listing, kinds[row.type].pattern, row.alias))))
			printf("  %-50s [%s]\n", names, kinds[row.type].label);
	}
}

static int list_if_event(const char *path, const char *text UNUSED, void *listing)
{
	const char *pmu = path + strlen(PMU_FOLDER), *folder = strstr(pmu, "/events/");
	char name[256];

	if (!folder)
		return 0;
	snprintf(name, sizeof(name), "%.*s%s/", (int)(folder - pmu), pmu, strrchr(path, '/'));
	if (is_wanted(listing, "pmu", name))
		printf("  %-50s [Kernel PMU event]\n", name);
	return 0;
}

static void list_trace_units(struct listing *listing)
{
	const struct perfsim_trace_unit_info *info;
	char name[64];

	for (int unit = 0; (info = perfsim_trace_unit_at(unit)); unit++) {
		snprintf(name, sizeof(name), "%s//", info->name);
		if (is_wanted(listing, "trace", name))
			printf("  %-50s [Trace unit]\n", name);
	}
}

/* As a format file declares it: an array's length comes after its name. */
static void print_field(const struct perfsim_field *field)
{
	const char *length = strstr(field->type, "[]") ? NULL : strchr(field->type, '[');

	length = length ?: strchr(field->type, '\0');
	printf("      %.*s %s%s\n", (int)(length - field->type), field->type, field->name, length);
}

static void list_tracepoints(struct listing *listing, bool with_fields)
{
	static struct event_list list;

	events_parse(&list, listing->machine, "*:*");
	for (size_t i = 0; i < list.count; i++) {
		const struct event *event = &list.events[i];

		if (!is_wanted(listing, "tracepoint", event->name))
			continue;
		printf("  %-50s [Tracepoint event]\n", event->name);
		for (size_t field = 0; with_fields && field < event->format->field_count; field++)
			print_field(&event->format->fields[field]);
	}
	events_free(&list);
}

static int run_list(int argc, char **argv)
{
	static const struct option options[] = {
		{ "details", no_argument, NULL, 'D' },
		{ "machine", required_argument, NULL, OPTION_MACHINE },
		{ 0 },
	};
	enum perfsim_profile profile = PERFSIM_PROFILE_DEFAULT;
	bool details = false;

	for (int option; (option = cli_next_option(argc, argv, "", options)) >= 0;)
		if (option == OPTION_MACHINE)
			profile = request_profile(optarg);
		else
			details = true;

	struct listing listing = { .machine = kernel_boot(PERFSIM_OPTIONS(
					   machine_options, .profile = profile, .cpus = 1)),
				   .patterns = argv + optind };

	shorten_kinds(listing.patterns);
	list_named(&listing);
	cli_check(perfsim_file_walk(listing.machine, PMU_FOLDER, list_if_event, &listing));
	list_trace_units(&listing);
	list_tracepoints(&listing, details);
	cli_check(perfsim_machine_destroy(listing.machine));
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
	.help = "Usage: perfsim list [OPTION]... [hw|sw|cache|pmu|trace|tracepoint|workload|PATTERN]...\n"
		"Show the events and the built-in workloads. A pattern is a glob or part of a name.\n\n"
		"      --details        also show each tracepoint's fields\n" MACHINE_HELP,
	.run = run_list,
};
