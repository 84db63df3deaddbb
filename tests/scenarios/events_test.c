/*
 * Throttling, permissions and filters, with what Linux 6.12 does in each.
 */
#include "tests/support/rig.h"

#define MS 1000000ULL

TEST(s06_throttling)
{
	struct perfsim_machine *machine = RIG(.hz = 250);
	struct perf_event_attr *attr =
		SOFTWARE(CPU_CLOCK, .sample_period = MS / 5, .read_format = PERF_FORMAT_LOST);

	assert_ok(perfsim_machine_set(machine, PERFSIM_MAX_SAMPLE_RATE, 1000));

	struct perfsim_event *event = open_self(attr);
	struct perf_event_mmap_page *page = map_pages(event, 1);

	assert_ok(perfsim_delay(4 * MS - 1));
	ck_assert_uint_eq(page->data_head, 4 * 8 + 32);
	ck_assert_str_eq(drain(page, attr), "SAMPLE SAMPLE SAMPLE THROTTLE SAMPLE");
	assert_ok(perfsim_delay(4 * MS));
	ck_assert_str_eq(drain(page, attr), "UNTHROTTLE SAMPLE SAMPLE SAMPLE THROTTLE SAMPLE");
	ck_assert_uint_eq(read_word(event, 1), 0);
}

TEST_LOOP(s11_permission_levels, 4)
{
	struct perfsim_machine *machine = RIG();

	assert_ok(perfsim_machine_set(machine, PERFSIM_PARANOID, _i));
	assert_ok(perfsim_task_set_credentials(perfsim_current_task(), 1000, 0));
	ck_assert_int_eq(try_open(SOFTWARE(CPU_CLOCK, .exclude_kernel = 1), -1, 0, NULL, 0),
			 _i >= 1 ? -EACCES : 0);
	ck_assert_int_eq(try_open(SOFTWARE(CPU_CLOCK), 0, -1, NULL, 0), _i >= 2 ? -EACCES : 0);
	ck_assert_int_eq(try_open(SOFTWARE(CPU_CLOCK, .exclude_kernel = 1), 0, -1, NULL, 0),
			 _i >= 3 ? -EACCES : 0);
}

TEST(s11_with_no_pmu_a_permitted_hardware_event_does_not_exist)
{
	RIG(.profile = PERFSIM_PROFILE_NO_PMU);
	assert_ok(perfsim_task_set_credentials(perfsim_current_task(), 1000, 0));
	ck_assert_int_eq(try_open(PERFSIM_ATTR(.exclude_kernel = 1), 0, -1, NULL, 0), -ENOENT);
	ck_assert_int_eq(try_open(PERFSIM_ATTR(), 0, -1, NULL, 0), -EACCES);
}

PERFSIM_TRACEPOINT(test, list, NULL, PERFSIM_ARRAY(uint32_t, items, 3));

TEST(s14_tracepoint_filters)
{
	struct perfsim_machine *machine = RIG();
	struct perfsim_event *filtered = open_self(MARK_SAMPLES()), *all = open_self(MARKS());
	struct perf_event_mmap_page *page = map_pages(filtered, 1);
	const int list_id = assert_ok(perfsim_tracepoint_register(machine, &tracepoint_test_list));
	struct perfsim_event *lists =
		open_self(PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = list_id));

	ck_assert_int_eq(perfsim_event_set_filter(filtered, "nothing == 1"), -EINVAL);
	ck_assert_int_eq(perfsim_event_set_filter(lists, "items[1] == 1"), -EINVAL);
	assert_ok(perfsim_event_set_filter(lists, "common_pid != 0"));
	assert_ok(perfsim_event_set_filter(filtered, "value == 3 || value == 7"));
	ck_assert_int_eq(perfsim_event_set_filter(filtered, "value == 4"), -EEXIST);
	ck_assert_int_eq(perfsim_event_set_filter(open_self(SOFTWARE(CPU_CLOCK)), "cpu == 0"),
			 -EINVAL);

	mark_range(1, 10);
	assert_count(filtered, 2);
	assert_drains(page, "3 7");
	assert_count(all, 10);
	ck_assert_uint_eq(hits_of(filtered, 0).filtered, 8);
}
