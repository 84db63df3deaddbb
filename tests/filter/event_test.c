/*
 * Filters on perf events. Each errno and count here is the one that Linux 6.12 gave.
 */
#include "tests/filter/probe.h"
#include "tests/support/test.h"

static struct probe probe;

static struct perfsim_event *open_attr(struct perf_event_attr *attr, struct perfsim_event *group)
{
	struct perfsim_event *event;

	assert_ok(perfsim_event_open(probe.machine, attr, 0, -1, group, 0, &event));
	return event;
}

#define TRACEPOINT(which, ...) \
	PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = probe.ids[which], __VA_ARGS__)

static void finish_with_count(struct perfsim_event *event, int expected)
{
	probe_fire_seven(&probe);
	ck_assert_int_eq(perfsim_event_count(event), expected);
	probe_destroy(&probe);
}

TEST(an_event_takes_one_filter_for_good)
{
	static const char *const later[] = { "u32v == 3", "u32v == 2", "nosuch == 3", "0", "" };

	probe = probe_create(NULL);
	struct perfsim_event *event = open_attr(TRACEPOINT(PROBE_FIELDS), NULL);

	assert_ok(perfsim_event_set_filter(event, "u32v == 2"));
	for (size_t i = 0; i < ARRAY_SIZE(later); i++)
		ck_assert_int_eq(perfsim_event_set_filter(event, later[i]), -EEXIST);
	ck_assert_int_eq(perfsim_event_set_filter(event, NULL), -EFAULT);
	finish_with_count(event, 2);
}

TEST(a_refused_filter_leaves_the_event_unfiltered_and_free_to_take_another)
{
	probe = probe_create(NULL);
	struct perfsim_event *event = open_attr(TRACEPOINT(PROBE_FIELDS), NULL);

	ck_assert_int_eq(perfsim_event_set_filter(event, "u32v = 2"), -EINVAL);
	probe_fire_seven(&probe);
	ck_assert_int_eq(perfsim_event_count(event), 7);
	ck_assert_int_eq(perfsim_event_set_filter(event, "0"), -EINVAL);
	assert_ok(perfsim_event_set_filter(event, "u32v == 3"));
	finish_with_count(event, 7 + 4);
}

TEST(a_software_event_takes_no_filter)
{
	probe = probe_create(NULL);
	struct perfsim_event *event = open_attr(
		PERFSIM_ATTR(.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS),
		NULL);

	ck_assert_int_eq(perfsim_event_set_filter(event, "common_pid != 0"), -EINVAL);
	ck_assert_int_eq(perfsim_event_set_filter(event, ""), -EINVAL);
	ck_assert_int_eq(perfsim_event_set_filter(event, NULL), -EFAULT);
	probe_destroy(&probe);
}

enum {
	BEFORE_THE_FORK,
	AFTER_THE_FORK,
	IN_THE_CHILD,
	MOMENTS
};

TEST_LOOP(a_child_obeys_the_filter_whenever_it_was_set, MOMENTS)
{
	probe = probe_create(NULL);
	struct perfsim_event *event = open_attr(TRACEPOINT(PROBE_FIELDS, .inherit = 1), NULL);
	struct perfsim_task *parent = perfsim_current_task(), *child;

	if (_i == BEFORE_THE_FORK)
		assert_ok(perfsim_event_set_filter(event, "u32v == 2"));
	assert_ok(perfsim_task_fork(NULL, &child));
	if (_i == AFTER_THE_FORK)
		assert_ok(perfsim_event_set_filter(event, "u32v == 2"));
	assert_ok(perfsim_task_switch(child));
	if (_i == IN_THE_CHILD)
		assert_ok(perfsim_event_set_filter(event, "u32v == 2"));
	probe_fire_seven(&probe);
	assert_ok(perfsim_task_exit());
	assert_ok(perfsim_task_switch(parent));
	ck_assert_int_eq(perfsim_event_count(event), 2);
	probe_destroy(&probe);
}

TEST(a_leaders_filter_does_not_apply_to_its_members)
{
	probe = probe_create(NULL);
	struct perfsim_event *leader = open_attr(TRACEPOINT(PROBE_FIELDS), NULL);
	struct perfsim_event *member = open_attr(TRACEPOINT(PROBE_FIELDS), leader);

	assert_ok(perfsim_event_set_filter(leader, "u32v == 2"));
	probe_fire_seven(&probe);
	ck_assert_int_eq(perfsim_event_count(leader), 2);
	ck_assert_int_eq(perfsim_event_count(member), 7);
	probe_destroy(&probe);
}

TEST(filtered_hits_do_not_use_up_the_period)
{
	probe = probe_create(NULL);
	struct perfsim_event *event = open_attr(TRACEPOINT(PROBE_FIELDS, .sample_period = 2), NULL);
	struct perf_event_mmap_page *page;

	assert_ok(perfsim_event_map(event, 1, &page));
	assert_ok(perfsim_event_set_filter(event, "u32v == 3"));
	probe_fire_seven(&probe);
	ck_assert_int_eq(perfsim_event_count(event), 4);
	ck_assert_uint_eq(page->data_head / sizeof(struct perf_event_header), 2);
	probe_destroy(&probe);
}

TEST(an_events_own_cpu_and_comm_hide_the_generic_ones)
{
	static const struct {
		const char *filter;
		int count;
	} cases[] = {
		{ "cpu == 77", 1 },	   { "CPU == 77", 0 },	     { "CPU == 0", 1 },
		{ "common_cpu == 0", 1 },  { "comm == \"own\"", 1 }, { "COMM == \"own\"", 0 },
		{ "COMM == \"bash\"", 1 },
	};

	probe = probe_create(NULL);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct perfsim_event *event = open_attr(TRACEPOINT(PROBE_OTHER), NULL);

		assert_ok(perfsim_event_set_filter(event, cases[i].filter));
		probe_fire(&probe, PROBE_OTHER, 0);
		ck_assert_msg(perfsim_event_count(event) == cases[i].count, "%s", cases[i].filter);
	}
	probe_destroy(&probe);
}
