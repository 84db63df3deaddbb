/*
 * perfsim record: sample events into a perf.data file. Linux: tools/perf/builtin-record.c.
 */
#include "src/cli/program.h"
#include "src/cli/recording.h"

#include <inttypes.h>
#include <stdio.h>

enum {
	DEFAULT_PAGES = 128,
	DEFAULT_AUX_PAGES = 1024,
	DEFAULT_FREQUENCY = 4000,
	SPE_INTERVAL = 256, /* the least, the default, and the step between others */
};

/* For -F max, until there is a machine to ask. */
#define HIGHEST_FREQUENCY UINT64_MAX

enum {
	OPTION_CALL_GRAPH = OPTION_OWN,
	OPTION_SAMPLE_CPU,
	OPTION_SWITCH_EVENTS,
};

struct settings {
	uint64_t period;    /* -c, or 0 */
	uint64_t frequency; /* -F, or 0 */
	uint64_t fields;    /* of sample_type, that were asked for */
	bool switches, quiet;
	size_t pages;
	struct auxtrace auxtrace;
};

/* A number of pages, or a size in B, K, M or G. Either is rounded up to a power of two. */
static size_t parse_pages(const char *text)
{
	static const char units[] = "BKMG";
	char *end;
	const uint64_t number = strtoull(text, &end, 10);
	const char *unit = *end ? strchr(units, *end) : NULL;
	const uint64_t unit_size = unit ? 1ULL << 10 * (unit - units) : PERFSIM_PAGE_SIZE;
	size_t pages = 1;

	if (*text < '0' || *text > '9' || end[unit != NULL] || !number ||
	    number > (uint64_t)PERFSIM_MAX_RING_PAGES * PERFSIM_PAGE_SIZE / unit_size)
		cli_usage_error(
			"-m needs from 1 to %d pages, or a size such as 512K up to 1G, not '%s'",
			PERFSIM_MAX_RING_PAGES, text);
	while (pages * PERFSIM_PAGE_SIZE < number * unit_size)
		pages *= 2;
	if (pages * PERFSIM_PAGE_SIZE != number * unit_size)
		cli_warn("-m %s is rounded up to %zu pages", text, pages);
	return pages;
}

/* PAGES, PAGES,AUX_PAGES or ,AUX_PAGES. */
static void parse_sizes(char *text, struct settings *settings)
{
	const char *ring = strsep(&text, ",");

	if (*ring || !text)
		settings->pages = parse_pages(ring);
	if (text)
		settings->auxtrace.pages = parse_pages(text);
}

static void configure(struct event *event, const struct settings *settings)
{
	struct perf_event_attr *attr = &event->attr;

	attr->sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			    PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | settings->fields;
	attr->sample_id_all = true;
	if (event->format)
		attr->sample_type |= PERF_SAMPLE_RAW;
	if (!attr->sample_period && settings->period) {
		attr->sample_period = settings->period;
	} else if (!attr->sample_period) {
		attr->freq = !event->format || settings->frequency;
		attr->sample_period = attr->freq ? settings->frequency ?: DEFAULT_FREQUENCY : 1;
	}
	/* With a fixed period, PERF_SAMPLE_PERIOD makes Linux sample every software hit. */
	if (attr->freq || (attr->sample_period == 1 && !settings->period))
		attr->sample_type |= PERF_SAMPLE_PERIOD;
}

/* One event that is always on, on every CPU, reports what tasks do, so perf can name them. */
static void track_tasks(struct session *session, bool switches)
{
	struct perf_event_attr *attr = &session->list.events[0].attr;

	if (machine_is_hybrid(session->machine) || session->traced) {
		attr = &session->list.events[session->list.count].attr;
		session_add(session, &(struct selection){ .text = "dummy:u" });
	}
	attr->comm = attr->comm_exec = attr->task = attr->mmap = attr->mmap2 = true;
	attr->context_switch = switches;
}

