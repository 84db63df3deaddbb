/*
 * perfsim stat: count events while a workload runs. Linux: tools/perf/builtin-stat.c.
 */
#include "src/cli/session.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#define DEFAULT_EVENTS                                            \
	"task-clock,context-switches,cpu-migrations,page-faults," \
	"cycles,instructions,branches,branch-misses"

/* What each -d adds. */
static const char *const detailed_events[] = {
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	"L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
	"L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

enum {
	OPTION_APPEND = OPTION_OWN,
	OPTION_LOG_FD,
	OPTION_NO_BIG_NUM,
	OPTION_NO_SCALE,
};

struct settings {
	const char *separator; /* -x, or NULL for a table */
	size_t detail;
	int log_fd; /* or -1 */
	bool append, per_cpu, unscaled;
};

/* An event's result, over some of its CPUs. */
struct total {
	bool is_supported;
	char value[32];
	const char *unit;
	uint64_t running;
	double percent_running;
};

/* Add up the session's columns from @first to before @end. */
static struct total add_up(const struct session *session, size_t event, size_t first, size_t end,
			   bool unscaled)
{
	struct total total = { .unit = event_is_clock(&session->list.events[event]) ? "msec" : "" };
	uint64_t value = 0, enabled = 0;

	for (size_t column = first; column < end; column++) {
		struct perfsim_event *handle = session_handle(session, event, column);
		struct perfsim_counts counts;
		uint64_t words[3];
		const size_t size =
			handle ? cli_check(perfsim_event_read(handle, words, sizeof(words))) : 0;

		total.is_supported |= handle != NULL;
		if (!size) /* not on this CPU, or pinned and without a counter */
			continue;
		cli_check(perfsim_counts_decode(session->list.events[event].attr.read_format, words,
						size, &counts));
		/* An event that had to share its counter is scaled up to its whole time. */
		if (counts.time_running)
			value += mul_div(perfsim_counts_at(&counts, 0).value,
					 unscaled ? counts.time_running : counts.time_enabled,
					 counts.time_running);
		enabled += counts.time_enabled;
		total.running += counts.time_running;
	}

	total.percent_running = enabled ? 100.0 * (double)total.running / (double)enabled : 100;
	if (!total.is_supported)
		snprintf(total.value, sizeof(total.value), "<not supported>");
	else if (!total.running)
		snprintf(total.value, sizeof(total.value), "<not counted>");
	else if (*total.unit)
		snprintf(total.value, sizeof(total.value), "%.2f", (double)value / 1e6);
	else
		snprintf(total.value, sizeof(total.value), "%" PRIu64, value);
	return total;
}

/*
 * An event's name as one column, quoted as in CSV if it has to be. Wherever a spreadsheet might
 * start a cell, an apostrophe keeps what follows from being a formula.
 */
static void print_name(FILE *out, const char *name, const char *separator)
{
	const size_t width = strlen(separator);
	const char *quote =
		(width && strstr(name, separator)) || strpbrk(name, "\"\r\n") ? "\"" : "";

	fputs(quote, out);
	for (const char *at = name; *at; at++) {
		const char first = at[strspn(at, " \"")];
		const bool starts_cell = at == name || strchr(",;\t\r\n", at[-1]) ||
					 (width && at - name >= (ptrdiff_t)width &&
					  strncmp(at - width, separator, width) == 0);

		if (starts_cell && first && strchr("=+-@\t\r", first))
			fputc('\'', out);
		if (*at == '"')
			fputc('"', out);
		fputc(*at, out);
	}
	fputs(quote, out);
}

/* perf's seven columns. The last two are for a derived metric, which we leave empty. */
static void print_separated(FILE *out, const char *name, const struct total *total,
			    const char *separator)
{
	fprintf(out, "%s%s%s%s", total->value, separator, total->unit, separator);
	print_name(out, name, separator);
	fprintf(out, "%s%" PRIu64 "%s%.2f%s%s\n", separator, total->running, separator,
		total->percent_running, separator, separator);
}

static void print_aligned(FILE *out, const char *name, const struct total *total)
{
	const bool is_scaled = total->percent_running < 100;

	fprintf(out, "%18s %-4s %-*s", total->value, total->unit, is_scaled ? 32 : 0, name);
	if (is_scaled)
		fprintf(out, " (%.2f%%)", total->percent_running);
	fputc('\n', out);
}

static void print_event(FILE *out, const struct session *session, size_t index,
			const struct settings *settings)
{
	const struct event *event = &session->list.events[index];
	const size_t step = settings->per_cpu ? 1 : session->cpu_count;

	for (size_t column = 0; column < session->cpu_count; column += step) {
		const struct total total =
			add_up(session, index, column, column + step, settings->unscaled);

		if (settings->per_cpu && event->is_for_one_core && !total.is_supported)
			continue;
		if (settings->per_cpu)
			fprintf(out, "CPU%-*d%s", settings->separator ? 0 : 4,
				session->cpus[column], settings->separator ?: "");
		if (settings->separator)
			print_separated(out, event->name, &total, settings->separator);
		else
			print_aligned(out, event->name, &total);
	}
}

struct counts {
	const struct session *session;
	const struct settings *settings;
};

static void print_counts(FILE *out, const void *counts)
{
	const struct session *session = ((const struct counts *)counts)->session;
	const struct settings *settings = ((const struct counts *)counts)->settings;
	const struct request *request = session->request;

	if (!settings->separator && request->cpu_list)
		fprintf(out, "\n Performance counter stats for 'CPU(s) %s':\n\n",
			request->cpu_list);
	else if (!settings->separator)
		fprintf(out, "\n Performance counter stats for '%s':\n\n",
			request->cpu_wide ? "system wide" : request->workload->name);
	for (size_t i = 0; i < session->list.count; i++)
		print_event(out, session, i, settings);
	if (!settings->separator)
		fprintf(out, "\n%18.9f seconds time elapsed\n\n", (double)session->elapsed / 1e9);
}

static void report(const struct counts *counts)
{
	const char *path = counts->session->request->output;
	const int log_fd = counts->settings->log_fd;

	if (path && strcmp(path, "-") != 0) {
		cli_write_file(path, counts->settings->append, print_counts, counts);
		return;
	}

	FILE *out = log_fd >= 0 ? fdopen(dup(log_fd), "w") : stderr;

	if (out)
		print_counts(out, counts);
	if (!out || ferror(out) || (out != stderr && fclose(out) != 0))
		cli_fail("cannot write to descriptor %d: %s", log_fd >= 0 ? log_fd : STDERR_FILENO,
			 strerror(errno));
}

static void parse_arguments(int argc, char **argv, struct request *request,
			    struct settings *settings)
{
	static const struct option options[] = {
		REQUEST_OPTIONS,
		{ "append", no_argument, NULL, OPTION_APPEND },
		{ "detailed", no_argument, NULL, 'd' },
		{ "field-separator", required_argument, NULL, 'x' },
		{ "log-fd", required_argument, NULL, OPTION_LOG_FD },
		{ "no-aggr", no_argument, NULL, 'A' },
		{ "no-big-num", no_argument, NULL, OPTION_NO_BIG_NUM },
		{ "no-scale", no_argument, NULL, OPTION_NO_SCALE },
		{ 0 },
	};
	int option;

	while ((option = cli_next_option(argc, argv, REQUEST_LETTERS "Adx:", options)) >= 0)
		if (option == 'x')
			settings->separator = strcmp(optarg, "\\t") == 0 ? "\t" : optarg;
		else if (option == 'A')
			settings->per_cpu = true;
		else if (option == 'd')
			settings->detail += settings->detail < ARRAY_SIZE(detailed_events);
		else if (option == OPTION_APPEND)
			settings->append = true;
		else if (option == OPTION_LOG_FD)
			settings->log_fd = (int)cli_number("--log-fd", optarg, 0, INT_MAX);
		else if (option == OPTION_NO_SCALE)
			settings->unscaled = true;
		else if (option != OPTION_NO_BIG_NUM) /* digits are never grouped */
			request_take_option(request, option);
	request_finish(request, argc, argv, DEFAULT_EVENTS);
	if (settings->per_cpu && !request->cpu_wide)
		cli_usage_error("-A shows each CPU, so it needs -a or -C");
	if (request->output && settings->log_fd >= 0)
		cli_usage_error("give a file (-o) or a descriptor (--log-fd), not both");
}

static int run_stat(int argc, char **argv)
{
	static struct request request;
	static struct session session;
	struct settings settings = { .log_fd = -1 };

	parse_arguments(argc, argv, &request, &settings);
	session_create(&session, &request, false);
	for (size_t i = 0; i < settings.detail; i++)
		session_add(&session, &(struct selection){ .text = detailed_events[i] });
	for (size_t i = 0; i < session.list.count; i++) {
		struct perf_event_attr *attr = &session.list.events[i].attr;

		attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
		/* With a period from its terms, the event would be throttled and miss counts. */
		attr->sample_period = 0;
		attr->freq = false;
	}
	session_open(&session, true);
	session_run(&session, NULL, NULL);
	report(&(struct counts){ &session, &settings });
	session_report_drops(&session);
	session_destroy(&session);
	request_free(&request);
	return EXIT_SUCCESS;
}

const struct command stat_command = {
	.name = "stat",
	.summary = "count events while a workload runs",
	/* clang-format off */
	.help = "Usage: perfsim stat [OPTION]... WORKLOAD\n"
		"Count events while a built-in workload runs. 'perfsim list' shows both.\n\n"
		REQUEST_HELP
		"  -d, --detailed       also count cache events; up to three times for more\n"
		"  -A, --no-aggr        with -a or -C, show each CPU by itself\n"
		"      --no-scale       do not scale up the counts of events that shared a counter\n"
		"  -x, --field-separator SEP\n"
		"                       print value, unit, event, time running and its percentage\n"
		"  -o, --output FILE    write the counts there, not to standard error\n"
		"      --append         and keep what the file had\n"
		"      --log-fd N       write them to that descriptor\n",
	/* clang-format on */
	.run = run_stat,
};
