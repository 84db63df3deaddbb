/*
 * A stage whose tracepoint is enabled in tracefs, so that its hits go to ftrace's ring.
 */
#include "bench/stage.h"

#include <inttypes.h>
#include <stdio.h>

#define TRACEFS "/sys/kernel/tracing/"
#define RING_KB 1024
#define MARKER_SIZE 4000 /* one fills a page */

bool traced_is_possible(void)
{
	struct perfsim_machine *machine;

	cli_check(perfsim_machine_create(NULL, &machine));

	const bool has_ring = perfsim_file_read(machine, TRACEFS "buffer_size_kb", NULL, 0) >= 0;

	cli_check(perfsim_machine_destroy(machine));
	return has_ring;
}

void traced_start(const struct stage *stage)
{
	const struct perfsim_format *format = stage->plan.tracepoint->format;
	char text[MARKER_SIZE + 1] = "";

	snprintf(text, sizeof(text), "%d", RING_KB);
	cli_check(perfsim_file_write(stage->machine, TRACEFS "buffer_size_kb", text));

	/* A round is too short to go round a ring, and must not be timed faulting its pages in. */
	memset(text, 'x', MARKER_SIZE);
	for (int i = 0; i <= RING_KB * 1024 / MARKER_SIZE; i++)
		cli_check(perfsim_file_write(stage->machine, TRACEFS "trace_marker", text));
	cli_check(perfsim_file_write(stage->machine, TRACEFS "trace", ""));

	snprintf(text, sizeof(text), "%s:%s", format->system, format->name);
	cli_check(perfsim_file_write(stage->machine, TRACEFS "set_event", text));
}

static uint64_t figure_in(const char *stats, const char *name)
{
	const char *line = strstr(stats, name);

	bench_require(line, "a ring's stats have no '%s'", name);
	return strtoull(line + strlen(name), NULL, 10);
}

void traced_check(const struct stage *stage, uint64_t fired)
{
	char stats[512];

	cli_check(perfsim_file_read(stage->machine, TRACEFS "per_cpu/cpu0/stats", stats,
				    sizeof(stats)));

	const uint64_t written = figure_in(stats, "entries:") + figure_in(stats, "overrun:");

	bench_require(written == fired, "of %" PRIu64 " hits, %" PRIu64 " reached ftrace's ring",
		      fired, written);
}
