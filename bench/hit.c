/*
 * The cases that time one hit, apart from those that vary its sample.
 */
#include "bench/event.h"
#include "bench/stage.h"

BENCH_CASE(disabled, "disabled", .target = 0.9, .ours = PERFSIM_FIRING(.disabled = true),
	   .peer = LTTNG_FIRING(.disabled = true));

BENCH_CASE(count, "count", .target = 11, .ours = PERFSIM_FIRING(), .peer = LTTNG_FIRING());

BENCH_CASE(ftrace, "ftrace-hit", .target = 5, .ours = PERFSIM_FIRING(.traced = true),
	   .peer = LTTNG_FIRING());

BENCH_CASE(ftrace_host_clock, "ftrace-host-clock", .target = 4,
	   .ours = PERFSIM_FIRING(.traced = true, .clock = PERFSIM_CLOCK_HOST_CYCLES),
	   .peer = LTTNG_FIRING());

BENCH_CASE(unrelated, "unrelated-256", .target = 0.9,
	   .ours = PERFSIM_FIRING(.sample_type = BENCH_SAMPLE, .unrelated = 256),
	   .peer = PERFSIM_FIRING(.sample_type = BENCH_SAMPLE));

static void *start_threads(const void *threads)
{
	bench_records(); /* made on first use, which must not be on two threads at once */
	return stage_create(&(struct stage_plan){ .tracepoint = &tracepoint_bench_event,
						  .machine.cpus = *(const int *)threads,
						  .sample_type = BENCH_SAMPLE,
						  .events = 1 });
}

static uint64_t run_threads(void *stage, uint64_t count)
{
	return stage_run_threads(stage, event_fire, NULL, count);
}

static void finish_threads(void *stage, uint64_t count)
{
	stage_check(stage, count, count);
	stage_destroy(stage);
}

#define THREADS(count)                                                                           \
	{                                                                                        \
		.name = "one-thread", .argument = &(const int){ count }, .start = start_threads, \
		.run_timed = run_threads, .finish = finish_threads                               \
	}

BENCH_CASE(two_threads, "two-threads", .target = 0.85, .ours = THREADS(2), .peer = THREADS(1));
