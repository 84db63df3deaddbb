/*
 * A machine as an older Linux. The programs of tests/linux compare the rest under perfsim run.
 */
#include "tests/support/rig.h"
#include "tests/support/shell.h"

static const struct {
	const char *name;
	uint32_t attr_size;
	int cgroup_switches, sibling_count, last_connective;
} versions[] = {
	{ NULL, 136, 0, 0, -EINVAL },
	{ "6.12", 136, 0, 0, -EINVAL },
	{ "6.1", 128, 0, 1, -EINVAL },
	{ "5.10", 120, -ENOENT, 1, 0 },
};

TEST_LOOP(each_version_gives_its_own_answers, ARRAY_SIZE(versions))
{
	RIG(.linux_version = versions[_i].name);

	struct perf_event_attr *attr = MARKS();
	struct perfsim_event *sibling = open_sibling(MARKS(), open_self(SOFTWARE(DUMMY)));

	trace_test_mark(1);
	assert_count(sibling, versions[_i].sibling_count);
	attr->size = 1;
	ck_assert_int_eq(try_open(attr, 0, -1, NULL, 0), -E2BIG);
	ck_assert_uint_eq(attr->size, versions[_i].attr_size);
	ck_assert_int_eq(try_open(SOFTWARE(CGROUP_SWITCHES), 0, -1, NULL, 0),
			 versions[_i].cgroup_switches);
	ck_assert_int_eq(perfsim_event_set_filter(sibling, "value == 1 ||"),
			 versions[_i].last_connective);
}

TEST(an_unknown_version_is_refused_with_the_known_ones)
{
	struct perfsim_machine *machine;

	ck_assert_int_eq(
		perfsim_machine_create(PERFSIM_OPTIONS(machine_options, .linux_version = "5.4"),
				       &machine),
		-EINVAL);
	assert_contains(perfsim_error(), "5.10, 6.1 and 6.12");
}

TEST(on_an_older_kernel_each_sample_of_a_software_hit_has_its_own_id)
{
	RIG(.linux_version = "6.1");

	struct perf_event_attr *attr =
		SOFTWARE(PAGE_FAULTS, .sample_period = 1, .sample_type = PERF_SAMPLE_ID);
	struct perfsim_event *older = open_self(attr);
	struct perf_event_mmap_page *page = map_pages(older, 1);

	open_self(attr);
	assert_ok(perfsim_software_event(PERF_COUNT_SW_PAGE_FAULTS, 1, 0));
	ck_assert_uint_eq(take_record(page, attr).id, id_of(older));
}
