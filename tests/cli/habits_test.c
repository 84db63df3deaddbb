/*
 * What a perf user types without thinking: its defaults, its other flags, and its other spellings.
 */
#include "tests/support/shell.h"
#include "tests/support/test.h"

#include <stdio.h>

/* The @columns of stat's rows for the workload demo, on one line. */
static const char *counted(const char *options, const char *columns)
{
	return test_shell(0, "perfsim stat -x';' --log-fd 1 %s -- demo | cut -d';' -f%s | xargs",
			  options, columns);
}

static const struct {
	const char *one, *other;
} twins[] = {
	{ "-e L1-dcache-misses,l1d-read-miss,L1-data-miss-load,l1-d",
	  "-e L1-dcache-load-misses,L1-dcache-load-misses,L1-dcache-load-misses,L1-dcache-loads" },
	{ "-e cycles:P,cycles:H,cycles:GH,cycles/name=a/k", "-e cycles,cycles,cycles,cycles:k" },
	{ "-e cpu/instructions,period=10/,cycles/freq=9/", "-e instructions,cycles" },
	{ "--all-user -e cycles:k,instructions", "-e cycles:u,instructions:u" },
	{ "--all-kernel --no-big-num -e cycles", "-e cycles:k" },
	{ "-e sched:sched_switch/period=5/", "-e sched:sched_switch" },
};

TEST_LOOP(two_spellings_count_the_same, ARRAY_SIZE(twins))
{
	char first[256];

	snprintf(first, sizeof(first), "%s", counted(twins[_i].one, "1"));
	ck_assert_msg(*first >= '1' && *first <= '9', "%s", first);
	ck_assert_str_eq(counted(twins[_i].other, "1"), first);
}

TEST(stat_has_the_defaults_and_names_of_perf)
{
	ck_assert_str_eq(counted("", "3"), "task-clock context-switches cpu-migrations page-faults "
					   "cycles instructions branches branch-misses\n");
	ck_assert_str_eq(counted("-d -e cs", "3"),
			 "cs L1-dcache-loads L1-dcache-load-misses LLC-loads LLC-load-misses\n");
	ck_assert_str_eq(counted("-e cpu/event=0xc4,name=jumps/,cgroup-switches", "3"),
			 "jumps cgroup-switches\n");
	ck_assert_str_eq(counted("-e \"cs/name='a,b',period=1/,cs/name='c'/\"", "3"), "a,b c\n");
	ck_assert_str_eq(counted("--machine hybrid -e cycles/freq=9/u", "3"),
			 "cpu_core/cycles,freq=9/u cpu_atom/cycles,freq=9/u\n");
	assert_contains(test_shell(0, "perfsim list cs"), "context-switches OR cs");
	assert_contains(test_shell(0, "perfsim list --details sched"), " char prev_comm[16]\n");
	assert_contains(test_shell(0, "perfsim list --details irq"), " __data_loc char[] name\n");
	test_shell(0, "test \"$(perfsim list hardware software hwcache)\" = "
		      "\"$(perfsim list hw sw cache)\" && perfsim version");
}

TEST(stat_counts_what_its_flags_say)
{
	/* Each of the eight tasks takes 6 of a CPU's 12 interrupts, in each of 8 rounds. */
	ck_assert_str_eq(counted("-i -e irq:softirq_exit", "1"), "48\n");
	ck_assert_str_eq(counted("-A -C 1,3 -e irq:softirq_exit", "1,2"), "CPU1;96 CPU3;96\n");
	ck_assert_str_eq(counted("-e cycles:G", "1"), "0\n");
	test_shell(0, "perfsim stat -x, --no-scale -e cycles,cycles,cycles,cycles,cycles hot-cold "
		      "2>&1 | awk -F, '{ n += $1 } END { exit n != 4 * 1000701500 }'");
	test_enter_scratch_folder();
	ck_assert_str_eq(test_shell(0, "for i in 1 2; do perfsim stat -x, -e cs -o counts --append "
				       "demo; done; wc -l <counts"),
			 "2\n");
}

static const struct {
	const char *options, *perf, *shows;
} recordings[] = {
	{ "", "evlist", "cycles" },
	{ "--machine no-pmu", "evlist", "cpu-clock" },
	{ "-Fmax -TBN --sample-cpu", "evlist -F", "sample_freq=100000" },
	{ "--call-graph=fp", "evlist -v", "CALLCHAIN" },
	{ "-c100000 -PR", "evlist -v", "PERIOD|RAW" },
	{ "-e cycles:P", "evlist -v", "precise_ip: 3" },
	{ "-e cycles:P --machine arm", "script", "cycles:P" },
	{ "-e cycles/period=100000,name=slow/", "script", " 100000 slow:" },
	{ "-a -e irq:softirq_exit/period=8/", "script | wc -l", "48\n" },
	{ "--switch-events", "script --show-switch-events", "PERF_RECORD_SWITCH OUT preempt" },
};

TEST_LOOP(stock_perf_sees_what_record_was_asked_for, ARRAY_SIZE(recordings))
{
	test_need_perf();
	test_enter_scratch_folder();
	ck_assert_str_eq(test_shell(0, "perfsim record -q %s -- demo", recordings[_i].options), "");
	assert_contains(test_shell(0, "perf </dev/null 2>&1 %s", recordings[_i].perf),
			recordings[_i].shows);
}

TEST(record_lowers_a_frequency_to_the_limit)
{
	test_enter_scratch_folder();
	assert_contains(test_shell(0, "perfsim record -F 200000 demo"), "is lowered to");
	test_shell(0, "perfsim record -F max -o max.data demo && cmp perf.data max.data");
}

TEST(record_gives_no_number_of_samples_for_a_trace)
{
	test_enter_scratch_folder();
	assert_contains(test_shell(0, "TMPDIR=$PWD perfsim record -e intel_pt// branches"),
			" MB perf.data ]\n");
}