/* A trace unit follows one thread, and has a period but no frequency. */
static void prepare_unit(struct session *session, struct settings *settings)
{
	if (!session->traced) {
		if (settings->auxtrace.snapshots || settings->auxtrace.pages)
			cli_usage_error(
				"-S and -m ,AUX_PAGES need a trace unit, such as -e intel_pt//");
		return;
	}

	struct perf_event_attr *attr = &session->traced->attr;
	const bool is_sampled = session->unit == PERFSIM_ARM_SPE;

	if (session->request->cpu_wide)
		cli_usage_error("%s traces the workload's thread, so -a and -C do not apply",
				session->traced->name);
	if (!session->request->workload->assemble)
		cli_usage_error("the workload %s has no instructions to trace; try %s",
				session->request->workload->name, branches_workload.name);
	if (session->list.count == 1 && settings->frequency)
		cli_usage_error("%s has no frequency, and there is no other event for -F",
				session->traced->name);
	if (session->list.count == 1 && settings->period > 1 && !is_sampled)
		cli_usage_error("%s traces every branch, and there is no other event for -c",
				session->traced->name);
	attr->sample_period = attr->sample_period ?: settings->period ?: is_sampled ? SPE_INTERVAL : 1;
	if (is_sampled && attr->sample_period % SPE_INTERVAL)
		cli_warn("%s rounds its period down to a multiple of %d, and takes at least that",
			 session->traced->name, SPE_INTERVAL);
	settings->auxtrace.pages = settings->auxtrace.pages ?: DEFAULT_AUX_PAGES;
	session->snapshot = recording_snapshot;
}

static void report_losses(const struct session *session)
{
	for (size_t i = 0; i < session->list.count; i++) {
		const uint64_t lost = session_hits(session, i).lost;

		if (lost)
			cli_warn("%s lost %" PRIu64 " records to a full ring; try a larger -m",
				 session->list.events[i].name, lost);
	}
	session_report_drops(session);
}

/* As in perf, a trace has no number of samples: its decoder makes them. */
static void report_size(const struct session *session, size_t size, uint64_t samples)
{
	fprintf(stderr, "[ perfsim record: Captured and wrote %.3f MB %s", (double)size / (1 << 20),
		session->request->output);
	if (!session->traced)
		fprintf(stderr, " (%" PRIu64 " samples)", samples);
	fputs(" ]\n", stderr);
}

/* Returns whether @option is one of record's own. */
static bool take_option(struct settings *settings, int option)
{
	switch (option) {
	case 'c':
		settings->period = cli_number("-c", optarg, 1, INT64_MAX);
		return true;
	case 'F':
		settings->frequency = strcmp(optarg, "max") == 0
					      ? HIGHEST_FREQUENCY
					      : cli_number("-F", optarg, 1, INT32_MAX);
		return true;
	case OPTION_CALL_GRAPH:
	case 'g':
		if (option != 'g' && strcmp(optarg, "fp") != 0)
			cli_usage_error("--call-graph takes only fp, not '%s': the workloads have "
					"no stack memory or branch history to unwind",
					optarg);
		settings->fields |= PERF_SAMPLE_CALLCHAIN;
		return true;
	case 'm':
		parse_sizes(optarg, settings);
		return true;
	case 'P':
		settings->fields |= PERF_SAMPLE_PERIOD;
		return true;
	case 'q':
		settings->quiet = true;
		return true;
	case 'R':
		settings->fields |= PERF_SAMPLE_RAW;
		return true;
	case 'S':
		settings->auxtrace.snapshots = true;
		return true;
	case OPTION_SWITCH_EVENTS:
		settings->switches = true;
		return true;
	default: /* every recording has times and CPUs, and none has build ids */
		return option == 'T' || option == OPTION_SAMPLE_CPU || option == 'B' ||
		       option == 'N';
	}
}

/* As in perf, -F is lowered to the machine's limit. */
static void limit_frequency(const struct session *session, struct settings *settings)
{
	int limit;

	cli_check(perfsim_machine_get(session->machine, PERFSIM_MAX_SAMPLE_RATE, &limit));
	if (settings->frequency > (uint64_t)limit && settings->frequency != HIGHEST_FREQUENCY)
		cli_warn("-F %" PRIu64 " is lowered to perf_event_max_sample_rate, %d",
			 settings->frequency, limit);
	settings->frequency = min_u64(settings->frequency, limit);
}

