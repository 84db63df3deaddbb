/*
 * One event with an AUX area, on the rig's machine.
 */
#ifndef TESTS_SUPPORT_AUX_RIG_H
#define TESTS_SUPPORT_AUX_RIG_H

#include "tests/support/rig.h"

#define PAGE ((size_t)PERFSIM_PAGE_SIZE)

struct traced {
	struct perf_event_attr attr;
	struct perfsim_event *event;
	struct perfsim_aux_buffer buffer;
	struct perfsim_aux_reader *reader;
};

enum aux_mode {
	FULL,
	SNAPSHOT,
};

/**
 * Add @unit, open it on the current task with these members of its attr, map it and enable it.
 * There is one at a time, until trace_end().
 */
#define TRACE(unit, pages, mode, ...) trace_start(unit, pages, mode, PERFSIM_ATTR(__VA_ARGS__))
struct traced *trace_start(enum perfsim_trace_unit unit, size_t pages, enum aux_mode mode,
			   const struct perf_event_attr *attr);
void trace_end(struct traced *traced);

/* Consume the ring, and describe it as in "START AUX(0,4096,T)": offset, size and flags. */
const char *aux_records(struct perf_event_mmap_page *page);

struct perfsim_aux_truth truth_of(struct perfsim_event *event);

/* Execute @count indirect jumps, each of which goes back to itself. */
void spin(size_t count, uint32_t flags, uint16_t latency);

#define assert_aux_records(page, text) ck_assert_str_eq(aux_records(page), text)
#define assert_state(event, state) \
	ck_assert_int_eq(perfsim_event_get_state(event), PERFSIM_EVENT_##state)

#endif
