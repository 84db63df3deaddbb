/*
 * perfsim oprofile: profile a workload with the OProfile back end, and report by symbol.
 * Linux: OProfile's opcontrol and opreport.
 */
#include "src/cli/session.h"

#include <inttypes.h>
#include <stdio.h>

#define DEFAULT_EVENT "cycles:100000"

/* The samples of one counter that fell in one symbol, under the same callers. */
struct row {
	uint64_t samples;
	char *symbols;
};

struct counter {
	char *event;
	uint64_t count;
	struct row *rows;
	size_t row_count;
	uint64_t samples;
};

struct profile {
	struct request request;
	struct session session;
	const struct perfsim_image *image; /* of the workload, or NULL */
	struct counter counters[PERFSIM_MAX_GENERAL_COUNTERS];
	int counter_count;
	uint64_t depth;
};

static void add_counter(struct profile *profile, const char *text)
{
	const char *colon = strrchr(text, ':');

	if (!colon)
		cli_usage_error("--event needs EVENT:COUNT, such as " DEFAULT_EVENT ", not '%s'",
				text);
	if (colon != strchr(text, ':'))
		cli_usage_error(
			"--event takes EVENT:COUNT, without modifiers, a unit mask or modes: not '%s'",
			text);
	if (profile->counter_count == PERFSIM_MAX_GENERAL_COUNTERS)
		cli_usage_error("no machine has more than %d counters",
				PERFSIM_MAX_GENERAL_COUNTERS);
	profile->counters[profile->counter_count++] = (struct counter){
		.count = cli_number("the COUNT of --event", colon + 1, 1, INT64_MAX),
		.event = cli_allocated(strndup(text, colon - text)),
	};
}

static bool is_for_counters(struct perfsim_machine *machine, const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
	       attr->type == PERF_TYPE_RAW ||
	       (int)attr->type == perfsim_pmu_find(machine, "armv8_pmuv3_0");
}

/* OProfile takes raw codes alone. The machine's driver knows the code of each of perf's names. */
static uint64_t raw_code(struct perfsim_machine *machine, const char *name)
{
	static struct event_list list;
	const struct perf_event_attr *attr = &list.events[0].attr;
	struct perfsim_event *event;

	events_parse(&list, machine, name);
	if (list.count != 1 || attr->exclude_user || attr->exclude_kernel ||
	    !is_for_counters(machine, attr))
		cli_usage_error("'%s' is not one hardware event without modifiers", name);
	if (perfsim_counter_create(machine, attr, NULL, 0, NULL, NULL, &event))
		cli_fail("cannot count %s: %s", name, perfsim_error());

	const uint64_t code = perfsim_event_hw(event)->config;

	cli_check(perfsim_event_close(event));
	events_free(&list);
	return code;
}

static void write_file(struct perfsim_machine *machine, int counter, const char *name,
		       uint64_t value)
{
	char path[32];

	snprintf(path, sizeof(path), "%d/%s", counter, name);
	cli_check(perfsim_oprofile_write(machine, path, value));
}

static void set_up(const struct profile *profile)
{
	struct perfsim_machine *machine = profile->session.machine;
	const int counters = (int)cli_check(perfsim_oprofile_counters(machine));

	if (machine_is_hybrid(machine))
		cli_fail(
			"OProfile needs the same counters on every CPU, and this machine is hybrid");
	if (profile->counter_count > counters)
		cli_usage_error("the machine has %d counters, too few for %d events", counters,
				profile->counter_count);
	for (int i = 0; i < profile->counter_count; i++) {
		write_file(machine, i, "event", raw_code(machine, profile->counters[i].event));
		write_file(machine, i, "count", profile->counters[i].count);
		write_file(machine, i, "enabled", 1);
	}
	cli_check(perfsim_oprofile_write(machine, "backtrace_depth", profile->depth));
	cli_check(perfsim_oprofile_setup(machine));
}

static const char *symbol_at(const struct perfsim_image *image, uint64_t address, bool kernel)
{
	for (size_t i = 0; image && i < image->symbol_count; i++)
		if (address - image->symbols[i].address < image->symbols[i].length)
			return image->symbols[i].name;
	return kernel ? "[kernel]" : "[unknown]";
}

static struct row *row_of(struct counter *counter, const char *symbols)
{
	for (size_t i = 0; i < counter->row_count; i++)
		if (strcmp(counter->rows[i].symbols, symbols) == 0)
			return &counter->rows[i];
	counter->rows = cli_allocated(
		reallocarray(counter->rows, counter->row_count + 1, sizeof(struct row)));
	counter->rows[counter->row_count] = (struct row){ 0, cli_allocated(strdup(symbols)) };
	return &counter->rows[counter->row_count++];
}

