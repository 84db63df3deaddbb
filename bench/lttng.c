/*
 * The benchmark's event, fired through LTTng-UST: a snapshot session with a 1 MiB ring for each
 * CPU, the thread's id as context, and no consumer running. The session daemon is run.sh's.
 */
/* This inlines its RCU read side, as we do ours. The analyzer cannot follow that. */
#ifndef __clang_analyzer__
#define _LGPL_SOURCE
#endif
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "bench/lttng_provider.h"

#include "bench/event.h"

#include <inttypes.h>
#include <stdio.h>

/* Fewer events than this cannot have filled the ring. */
#define FULL_RING_EVENTS 10000

static bool in_session;

/* bench/lttng.sh has the commands. Returns the number that @action prints, if any. */
static uint64_t control(const char *action, const char *filter)
{
	char command[64], answer[32] = "";

	setenv("PERFSIM_LTTNG_FILTER", filter ?: "", 1);
	snprintf(command, sizeof(command), "\"$PERFSIM_LTTNG\" %s", action);

	FILE *output = cli_allocated(popen(command, "r")); /* NOLINT(cert-env33-c) */

	while (fgets(answer, sizeof(answer), output))
		continue;
	bench_require(pclose(output) == 0, "cannot %s the LTTng session", action);
	return strtoull(answer, NULL, 10);
}

void *peer_start(const void *argument)
{
	const struct watch *watch = argument;

	if (!watch->disabled && !in_session) {
		control("start", watch->filter);
		in_session = true;
	}
	bench_require(!lttng_ust_tracepoint_enabled(bench, event) == watch->disabled,
		      "LTTng's tracepoint is %s", watch->disabled ? "enabled" : "disabled");
	return NULL;
}

void peer_fire(void *state UNUSED, uint64_t count)
{
	const struct trace_bench_event_record *records = bench_records();

	for (uint64_t i = 0; i < count; i++) {
		const struct trace_bench_event_record *record = &records[i % BENCH_RECORDS];

		lttng_ust_tracepoint(bench, event, record->a, record->b, record->c, record->name);
	}
}

void peer_end(const void *argument)
{
	const struct watch *watch = argument;
	const struct trace_bench_event_record *accepted = watch->accepted;

	if (watch->disabled)
		return;
	if (!watch->filter)
		peer_fire(NULL, FULL_RING_EVENTS); /* however few rounds there were */
	if (accepted)
		lttng_ust_tracepoint(bench, event, accepted->a, accepted->b, accepted->c,
				     accepted->name);

	const uint64_t events = control("finish", NULL);

	in_session = false;
	bench_require(watch->filter ? events == (accepted != NULL) : events >= FULL_RING_EVENTS,
		      "LTTng's snapshot has the wrong number of events: %" PRIu64, events);
}
