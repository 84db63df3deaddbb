/*
 * The cases that time a sampled hit: on each clock, in other layouts, and to each kind of ring.
 */
#include "bench/event.h"
#include "bench/measure.h"
#include "bench/stage.h"

#define LAYOUTS 20
#define CHOOSING_ROUNDS 11
#define HITS_BETWEEN_READS 1024

BENCH_CASE(host_clock, "sample-host-clock", .target = 4,
	   .ours = PERFSIM_FIRING(.sample_type = BENCH_SAMPLE, .clock = PERFSIM_CLOCK_HOST_CYCLES),
	   .peer = LTTNG_FIRING());

BENCH_CASE(monotonic_clock, "sample-monotonic-clock",
	   .ours = PERFSIM_FIRING(.sample_type = BENCH_SAMPLE, .clock = PERFSIM_CLOCK_HOST),
	   .peer = LTTNG_FIRING());

BENCH_CASE(virtual_clock, "sample-virtual-clock", .target = 6.5,
	   .ours = PERFSIM_FIRING(.sample_type = BENCH_SAMPLE), .peer = LTTNG_FIRING());

static void *start_stage(const void *given)
{
	struct stage_plan plan = *(const struct stage_plan *)given;

	plan.tracepoint = &tracepoint_bench_event;
	plan.machine.cpus = plan.events = 1;
	return stage_create(&plan);
}

static void finish_stage(void *stage, uint64_t count)
{
	stage_check(stage, count, count);
	stage_destroy(stage);
}

#define SAMPLING(fire, plan)                                                                \
	{                                                                                   \
		.name = "perfsim", .argument = (plan), .start = start_stage, .run = (fire), \
		.finish = finish_stage                                                      \
	}

/* RAW, and each field of one word with a chance of a half. */
static uint64_t random_layout(uint64_t *seed)
{
	return PERF_SAMPLE_RAW | (bench_random(seed) & WORD_FIELDS);
}

/* It is then timed afresh, so that bad luck in these rounds is no part of the result. */
static uint64_t slowest_layout(void)
{
	struct stage_plan plans[LAYOUTS];
	struct subject subjects[LAYOUTS];
	struct timing timings[LAYOUTS];
	uint64_t seed = 1;
	size_t slowest = 0;

	for (size_t i = 0; i < LAYOUTS; i++) {
		plans[i] = (struct stage_plan){ .sample_type = random_layout(&seed) };
		subjects[i] = (struct subject)SAMPLING(event_fire, &plans[i]);
	}
	measure(subjects, LAYOUTS, CHOOSING_ROUNDS, timings);
	for (size_t i = 0; i < LAYOUTS; i++)
		if (timings[i].ratio.median > timings[slowest].ratio.median)
			slowest = i;
	return plans[slowest].sample_type;
}

static void *start_slowest_layout(const void *unused UNUSED)
{
	static struct stage_plan plan;

	plan.sample_type = plan.sample_type ?: slowest_layout();
	return start_stage(&plan);
}

BENCH_CASE(other_layout, "sample-other-layout", .target = 6,
	   .ours = { .name = "perfsim",
		     .start = start_slowest_layout,
		     .run = event_fire,
		     .finish = finish_stage },
	   .peer = LTTNG_FIRING());

static const struct stage_plan backward = { .sample_type = BENCH_SAMPLE, .backward = true };

BENCH_CASE(backward, "sample-backward", .target = 6, .ours = SAMPLING(event_fire, &backward),
	   .peer = LTTNG_FIRING());

/* The reader takes turns with the writer. It only moves the tail: its own work is not a hit's. */
static void fire_and_consume(void *state, uint64_t count)
{
	const struct trace_bench_event_record *records = bench_records();
	struct perf_event_mmap_page *page = ((const struct stage *)state)->rings[0];

	for (uint64_t i = 0; i < count; i++) {
		const struct trace_bench_event_record *record = &records[i % BENCH_RECORDS];

		if (i % HITS_BETWEEN_READS == 0)
			store_release(page->data_tail, load_acquire(page->data_head));
		trace_bench_event(record->a, record->b, record->c, record->name);
	}
}

static const struct stage_plan consumed = { .sample_type = BENCH_SAMPLE, .consumed = true };

BENCH_CASE(consumed, "sample-consumed", .target = 5, .ours = SAMPLING(fire_and_consume, &consumed),
	   .peer = LTTNG_FIRING());
