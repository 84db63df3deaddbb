/*
 * The hits of one tracepoint in a perf.data file, for perfsim filter and for the benchmark.
 */
#include "src/cli/played.h"

#include <stdio.h>
#include <string.h>

#define MOST_LISTED 20

static bool is_called(const struct perfsim_format *format, const char *name)
{
	char *own = cli_format("%s:%s", format->system, format->name);
	const bool is_same = !strcmp(own, name) || !strcmp(format->name, name);

	free(own);
	return is_same;
}

static void __attribute__((noreturn))
fail_to_choose(struct perfsim_machine *machine, const char *path)
{
	struct perfsim_tracepoint *tracepoint;
	int count = 0;

	for (int id = 0; (id = (int)cli_check(perfsim_tracepoint_next(machine, id, &tracepoint)));)
		if (count++ < MOST_LISTED)
			fprintf(stderr, "  %s:%s\n", tracepoint->format->system,
				tracepoint->format->name);
	perfsim_machine_destroy(machine);
	if (!count)
		cli_fail("%s has no tracepoint", path);
	cli_fail("choose one of the %d tracepoint%s of %s with --tracepoint%s", count,
		 count == 1 ? "" : "s", path, count > MOST_LISTED ? ": the first are above" : "");
}

struct played played_open(const char *path, const char *name)
{
	struct played played = { 0 };
	struct perfsim_tracepoint *tracepoint;
	int found = 0;

	cli_check(perfsim_machine_create(
		PERFSIM_OPTIONS(machine_options,
				.recording = strcmp(path, "-") ? path : "/dev/stdin"),
		&played.machine));
	for (int id = 0;
	     (id = (int)cli_check(perfsim_tracepoint_next(played.machine, id, &tracepoint)));) {
		if (!name || is_called(tracepoint->format, name)) {
			played.format = tracepoint->format;
			played.id = id;
			found++;
		}
	}
	if (found != 1)
		fail_to_choose(played.machine, path);
	return played;
}

void played_run(const struct played *played, perfsim_overflow_fn *handler, void *data)
{
	const struct perf_event_attr *attr =
		PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = played->id, .sample_period = 1,
			     .sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_PERIOD);
	const struct perfsim_data_event *recorded;
	struct perfsim_event *counter;

	for (size_t i = 0; cli_check(perfsim_playback_event(played->machine, i, &recorded)); i++)
		if (recorded->format == played->format &&
		    !(recorded->attr->sample_type & PERF_SAMPLE_RAW))
			cli_fail(
				"the samples of %s have no raw data, so their fields are not known",
				recorded->name);
	for (int cpu = 0; cpu < perfsim_machine_cpus(played->machine); cpu++)
		cli_check(perfsim_counter_create(played->machine, attr, NULL, cpu, handler, data,
						 &counter));
	while (cli_check(perfsim_playback_play(played->machine, SIZE_MAX)))
		continue;
}
