/*
 * A first test with Check: cc check.c $(pkg-config --cflags --libs perfsim check)
 */
#include <perfsim/check.h>
#include <perfsim/perfsim.h>

PERFSIM_TRACEPOINT(net, rx, NULL, PERFSIM_INT(uint32_t, len), PERFSIM_STRING(dev));

START_TEST(only_long_packets_are_sampled)
{
	struct perf_event_attr *attr =
		PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .sample_period = 1,
			     .sample_type = PERF_SAMPLE_RAW);
	struct perfsim_machine *machine;
	struct perfsim_event *event;
	struct perf_event_mmap_page *page;

	PERFSIM_FAIL_ON_MISUSE();
	PERFSIM_ASSERT_OK(perfsim_machine_create(NULL, &machine));
	attr->config = PERFSIM_ASSERT_OK(perfsim_tracepoint_register(machine, &tracepoint_net_rx));
	PERFSIM_ASSERT_OK(perfsim_event_open(machine, attr, 0, -1, NULL, 0, &event));
	PERFSIM_ASSERT_OK(perfsim_event_set_filter(event, "len > 100"));
	PERFSIM_ASSERT_OK(perfsim_event_map(event, 1, &page));

	trace_net_rx(1500, "eth0");
	trace_net_rx(64, "eth0");
	trace_net_rx(9000, "lo");
	PERFSIM_ASSERT_COUNT(event, 2);
	PERFSIM_ASSERT_RECORDS(page, attr, "SAMPLE*2");
	PERFSIM_ASSERT_OK(perfsim_machine_destroy(machine));
}
END_TEST

int main(void)
{
	Suite *suite = suite_create("net");
	TCase *tests = tcase_create("rx");
	SRunner *runner = srunner_create(suite);

	tcase_add_test(tests, only_long_packets_are_sampled);
	suite_add_tcase(suite, tests);
	srunner_run_all(runner, CK_ENV);

	const int failed = srunner_ntests_failed(runner);

	srunner_free(runner);
	return failed;
}
