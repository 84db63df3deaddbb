/*
 * Breakpoint events in the library. tests/linux/abi-more/breakpoints.c has Linux's answers for x86.
 */
#include "tests/support/rig.h"

#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>

#define BREAKPOINT(kind, place, length, ...)                                        \
	PERFSIM_ATTR(.type = PERF_TYPE_BREAKPOINT, .bp_type = HW_BREAKPOINT_##kind, \
		     .bp_addr = (place), .bp_len = (length), __VA_ARGS__)

static int try_breakpoint(struct perf_event_attr *attr, struct perfsim_event **event)
{
	return perfsim_event_open(perfsim_current_machine(), attr, 0, -1, NULL, 0, event);
}

static struct perfsim_event *watch(struct perf_event_attr *attr)
{
	struct perfsim_event *event;

	assert_ok(try_breakpoint(attr, &event));
	return event;
}

TEST(an_access_hits_each_breakpoint_that_it_overlaps)
{
	RIG(.cpus = 1);

	struct perfsim_event *writes = watch(BREAKPOINT(W, 0x1004, 4));
	struct perfsim_event *both = watch(BREAKPOINT(RW, 0x1000, 8));
	struct perfsim_event *code = watch(BREAKPOINT(X, 0x1000, 8));
	struct perfsim_event *in_kernel = watch(BREAKPOINT(W, 0x1000, 8, .exclude_user = 1));

	assert_ok(perfsim_touch(0xffc, 4, HW_BREAKPOINT_W));
	assert_ok(perfsim_touch(0xffd, 4, HW_BREAKPOINT_W));
	assert_ok(perfsim_touch(0x1007, 16, HW_BREAKPOINT_W));
	assert_ok(perfsim_touch(0x1008, 1, HW_BREAKPOINT_RW));
	assert_ok(perfsim_touch(0x1004, 1, HW_BREAKPOINT_R));
	assert_ok(perfsim_touch(0x1000, 3, HW_BREAKPOINT_X));
	assert_ok(perfsim_touch(0xfff, 3, HW_BREAKPOINT_X));
	assert_ok(perfsim_touch(0x1001, 3, HW_BREAKPOINT_X));
	ck_assert_int_eq(perfsim_touch(0x1000, 0, HW_BREAKPOINT_W), -EINVAL);
	ck_assert_int_eq(perfsim_touch(0x1000, 1, HW_BREAKPOINT_X | HW_BREAKPOINT_W), -EINVAL);
	ck_assert_uint_eq(perfsim_event_count(writes), 1);
	ck_assert_uint_eq(perfsim_event_count(both), 3);
	ck_assert_uint_eq(perfsim_event_count(code), 1);
	ck_assert_uint_eq(perfsim_event_count(in_kernel), 0);
}

TEST(arm_has_its_own_registers_for_code_and_for_data)
{
	RIG(.cpus = 1, .profile = PERFSIM_PROFILE_ARM);

	struct perfsim_event *event, *reads = watch(BREAKPOINT(R, 0x1001, 7));
	struct perfsim_event *code = watch(BREAKPOINT(X, 0x2002, 1));

	ck_assert_int_eq(try_breakpoint(BREAKPOINT(R, 0x1002, 7), &event), -EINVAL);
	for (int i = 0; i < 3; i++)
		watch(BREAKPOINT(W, 0x3000, 8));
	ck_assert_int_eq(try_breakpoint(BREAKPOINT(W, 0x3000, 8), &event), -ENOSPC);
	for (int i = 0; i < 5; i++)
		watch(BREAKPOINT(X, 0x3000, 4));
	ck_assert_int_eq(try_breakpoint(BREAKPOINT(X, 0x3000, 4), &event), -ENOSPC);
	ck_assert_int_eq(perfsim_event_ioctl(reads, PERF_EVENT_IOC_MODIFY_ATTRIBUTES,
					     (uintptr_t)BREAKPOINT(X, 0x3000, 4)),
			 -ENOSPC);
	assert_ok(perfsim_touch(0x1000, 2, HW_BREAKPOINT_R));
	assert_ok(perfsim_touch(0x2000, 4, HW_BREAKPOINT_X));
	ck_assert_uint_eq(perfsim_event_count(reads), 1);
	ck_assert_uint_eq(perfsim_event_count(code), 1);
}

TEST(only_an_administrator_watches_the_kernel)
{
	RIG(.cpus = 1);

	struct perfsim_event *event;

	assert_ok(perfsim_task_set_credentials(perfsim_current_task(), 1000, PERFSIM_CAP_PERFMON));
	ck_assert_int_eq(try_breakpoint(BREAKPOINT(W, 0xffffffff82000000, 8), &event), -EPERM);
}

static int take_any(struct perfsim_event *event UNUSED)
{
	return 0;
}

static void let_go(struct perfsim_event *event UNUSED)
{
}

TEST(a_driver_of_the_users_takes_the_place_of_ours)
{
	RIG(.cpus = 1);

	const struct perfsim_pmu *own =
		PERFSIM_OPTIONS(pmu, .name = "breakpoint", .type = PERF_TYPE_BREAKPOINT,
				.event_init = take_any, .add = take_any, .del = let_go);

	ck_assert_int_eq(perfsim_pmu_register(perfsim_current_machine(), own),
			 PERF_TYPE_BREAKPOINT);
	ck_assert_int_eq(perfsim_pmu_register(perfsim_current_machine(), own), -EEXIST);
	watch(BREAKPOINT(W, 0x1000, 3));
}
