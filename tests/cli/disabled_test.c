/*
 * stat --disabled and record --disabled.
 */
#include "tests/support/shell.h"
#include "tests/support/test.h"

TEST(stat_counts_exactly_the_marked_region)
{
	ck_assert_str_eq(test_shell(0, "perfsim stat -x, --disabled -e instructions regions"),
			 "1000000,,instructions,1000000,100.00,,\n");
	assert_contains(test_shell(0, "perfsim stat -x, -e instructions:u regions"), "8000000,");
	assert_contains(test_shell(0, "perfsim stat -x, --disabled -e sched:sched_switch demo"),
			"<not counted>");
}

TEST(record_samples_only_the_region_and_perf_can_name_it)
{
	test_need_perf();
	test_enter_scratch_folder();
	test_shell(0, "TMPDIR=$PWD perfsim record --disabled -e instructions -c 50000 regions");
	ck_assert_str_eq(test_shell(0, "perf script -i perf.data -F comm,ip,sym | "
				       "awk '{ print $1, $3 }' | uniq -c | xargs"),
			 "20 regions region\n");
}

TEST(neither_can_be_cpu_wide)
{
	assert_contains(test_shell(2, "perfsim stat --disabled -a regions"), "cannot go with -a");
	assert_contains(test_shell(2, "perfsim record -C 0 --disabled regions"),
			"cannot go with -a");
}
