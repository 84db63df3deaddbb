/*
 * Conditions in an AUX area that have broken real consumers of hardware trace.
 */
#include "tests/support/aux_rig.h"
#include "tests/support/shell.h"

#include <poll.h>

#define AREA (16 * PAGE)

/* CoreSight is left out: its sink finds out only when the event stops. */
TEST_LOOP(the_aux_area_fills_up, 3)
{
	RIG();

	struct traced *traced = TRACE(_i, 4, FULL);
	struct perf_event_mmap_page *page = traced->buffer.page;

	spin(100000, 0, 1);
	assert_contains(aux_records(page), ",T)");
	ck_assert_int_eq(perfsim_event_poll(traced->event, 0), POLLIN | POLLRDNORM);
	assert_state(traced->event, OFF);

	const uint64_t head = page->aux_head;

	ck_assert_uint_le(head, 4 * PAGE);
	page->aux_tail = head;
	spin(300, 0, 1);
	assert_state(traced->event, OFF);
	ck_assert_uint_eq(truth_of(traced->event).written, head);

	assert_ok(perfsim_event_enable(traced->event));
	spin(300, 0, 1);
	assert_state(traced->event, ACTIVE);
	ck_assert_uint_gt(truth_of(traced->event).written, head);
	trace_end(traced);
}

struct outcome {
	bool guessed;
	struct perfsim_aux_verdict verdict;
};

/* Have PT write @trace bytes, then PAD packets, which are zeros, up to @total; and snapshot it. */
static struct outcome stage(size_t trace, size_t total, const char *records)
{
	static const uint8_t pad_packets[AREA];
	struct traced *traced = TRACE(PERFSIM_INTEL_PT, AREA / PAGE, SNAPSHOT);
	struct perfsim_aux_audit *audit;
	struct perfsim_aux_chunk chunk;
	struct outcome outcome;

	while (truth_of(traced->event).written < trace - 32)
		spin(1, 0, 1);
	perfsim_irq_disable();

	const size_t stop_packets = 4, at = perfsim_event_aux_handle(traced->event)->used;

	assert_ok(perfsim_aux_write(traced->event, pad_packets, total - stop_packets - at));
	perfsim_irq_enable();
	assert_ok(perfsim_event_disable(traced->event));
	assert_aux_records(traced->buffer.page, records);
	ck_assert_uint_eq(traced->buffer.page->aux_head, total % AREA);

	const struct perfsim_aux_truth truth = truth_of(traced->event);

	assert_ok(perfsim_aux_audit_create(&traced->buffer, &audit));
	assert_ok(perfsim_aux_snapshot(traced->reader, &traced->buffer, &chunk));
	assert_ok(perfsim_aux_judge(audit, &truth, &chunk, &outcome.verdict));
	outcome.guessed = chunk.wrapped;
	perfsim_aux_audit_destroy(audit);
	trace_end(traced);
	return outcome;
}

TEST(only_the_bytes_near_the_end_reveal_a_wrap)
{
	RIG();

	const struct outcome quarter = stage(AREA / 4, AREA / 4, "START AUX(16384,65536,O)");
	const struct outcome more = stage(AREA * 5 / 4, AREA * 5 / 4, "START AUX(16384,65536,O)");

	ck_assert(!quarter.guessed && !quarter.verdict.wrapped);
	ck_assert_uint_eq(quarter.verdict.fresh, AREA / 4);
	ck_assert(more.guessed && more.verdict.wrapped);
	ck_assert_uint_eq(more.verdict.fresh, AREA);
	ck_assert_uint_eq(more.verdict.overwritten, AREA / 4);
}

TEST(a_wrapped_trace_that_ends_in_zeros_is_missed)
{
	RIG();

	const struct outcome outcome =
		stage(AREA * 3 / 4, AREA * 5 / 4, "START AUX(16384,65536,O)");

	ck_assert(!outcome.guessed && outcome.verdict.wrapped);
	ck_assert_uint_eq(outcome.verdict.missed, AREA * 3 / 4);
}

TEST(a_first_pass_that_reaches_the_last_page_is_taken_as_wrapped)
{
	RIG();

	const struct outcome outcome = stage(AREA - 4000, AREA - 4000, "START AUX(61536,65536,O)");

	ck_assert(outcome.guessed && !outcome.verdict.wrapped);
	ck_assert_uint_eq(outcome.verdict.unwritten, 4000);
}
