/*
 * perfsim stat: count events while a workload runs. Linux: tools/perf/builtin-stat.c.
 */
#include "src/cli/session.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#define DEFAULT_EVENTS "task-clock,context-switches,cpu-migrations,page-faults"

/* An event's result, over all of its CPUs. */
struct total {
	char value[32];
	const char *unit;
	uint64_t running;
	double percent_running;
};

static struct total add_up(const struct session *session, size_t event)
{
	struct total total = { .unit = event_is_clock(&session->list.events[event]) ? "msec" : "" };
	uint64_t value = 0, enabled = 0;
	bool is_supported = false;

	for (size_t column = 0; column < session->cpu_count; column++) {
		struct perfsim_event *handle = session_handle(session, event, column);
		struct perfsim_counts counts;
		uint64_t words[3];
		const size_t size =
			handle ? cli_check(perfsim_event_read(handle, words, sizeof(words))) : 0;

		is_supported |= handle != NULL;
		if (!size) /* not on this CPU, or pinned and without a counter */
			continue;
		cli_check(perfsim_counts_decode(session->list.events[event].attr.read_format, words,
						size, &counts));
		/* An event that had to share its counter is scaled up to its whole time. */
		if (counts.time_running)
			value += mul_div(perfsim_counts_at(&counts, 0).value, counts.time_enabled,
					 counts.time_running);
		enabled += counts.time_enabled;
		total.running += counts.time_running;
	}

	total.percent_running = enabled ? 100.0 * (double)total.running / (double)enabled : 100;
	if (!is_supported)
		snprintf(total.value, sizeof(total.value), "<not supported>");
	else if (!total.running)
		snprintf(total.value, sizeof(total.value), "<not counted>");
	else if (*total.unit)
		snprintf(total.value, sizeof(total.value), "%.2f", (double)value / 1e6);
	else
		snprintf(total.value, sizeof(total.value), "%" PRIu64, value);
	return total;
}

/* perf's seven columns. The last two are for a derived metric, which we leave empty. */
static void print_separated(FILE *out, const struct session *session, const char *separator)
{
	for (size_t i = 0; i < session->list.count; i++) {
		const struct total total = add_up(session, i);

		fprintf(out, "%s%s%s%s%s%s%" PRIu64 "%s%.2f%s%s\n", total.value, separator,
			total.unit, separator, session->list.events[i].name, separator,
			total.running, separator, total.percent_running, separator, separator);
	}
}

static void print_table(FILE *out, const struct session *session)
{
	const struct request *request = session->request;

	if (request->cpu_list)
		fprintf(out, "\n Performance counter stats for 'CPU(s) %s':\n\n",
			request->cpu_list);
	else
		fprintf(out, "\n Performance counter stats for '%s':\n\n",
			request->cpu_wide ? "system wide" : request->workload->name);
	for (size_t i = 0; i < session->list.count; i++) {
		const struct total total = add_up(session, i);
		const bool is_scaled = total.percent_running < 100;

		fprintf(out, "%18s %-4s %-*s", total.value, total.unit, is_scaled ? 32 : 0,
			session->list.events[i].name);
		if (is_scaled)
			fprintf(out, " (%.2f%%)", total.percent_running);
		fputc('\n', out);
	}
	fprintf(out, "\n%18.9f seconds time elapsed\n\n", (double)session->elapsed / 1e9);
}

static void report(const struct session *session, const char *separator)
{
	const char *path = session->request->output;
	const bool to_file = path && strcmp(path, "-") != 0;
	FILE *out = to_file ? fopen(path, "w") : stderr;

	if (out && separator)
		print_separated(out, session, separator);
	else if (out)
		print_table(out, session);
	if (!out || ferror(out) || (to_file && fclose(out) != 0))
		cli_fail("cannot write '%s': %s", path ?: "standard error", strerror(errno));
}

static int run_stat(int argc, char **argv)
{
	static const struct option options[] = {
		REQUEST_OPTIONS,
		{ "field-separator", required_argument, NULL, 'x' },
		{ 0 },
	};
	static struct request request;
	static struct session session;
	const char *separator = NULL;

	for (int option;
	     (option = cli_next_option(argc, argv, REQUEST_LETTERS "x:", options)) >= 0;)
		if (option == 'x')
			separator = strcmp(optarg, "\\t") == 0 ? "\t" : optarg;
		else
			request_take_option(&request, option);
	request_finish(&request, argc, argv, DEFAULT_EVENTS);

	session_create(&session, &request, false);
	for (size_t i = 0; i < session.list.count; i++)
		session.list.events[i].attr.read_format =
			PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	session_open(&session, true);
	session_run(&session, NULL, NULL);
	report(&session, separator);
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
		"  -x, --field-separator SEP\n"
		"                       print value, unit, event, time running and its percentage\n"
		"  -o, --output FILE    write the counts there, not to standard error\n",
	/* clang-format on */
	.run = run_stat,
};
