/*
 * What the rig needs for tests of counters: work to run, and short ways to read the results.
 */
#ifndef TESTS_SUPPORT_COUNTERS_H
#define TESTS_SUPPORT_COUNTERS_H

#include "tests/support/rig.h"

#include <stdlib.h>

#define TICK_NS 4000000ULL

#define RUN(...) assert_ok(perfsim_run(PERFSIM_OPTIONS(work, __VA_ARGS__)))

/* Attrs that can be read with read_times(). Generic hardware events are type 0. */
#define COUNTER(...)                                                                          \
	PERFSIM_ATTR(.read_format =                                                           \
			     PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING, \
		     __VA_ARGS__)
#define CYCLES(...) COUNTER(.config = PERF_COUNT_HW_CPU_CYCLES, __VA_ARGS__)
#define INSTRUCTIONS(...) COUNTER(.config = PERF_COUNT_HW_INSTRUCTIONS, __VA_ARGS__)
#define RAW(code, ...) COUNTER(.type = PERF_TYPE_RAW, .config = (code), __VA_ARGS__)

struct reading {
	uint64_t value, enabled, running;
};

/* Open on the current task with a ring, which next_record() then reads. */
struct perfsim_event *open_sampler(struct perf_event_attr *attr);

/* The ring's next record, of any type, or NULL. It lasts until the next call. */
const struct perfsim_sample *next_record(void);

/* Read the ring to its end. Returns how many of its records had @type. */
size_t count_records(uint32_t type);

/* Map the first page of @event alone. */
const struct perf_event_mmap_page *page_of(struct perfsim_event *event);

struct reading read_times(struct perfsim_event *event);

/* The text of one of the machine's files, or NULL. It lasts until the next call. */
const char *file_text(const char *path);

#define assert_reading(event, expected_value, expected_enabled, expected_running) \
	do {                                                                      \
		const struct reading got = read_times(event);                     \
		ck_assert_uint_eq(got.value, expected_value);                     \
		ck_assert_uint_eq(got.enabled, expected_enabled);                 \
		ck_assert_uint_eq(got.running, expected_running);                 \
	} while (0)

#endif
