/*
 * The rules of Linux's driver for Arm cores that a program cannot show: see also tests/linux/pmu.
 */
#include "tests/support/counters.h"

#define ARM(...) RIG(.profile = PERFSIM_PROFILE_ARM, __VA_ARGS__)

enum {
	LONG = 1 << 0,
	RDPMC = 1 << 1,
};

TEST(config1_is_checked)
{
	ARM();
	ck_assert_int_eq(try_open(INSTRUCTIONS(.config1 = RDPMC), 0, -1, NULL, 0), 0);
	ck_assert_int_eq(try_open(INSTRUCTIONS(.config1 = RDPMC), -1, 0, NULL, 0), -EINVAL);
	ck_assert_int_eq(try_open(INSTRUCTIONS(.config1 = RDPMC | LONG), 0, -1, NULL, 0),
			 -EOPNOTSUPP);
	ck_assert_int_eq(try_open(INSTRUCTIONS(.config1 = 1 << 5), 0, -1, NULL, 0), -EINVAL);

	struct perfsim_event *leader = open_self(CYCLES(.config1 = RDPMC | LONG));

	ck_assert_int_eq(try_open(CYCLES(.config1 = RDPMC | LONG), 0, -1, leader, 0), -EINVAL);
}

TEST(a_long_event_takes_an_aligned_pair_and_does_not_wrap)
{
	struct perf_event_mmap_page *page;

	ARM(.counters = 4);
	struct perfsim_event *leader = open_self(INSTRUCTIONS());
	struct perfsim_event *wide = open_sibling(INSTRUCTIONS(.config1 = LONG), leader);

	ck_assert_int_eq(perfsim_counters_in_use(), 3);
	ck_assert_int_eq(try_open(INSTRUCTIONS(.config1 = LONG), 0, -1, leader, 0), -EINVAL);
	open_sibling(CYCLES(.config1 = LONG), leader);
	open_sibling(INSTRUCTIONS(), leader);
	ck_assert_int_eq(perfsim_counters_in_use(), 5);

	assert_ok(perfsim_event_map(wide, 0, &page));
	const uint32_t lock = page->lock;

	RUN(.instructions = 1ULL << 36);
	assert_count(wide, 1LL << 36);
	ck_assert_uint_eq(page->lock, lock);
}

TEST(an_overflow_waits_while_interrupts_are_masked)
{
	ARM();
	struct perfsim_event *event =
		open_sampler(CYCLES(.sample_period = 100, .sample_type = PERF_SAMPLE_TIME));

	assert_ok(perfsim_irq_disable());
	RUN(.cycles = 350);
	ck_assert_ptr_null(next_record());
	assert_ok(perfsim_irq_enable());
	ck_assert_uint_eq(next_record()->time, PERFSIM_BOOT_TIME + 350);
	RUN(.cycles = 100);
	ck_assert_uint_eq(next_record()->time, PERFSIM_BOOT_TIME + 450);
	assert_count(event, 450);
}

TEST(an_overflow_comes_before_the_rotation_that_takes_its_counter)
{
	ARM(.counters = 1);
	open_sampler(INSTRUCTIONS(.sample_period = TICK_NS));
	open_self(INSTRUCTIONS());
	RUN(.instructions = TICK_NS + 1);
	ck_assert_uint_eq(count_records(PERF_RECORD_SAMPLE), 1);
}
