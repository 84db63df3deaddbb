/*
 * The corners of how groups take turns, which sequences on a running kernel have shown.
 */
#include "tests/support/counters.h"

#define ARM(...) RIG(.profile = PERFSIM_PROFILE_ARM, __VA_ARGS__)
#define DUMMY(...) COUNTER(.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, __VA_ARGS__)

TEST(a_throttled_sibling_waits_until_its_group_is_scheduled_again)
{
	ARM();
	struct perfsim_event *leader = open_self(INSTRUCTIONS());
	struct perfsim_event *sibling = open_sibling(CYCLES(.sample_period = 10), leader);

	RUN(.ns = 3 * TICK_NS);
	assert_count(sibling, 400 * 10);
	open_self(INSTRUCTIONS());
	RUN(.ns = 3 * TICK_NS);
	assert_count(sibling, 800 * 10);

	/* As a leader it is seen again, but only by a tick that follows some throttling. */
	assert_ok(perfsim_event_close(leader));
	RUN(.ns = 2 * TICK_NS);
	assert_count(sibling, 800 * 10);
	open_on(DUMMY(), -1, 0);
	open_self(COUNTER(.type = PERF_TYPE_SOFTWARE, .sample_period = 10000));
	RUN(.ns = 3 * TICK_NS);
	ck_assert_int_gt(perfsim_event_count(sibling), 800 * 10);
}

TEST(the_pages_of_a_waiting_group_are_written_only_if_its_leader_has_one)
{
	ARM(.counters = 2);
	open_sibling(INSTRUCTIONS(), open_self(INSTRUCTIONS(.pinned = 1)));
	struct perfsim_event *leader = open_self(INSTRUCTIONS());
	const struct perf_event_mmap_page *page = page_of(open_sibling(INSTRUCTIONS(), leader));

	RUN(.ns = TICK_NS);
	ck_assert_uint_eq(page->time_enabled, 0);
	page_of(leader);
	RUN(.ns = TICK_NS);
	ck_assert_uint_eq(page->time_enabled, 2 * TICK_NS);
}

TEST(a_group_that_once_had_a_counter_still_waits_behind_others)
{
	ARM(.counters = 1);
	struct perfsim_event *leader = open_self(DUMMY());

	assert_ok(perfsim_event_close(open_sibling(INSTRUCTIONS(), leader)));
	open_on(CYCLES(.pinned = 1, .exclusive = 1), -1, 0);
	RUN(.ns = 100);
	assert_reading(leader, 0, 100, 0);
}

TEST(the_first_event_of_a_context_reschedules_even_if_it_is_off)
{
	ARM();
	const struct perf_event_mmap_page *page = page_of(open_self(CYCLES()));

	RUN(.ns = 100);
	open_on(CYCLES(.disabled = 1), -1, 0);
	RUN(.ns = 100);
	open_on(CYCLES(.disabled = 1), -1, 0);
	ck_assert_uint_eq(page->time_enabled, 100);
}

TEST(a_child_gives_counters_first_to_the_groups_for_any_cpu)
{
	ARM(.counters = 1);
	struct perfsim_event *bound = open_on(INSTRUCTIONS(.inherit = 1), 0, 0);
	struct perfsim_event *anywhere = open_self(INSTRUCTIONS(.inherit = 1));

	keep_contexts_apart();
	assert_ok(perfsim_task_switch(fork_process("child")));
	RUN(.instructions = 100);
	assert_count(bound, 0);
	assert_count(anywhere, 100);
}

TEST(after_a_fork_that_failed_groups_do_not_rotate_until_one_succeeds)
{
	struct perfsim_task *child;

	ARM(.counters = 1);
	struct perfsim_event *too_large = open_self(INSTRUCTIONS(.inherit = 1, .disabled = 1));

	open_sibling(INSTRUCTIONS(.inherit = 1), too_large);
	assert_ok(perfsim_event_enable(too_large));
	struct perfsim_event *behind = open_self(CYCLES());

	ck_assert_int_eq(perfsim_task_fork(NULL, &child), -EINVAL);
	RUN(.ns = 3 * TICK_NS);
	assert_reading(behind, 0, 3 * TICK_NS, 0);
	assert_ok(perfsim_event_disable(too_large));
	fork_process("child");
	assert_ok(perfsim_event_enable(too_large));
	RUN(.ns = 2 * TICK_NS);
	ck_assert_uint_gt(read_times(behind).running, 0);
}

TEST(an_event_whose_task_has_exited_keeps_its_period_for_new_children)
{
	const uint64_t shorter = 100;

	ARM();
	struct perf_event_attr *attr = CYCLES(.inherit = 1, .sample_period = 1000);
	struct perfsim_event *event = open_on(attr, 0, 0);
	struct perf_event_mmap_page *page;

	assert_ok(perfsim_event_map(event, 1, &page));
	keep_contexts_apart();
	struct perfsim_task *child = fork_process("child");

	assert_ok(perfsim_task_exit());
	assert_ok(perfsim_task_switch(child));
	assert_ok(perfsim_event_ioctl(event, PERF_EVENT_IOC_PERIOD, (uintptr_t)&shorter));
	assert_ok(perfsim_task_switch(fork_process("grandchild")));
	RUN(.cycles = 1000);
	ck_assert_uint_eq(page->data_head, sizeof(struct perf_event_header));
}
