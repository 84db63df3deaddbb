/*
 * Rings as text, and what the assertions of check.h say when they fail.
 */
#include "tests/support/rig.h"
#include "tests/support/shell.h"

#include <perfsim/check.h>
#include <stdlib.h>

#define TIMED(...) \
	MARKS(.sample_period = 1, .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME, __VA_ARGS__)

static char text[16384];

static const char *printed(const struct perf_event_mmap_page *page,
			   const struct perf_event_attr *attr)
{
	const ssize_t length = assert_ok(perfsim_ring_print(page, attr, text, sizeof(text)));

	ck_assert_uint_eq(strlen(text), length);
	return text;
}

TEST(a_ring_is_shown_from_its_tail_and_not_consumed)
{
	RIG();
	struct perf_event_mmap_page *page = map_pages(open_self(TIMED()), 1);

	ck_assert_str_eq(printed(page, TIMED()), "ring of 4096 bytes, head 0, tail 0: empty\n");
	PERFSIM_ASSERT_RECORDS(page, TIMED(), "");
	mark_range(1, 200);
	PERFSIM_ASSERT_RECORDS(page, TIMED(), "SAMPLE*170");
	page->data_tail = page->data_head;
	mark_range(1, 2);
	ck_assert_str_eq(printed(page, TIMED()),
			 "ring of 4096 bytes, head 4152, tail 4080: LOST(30) SAMPLE*2\n"
			 "    4080 LOST size=24 lost=30\n"
			 "    4104 SAMPLE size=24 pid=1000 tid=1000 time=1000000000\n"
			 "    4128 SAMPLE size=24 pid=1000 tid=1000 time=1000000000\n");
	ck_assert_uint_eq(page->data_tail, 4080);

	ck_assert_int_eq(perfsim_ring_summary(page, TIMED(), text, 5), 17);
	ck_assert_str_eq(text, "LOST");
	ck_assert_int_eq(perfsim_ring_summary(page, TIMED(), NULL, 0), 17);
	ck_assert_int_eq(perfsim_ring_summary(page, TIMED(), NULL, 1), -EINVAL);
	ck_assert_int_eq(perfsim_ring_print(NULL, TIMED(), text, 1), -EINVAL);
}

TEST(samples_show_their_fields_and_other_records_their_bytes)
{
	RIG();
	struct perf_event_attr *attr =
		MARKS(.sample_period = 1, .comm = 1, .sample_id_all = 1,
		      .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_ID | PERF_SAMPLE_CPU |
				     PERF_SAMPLE_READ | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |
				     PERF_SAMPLE_RAW);
	const struct perf_event_mmap_page *page = map_pages(open_self(attr), 1);

	assert_ok(perfsim_task_set_frame(PERFSIM_OPTIONS(frame, .ip = 0x4000)));
	trace_test_mark(0xab);
	assert_ok(perfsim_task_set_comm("A"));
	assert_contains(printed(page, attr), "SAMPLE size=104 id=1 cpu=0 ip=0xffffffff81");
	assert_contains(text, " period=1 read=1 callchain=");
	assert_contains(text, ",0x4000 raw=0100");
	assert_contains(text, "_e8030000_ab000000");
	assert_contains(text, "COMM size=40 id=1 cpu=0 body=e8030000_e8030000_41000000_00000000\n");
}

TEST(a_ring_that_cannot_be_read_says_so)
{
	RIG();
	struct perf_event_mmap_page *page = map_pages(open_self(TIMED()), 1);
	const struct perf_event_mmap_page *forward = map_read_only(open_self(TIMED()), 1);
	const struct perf_event_mmap_page *backward =
		map_read_only(open_self(TIMED(.write_backward = 1)), 1);

	mark_range(1, 200);
	PERFSIM_ASSERT_RECORDS(forward, TIMED(), "OVERWRITTEN");
	PERFSIM_ASSERT_RECORDS(backward, TIMED(.write_backward = 1), "SAMPLE*170");
	memset((char *)page + page->data_offset + 48, 0, 8);
	PERFSIM_ASSERT_RECORDS(page, TIMED(), "SAMPLE*2 CORRUPT");
	assert_contains(printed(page, TIMED()), "the record at 48 has size 0");
}

static const char *const messages[] = {
	"perfsim_event_set_filter(event, NULL): the filter is NULL (Bad address)",
	"the count is 200, not 300; of its hits, 100 were filtered and 0 dropped",
	"expected page->data_head == 0\nring of 4096 bytes, head 4080, tail 0: SAMPLE*170\n",
	"expected the records SAMPLE*17\nring of 4096 bytes",
	"expected no records\nring of 4096 bytes",
	"misuse unbalanced: ",
};

START_TEST(failing)
{
	RIG();
	struct perfsim_event *event = open_self(TIMED());
	const struct perf_event_mmap_page *page = map_pages(event, 1);

	PERFSIM_FAIL_ON_MISUSE();
	PERFSIM_ASSERT_OK(perfsim_event_set_filter(event, "value <= 200"));
	mark_range(1, 300);
	if (_i == 0)
		PERFSIM_ASSERT_OK(perfsim_event_set_filter(event, NULL));
	PERFSIM_ASSERT_COUNT(event, _i == 1 ? 300 : 200);
	if (_i == 2)
		PERFSIM_ASSERT_RING(page, TIMED(), page->data_head == 0);
	PERFSIM_ASSERT_RECORDS(page, TIMED(), _i == 3 ? "SAMPLE*17" : _i == 4 ? "" : "SAMPLE*170");
	perfsim_preempt_enable();
}
END_TEST

TEST_LOOP(a_failed_assertion_says_what_is_wrong, ARRAY_SIZE(messages))
{
	Suite *suite = suite_create("inner");
	TCase *tests = tcase_create("inner");
	SRunner *runner = srunner_create(suite);

	tcase_add_loop_test(tests, failing, _i, _i + 1);
	suite_add_tcase(suite, tests);
	srunner_set_fork_status(runner, CK_FORK);
	srunner_run(runner, "inner", "inner", CK_SILENT);

	TestResult **results = srunner_results(runner);

	assert_contains(tr_msg(results[0]), messages[_i]);
	if (!strstr(messages[_i], "misuse"))
		ck_assert_str_eq(tr_lfile(results[0]), __FILE__);
	free(results);
	srunner_free(runner);
}
