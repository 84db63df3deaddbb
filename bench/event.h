/*
 * The event that perfsim and LTTng-UST both fire, and a subject for each of them.
 */
#ifndef BENCH_EVENT_H
#define BENCH_EVENT_H

#include "bench/bench.h"

PERFSIM_TRACEPOINT(bench, event, NULL, PERFSIM_INT(int, a), PERFSIM_INT(int, b),
		   PERFSIM_INT(int, c), PERFSIM_CHARS(name, 16));

#define BENCH_SAMPLE (PERF_SAMPLE_RAW | PERF_SAMPLE_TIME | PERF_SAMPLE_TID)

/* Every field of a sample that is one word. */
#define WORD_FIELDS                                                                     \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |  \
	 PERF_SAMPLE_PERIOD | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC |               \
	 PERF_SAMPLE_TRANSACTION | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP |         \
	 PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE)

#define BENCH_RECORDS 65536

/**
 * The values that are fired, in turn: too many for a branch predictor to learn. a, b and c are
 * uniform from 0 to 999. A name is "kworker/", "ksoftirqd/", "migration/" or "postgres-", and
 * then such a number. The headers are zero.
 */
const struct trace_bench_event_record *bench_records(void);

/* How the event is watched. All zero is a counter. */
struct watch {
	bool disabled;	      /* by nothing at all */
	uint64_t sample_type; /* for a 1 MiB ring that overwrites. LTTng-UST always records. */
	bool traced;	      /* by tracefs, with such a ring, and by no event */
	enum perfsim_clock clock;
	int unrelated; /* more events, each on a tracepoint of its own that never fires */
	/* A filter, in the tracer's own language, that rejects all of bench_records(). */
	const char *filter;
	/* Optional: a record that it accepts, fired at the end to show that the filter works. */
	const struct trace_bench_event_record *accepted;
};

#define WATCH(...) (&(const struct watch){ __VA_ARGS__ })

/* As in .ours = PERFSIM_FIRING(.filter = "a < 0"), .peer = LTTNG_FIRING(.filter = "a < 0") */
#define PERFSIM_FIRING(...)                                                              \
	{                                                                                \
		.name = "perfsim", .argument = WATCH(__VA_ARGS__), .start = event_start, \
		.run = event_fire, .finish = event_finish                                \
	}
#ifdef HAVE_LTTNG
#define LTTNG_FIRING(...)                                                                 \
	{                                                                                 \
		.name = "lttng-ust", .argument = WATCH(__VA_ARGS__), .start = peer_start, \
		.run = peer_fire, .end = peer_end, .obstacle = peer_obstacle              \
	}
#else
#define LTTNG_FIRING(...)                                      \
	{                                                      \
		.name = "lttng-ust", .obstacle = peer_obstacle \
	}
#endif

void *event_start(const void *argument);
void event_fire(void *state, uint64_t count);
void event_finish(void *state, uint64_t count);

const char *peer_obstacle(void);
void *peer_start(const void *argument);
void peer_fire(void *state, uint64_t count);
void peer_end(const void *argument);

#endif