static void parse_arguments(int argc, char **argv, struct request *request,
			    struct settings *settings)
{
	static const char letters[] = REQUEST_LETTERS "Bc:F:gm:NPqRST";
	static const struct option options[] = {
		REQUEST_OPTIONS,
		{ "call-graph", required_argument, NULL, OPTION_CALL_GRAPH },
		{ "count", required_argument, NULL, 'c' },
		{ "freq", required_argument, NULL, 'F' },
		{ "mmap-pages", required_argument, NULL, 'm' },
		{ "no-buildid", no_argument, NULL, 'B' },
		{ "no-buildid-cache", no_argument, NULL, 'N' },
		{ "period", no_argument, NULL, 'P' },
		{ "quiet", no_argument, NULL, 'q' },
		{ "raw-samples", no_argument, NULL, 'R' },
		{ "sample-cpu", no_argument, NULL, OPTION_SAMPLE_CPU },
		{ "snapshot", no_argument, NULL, 'S' },
		{ "switch-events", no_argument, NULL, OPTION_SWITCH_EVENTS },
		{ "timestamp", no_argument, NULL, 'T' },
		{ 0 },
	};
	int option;

	while ((option = cli_next_option(argc, argv, letters, options)) >= 0)
		if (!take_option(settings, option))
			request_take_option(request, option);
	request_finish(request, argc, argv,
		       request->profile == PERFSIM_PROFILE_NO_PMU ? "cpu-clock" : "cycles");
	if (settings->period && settings->frequency)
		cli_usage_error("give a period (-c) or a frequency (-F), not both");
	request->output = cli_file_name("-o", request->output);
}

static int run_record(int argc, char **argv)
{
	static struct request request = { .output = "perf.data" };
	static struct session session;
	static struct recording recording;
	struct settings settings = { .pages = DEFAULT_PAGES };

	parse_arguments(argc, argv, &request, &settings);
	session_create(&session, &request, true);
	limit_frequency(&session, &settings);
	prepare_unit(&session, &settings);
	track_tasks(&session, settings.switches);
	for (size_t i = 0; i < session.list.count; i++)
		configure(&session.list.events[i], &settings);
	if (session.traced)
		auxtrace_configure(&settings.auxtrace, &session);
	session_open(&session, false);
	if (workload_image(request.workload, session_arch(&session)))
		session.program = program_write(request.workload, session_arch(&session));
	recording_start(&recording, &session, settings.pages, &settings.auxtrace, request.output);
	session_run(&session, recording_drain, &recording);

	const size_t size = recording_finish(&recording);

	report_losses(&session);
	if (!settings.quiet)
		report_size(&session, size, recording.samples);
	session_destroy(&session);
	request_free(&request);
	return EXIT_SUCCESS;
}

const struct command record_command = {
	.name = "record",
	.summary = "sample events into a perf.data file",
	/* clang-format off */
	.help = "Usage: perfsim record [OPTION]... WORKLOAD\n"
		"Sample events while a built-in workload runs, into a file for stock perf.\n"
		"'perfsim list' shows the events and workloads.\n\n"
		REQUEST_HELP
		"  -c, --count PERIOD   take one sample in every PERIOD events\n"
		"  -F, --freq HZ        take HZ samples a second, or max (4000)\n"
		"  -g, --call-graph fp  record call stacks\n"
		"  -P, --period         put the period in every sample\n"
		"  -R, --raw-samples    put raw data in every sample, as tracepoints have\n"
		"      --switch-events  record each switch of tasks\n"
		"  -q, --quiet          leave out the closing line\n"
		"  -m, --mmap-pages N   the size of each CPU's ring: pages, or B, K, M or G (128)\n"
		"  -m [N],AUX           and that of a trace unit's AUX area (1024)\n"
		"  -S, --snapshot       keep only the trace just before moments that the workload picks\n"
		"  -o, --output FILE    the file to write (perf.data)\n",
	/* clang-format on */
	.run = run_record,
};
