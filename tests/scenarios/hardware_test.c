/*
 * Conditions of the hardware that have broken real profilers.
 */
#include "tests/support/counters.h"

TEST(s07_multiplexing_and_a_counter_that_never_ran)
{
	struct perfsim_event *events[6];

	RIG();
	for (int i = 0; i < 6; i++)
		events[i] = open_self(CYCLES());
	RUN(.ns = 1000);
	for (int i = 0; i < 6; i++)
		assert_reading(events[i], i < 4 ? 1000 : 0, 1000, i < 4 ? 1000 : 0);
	RUN(.ns = 6 * TICK_NS - 1000);
	for (int i = 0; i < 6; i++)
		assert_reading(events[i], 4 * TICK_NS, 6 * TICK_NS, 4 * TICK_NS);
}

TEST(s07_a_group_of_five_is_refused_at_its_fifth_member)
{
	RIG();
	struct perfsim_event *leader = open_self(CYCLES());

	for (int member = 2; member <= 4; member++)
		open_sibling(INSTRUCTIONS(), leader);
	ck_assert_int_eq(try_open(INSTRUCTIONS(), 0, -1, leader, 0), -EINVAL);
}

TEST(s08_a_pinned_event_finds_no_counter)
{
	struct perfsim_event *others[4];
	struct reading reading;

	RIG();
	for (int i = 0; i < 4; i++)
		others[i] = open_on(CYCLES(.pinned = 1), -1, 0);
	struct perfsim_event *mine = open_self(INSTRUCTIONS(.pinned = 1, .disabled = 1));

	assert_ok(perfsim_event_enable(mine));
	ck_assert_int_eq(perfsim_event_read(mine, &reading, sizeof(reading)), 0);
	assert_ok(perfsim_event_close(others[0]));
	RUN(.instructions = 3 * TICK_NS);
	ck_assert_int_eq(perfsim_event_read(mine, &reading, sizeof(reading)), 0);
	assert_ok(perfsim_event_enable(mine));
	RUN(.instructions = 500);
	assert_reading(mine, 500, 500, 500);
}

TEST(s09_cpus_that_are_possible_but_offline)
{
	RIG(.profile = PERFSIM_PROFILE_SPARSE);
	ck_assert_str_eq(file_text("/sys/devices/system/cpu/possible"), "0-7\n");
	ck_assert_str_eq(file_text("/sys/devices/system/cpu/online"), "0-1,4-5\n");
	ck_assert_str_eq(file_text("/sys/devices/system/cpu/cpu2/online"), "0\n");
	ck_assert_ptr_null(file_text("/sys/devices/system/cpu/cpu0/online"));
	ck_assert_str_eq(file_text("/sys/devices/system/cpu/cpu4/topology/core_id"), "4\n");
	ck_assert_ptr_null(file_text("/sys/devices/system/cpu/cpu2/topology/core_id"));
	ck_assert_int_eq(try_open(CYCLES(), -1, 2, NULL, 0), -ENODEV);
	ck_assert_int_eq(try_open(CYCLES(), -1, 8, NULL, 0), -EINVAL);
	ck_assert_int_eq(try_open(CYCLES(), 0, 2, NULL, 0), 0);
}

TEST(s10_two_kinds_of_core)
{
	RIG(.profile = PERFSIM_PROFILE_HYBRID);
	ck_assert_str_eq(file_text("/sys/bus/event_source/devices/cpu_core/type"), "4\n");
	ck_assert_str_eq(file_text("/sys/bus/event_source/devices/cpu_core/cpus"), "0-1\n");
	ck_assert_str_eq(file_text("/sys/bus/event_source/devices/cpu_atom/cpus"), "2-3\n");

	const uint64_t atom =
		strtoull(file_text("/sys/bus/event_source/devices/cpu_atom/type"), 0, 10);
	struct perf_event_attr *on_atom =
		COUNTER(.config = atom << 32 | PERF_COUNT_HW_INSTRUCTIONS);
	struct perfsim_event *plain = open_self(INSTRUCTIONS()), *small = open_self(on_atom);

	RUN(.instructions = 100);
	assert_ok(perfsim_task_migrate(2));
	RUN(.instructions = 900);
	assert_reading(plain, 100, 1000, 100);
	assert_reading(small, 900, 1000, 900);
	ck_assert_int_eq(try_open(on_atom, 0, 0, NULL, 0), -ENOENT);
}
