/*
 * The benchmark's event, fired through perfsim.
 */
#include "bench/event.h"
#include "bench/stage.h"

#include <stdio.h>

const struct trace_bench_event_record *bench_records(void)
{
	static const char *const stems[] = { "kworker/", "ksoftirqd/", "migration/", "postgres-" };
	static struct trace_bench_event_record records[BENCH_RECORDS];
	uint64_t seed = 1;

	if (records[0].name[0])
		return records;
	for (size_t i = 0; i < BENCH_RECORDS; i++) {
		const char *stem = stems[bench_random(&seed) % ARRAY_SIZE(stems)];

		records[i].a = (int)(bench_random(&seed) % 1000);
		records[i].b = (int)(bench_random(&seed) % 1000);
		records[i].c = (int)(bench_random(&seed) % 1000);
		snprintf(records[i].name, sizeof(records[i].name), "%s%d", stem,
			 (int)(bench_random(&seed) % 1000));
	}
	return records;
}

struct firing {
	const struct watch *watch;
	struct stage *stage;
};

void *event_start(const void *argument)
{
	struct firing *firing = cli_allocated(malloc(sizeof(*firing)));
	const struct watch *watch = argument;

	firing->watch = watch;
	firing->stage = stage_create(&(struct stage_plan){
		.tracepoint = &tracepoint_bench_event,
		.machine = { .cpus = 1, .clock = watch->clock },
		.sample_type = watch->sample_type,
		.filter = watch->filter,
		.traced = watch->traced,
		.events = !watch->disabled && !watch->traced,
		.unrelated = watch->unrelated,
	});
	bench_require(perfsim_tracepoint_enabled(&tracepoint_bench_event) != watch->disabled,
		      "the tracepoint is %s", watch->disabled ? "enabled" : "disabled");
	return firing;
}

void event_fire(void *state UNUSED, uint64_t count)
{
	const struct trace_bench_event_record *records = bench_records();

	for (uint64_t i = 0; i < count; i++) {
		const struct trace_bench_event_record *record = &records[i % BENCH_RECORDS];

		trace_bench_event(record->a, record->b, record->c, record->name);
	}
}

void event_finish(void *state, uint64_t count)
{
	struct firing *firing = state;
	const struct trace_bench_event_record *accepted = firing->watch->accepted;

	stage_check(firing->stage, count, firing->watch->filter ? 0 : count);
	if (accepted) {
		trace_bench_event(accepted->a, accepted->b, accepted->c, accepted->name);
		stage_check(firing->stage, count + 1, 1);
	}
	stage_destroy(firing->stage);
	free(firing);
}

const char *peer_obstacle(void)
{
#ifdef HAVE_LTTNG
	if (getenv("PERFSIM_LTTNG"))
		return NULL;
#endif
	return "its peer needs LTTng-UST and a session daemon: run it with bench/run.sh";
}
