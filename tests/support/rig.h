/*
 * A machine with one tracepoint, and short ways to open, fire and read. It uses the public API
 * alone, and the machine is destroyed when the test ends.
 */
#ifndef TESTS_SUPPORT_RIG_H
#define TESTS_SUPPORT_RIG_H

#include "tests/support/test.h"

#include <perfsim/perfsim.h>

PERFSIM_TRACEPOINT(test, mark, NULL, PERFSIM_INT(uint32_t, value));

#define MARK_ID 1

/* Create the machine, with these members of struct perfsim_machine_options. */
#define RIG(...) rig_start(PERFSIM_OPTIONS(machine_options, __VA_ARGS__))
struct perfsim_machine *rig_start(const struct perfsim_machine_options *options);

/* Attrs for test:mark. A sampler writes 24 bytes of raw sample for each hit. */
#define MARKS(...) PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = MARK_ID, __VA_ARGS__)
#define MARK_SAMPLES(...) MARKS(.sample_period = 1, .sample_type = PERF_SAMPLE_RAW, __VA_ARGS__)
#define SOFTWARE(name, ...) \
	PERFSIM_ATTR(.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_##name, __VA_ARGS__)

/* Each of these fails the test if the call fails. */
struct perfsim_event *open_on(struct perf_event_attr *attr, pid_t pid, int cpu);
struct perfsim_event *open_self(struct perf_event_attr *attr);
struct perfsim_event *open_sibling(struct perf_event_attr *attr, struct perfsim_event *leader);
struct perf_event_mmap_page *map_pages(struct perfsim_event *event, size_t data_pages);
struct perf_event_mmap_page *map_read_only(struct perfsim_event *event, size_t data_pages);
struct perfsim_task *fork_process(const char *comm);
struct perfsim_task *fork_thread(const char *comm);
/* Open an event that is not inherited, so that the task trades contexts with no later child. */
void keep_contexts_apart(void);
uint64_t id_of(struct perfsim_event *event);
struct perfsim_hits hits_of(const struct perfsim_event *event, int cpu);

/* Word @index of a read(). */
uint64_t read_word(struct perfsim_event *event, size_t index);

/* The result of an open. The event, if there is one, is closed again. */
int try_open(struct perf_event_attr *attr, pid_t pid, int cpu, struct perfsim_event *group,
	     unsigned long flags);

/* Fire test:mark with each value from @first to @last. */
void mark_range(uint32_t first, uint32_t last);

/* The value in a raw sample of test:mark. */
uint32_t mark_value(const struct perfsim_sample *sample);

/**
 * Consume the ring, and describe it as in "1..73 LOST(7) 81 COMM". A raw sample of test:mark shows
 * its value, and any other record its type. The text lasts until the next call.
 */
const char *drain(struct perf_event_mmap_page *page, const struct perf_event_attr *attr);

/* Consume and decode one record, which must be there. Its pointers last until the next call. */
struct perfsim_sample take_record(struct perf_event_mmap_page *page,
				  const struct perf_event_attr *attr);

#define assert_count(event, count) ck_assert_int_eq(perfsim_event_count(event), count)
#define assert_drains(page, text) ck_assert_str_eq(drain(page, MARK_SAMPLES()), text)

#endif