static void take_samples(void *data)
{
	struct profile *profile = data;
	const struct perfsim_image *image = profile->image;
	struct perfsim_oprofile_sample sample;
	char symbols[1024];

	while (cli_check(perfsim_oprofile_next(profile->session.machine, &sample))) {
		struct counter *counter = &profile->counters[sample.counter];

		snprintf(symbols, sizeof(symbols), "%s",
			 symbol_at(image, sample.ip, sample.kernel));
		for (uint32_t i = 0; i < sample.depth; i++)
			snprintf(strchr(symbols, '\0'), sizeof(symbols) - strlen(symbols), " <- %s",
				 symbol_at(image, sample.callers[i], sample.kernel));
		row_of(counter, symbols)->samples++;
		counter->samples++;
	}
}

static int by_samples(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return (a->samples < b->samples) - (a->samples > b->samples)
		       ?: strcmp(a->symbols, b->symbols);
}

static void report_and_free(struct counter *counter)
{
	printf("Counted %s events, with a count of %" PRIu64 "\n%-8s %-8s symbol name\n",
	       counter->event, counter->count, "samples", "%");
	if (counter->row_count)
		qsort(counter->rows, counter->row_count, sizeof(struct row), by_samples);
	for (size_t i = 0; i < counter->row_count; i++) {
		const struct row *row = &counter->rows[i];

		printf("%-8" PRIu64 " %-8.2f %s\n", row->samples,
		       100.0 * (double)row->samples / (double)counter->samples, row->symbols);
		free(row->symbols);
	}
	free(counter->rows);
	free(counter->event);
}

static void warn_of_losses(struct perfsim_machine *machine)
{
	for (int cpu = 0; cpu < perfsim_machine_cpus(machine); cpu++) {
		char path[64];
		uint64_t lost;

		snprintf(path, sizeof(path), "stats/cpu%d/sample_lost_overflow", cpu);
		cli_check(perfsim_oprofile_read(machine, path, &lost));
		if (lost)
			cli_warn("CPU %d lost %" PRIu64 " samples: raise the count", cpu, lost);
	}
}

static void parse_arguments(struct profile *profile, int argc, char **argv)
{
	static const struct option options[] = {
		{ "event", required_argument, NULL, 'e' },
		{ "callgraph", required_argument, NULL, 'c' },
		{ "machine", required_argument, NULL, OPTION_MACHINE },
		{ 0 },
	};

	for (int option; (option = cli_next_option(argc, argv, "+e:c:", options)) >= 0;)
		if (option == 'e')
			add_counter(profile, optarg);
		else if (option == 'c')
			profile->depth =
				cli_number("--callgraph", optarg, 0, PERFSIM_MAX_OPROFILE_DEPTH);
		else
			request_take_option(&profile->request, option);
	request_finish(&profile->request, argc, argv, NULL);
	if (!profile->counter_count)
		add_counter(profile, DEFAULT_EVENT);
}

static int run_oprofile(int argc, char **argv)
{
	static struct profile profile;

	parse_arguments(&profile, argc, argv);
	session_create(&profile.session, &profile.request, false);
	profile.image = workload_image(profile.request.workload, session_arch(&profile.session));
	set_up(&profile);
	cli_check(perfsim_oprofile_start(profile.session.machine));
	session_run(&profile.session, take_samples, &profile);
	cli_check(perfsim_oprofile_stop(profile.session.machine));

	for (int i = 0; i < profile.counter_count; i++) {
		fputs(i ? "\n" : "", stdout);
		report_and_free(&profile.counters[i]);
	}
	warn_of_losses(profile.session.machine);
	session_destroy(&profile.session);
	return EXIT_SUCCESS;
}

const struct command oprofile_command = {
	.name = "oprofile",
	.summary = "profile a workload with OProfile, on in-kernel counters",
	/* clang-format off */
	.help = "Usage: perfsim oprofile [OPTION]... WORKLOAD\n"
		"Profile every CPU with OProfile while a built-in workload runs, and report by symbol.\n\n"
		"  -e, --event EVENT:COUNT\n"
		"                       sample one in every COUNT of a hardware event; once for\n"
		"                       each counter (" DEFAULT_EVENT " by default)\n"
		"  -c, --callgraph DEPTH\n"
		"                       tell samples apart by this many callers too\n"
		MACHINE_HELP,
	/* clang-format on */
	.run = run_oprofile,
};
