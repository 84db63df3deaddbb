/*
 * The command on hardware events: their names, multiplexing, machine profiles, and hot-cold.
 */
#include "tests/support/shell.h"
#include "tests/support/test.h"

#include <stdlib.h>
#include <string.h>

#define STAT "perfsim stat -x';' "
#define RECORD "TMPDIR=$PWD perfsim record "
#define VALUES " 2>&1 | cut -d';' -f1 | xargs"

/* hot-cold makes 25,000 rounds. Its exit takes 1,500 cycles and 750 instructions in the kernel. */
#define ROUNDS 25000L

TEST(every_way_to_name_an_event_counts_the_same)
{
	ck_assert_str_eq(
		test_shell(0, STAT
			   "-e branches,rc4,cpu/event=0xc4,umask=0/,branch-loads hot-cold" VALUES),
		"250000000 250000000 250000000 250000000\n");
	ck_assert_str_eq(
		test_shell(0, STAT
			   "-e cpu/cycles/k,cpu/instructions/k,cycles:u,cycles:uk hot-cold" VALUES),
		"1500 750 1000700000 1000701500\n");
	ck_assert_str_eq(test_shell(0, STAT "-e '{cycles, instructions}:k,faults' hot-cold" VALUES),
			 "1500 750 64\n");
}

TEST(multiplexed_counts_are_scaled_to_within_two_percent)
{
	static const long per_round[] = { 40028, 64000, 10000, 120, 200, 40 };
	char *line = (char *)test_shell(0, STAT "-e cycles,instructions,branches,branch-misses,"
						"cache-references,cache-misses hot-cold 2>&1 | "
						"cut -d';' -f1,5");

	for (size_t i = 0; i < ARRAY_SIZE(per_round); i++) {
		const long truth = per_round[i] * ROUNDS;

		ck_assert_int_lt(labs(strtol(line, &line, 10) - truth), truth / 50);
		ck_assert_double_eq_tol(strtod(line + 1, &line), 100.0 * 4 / 6, 1);
	}
	assert_contains(test_shell(0, "perfsim stat -e r1,r2,r3,r4,r5 hot-cold"), "(80.0");
}

TEST(a_group_is_counted_whole_and_a_pinned_event_always)
{
	ck_assert_str_eq(test_shell(0, STAT
				    "-e '{r1,r2},{r3,r4},r5:D' hot-cold 2>&1 | cut -d';' -f5 | "
				    "xargs printf '%%.0f '"),
			 "50 50 50 50 100 ");
	assert_contains(test_shell(0, STAT "-e r1:D,r2:D,r3:D,r4:D,r5:D demo"),
			"<not counted>;;r5:D");
}

TEST(each_machine_answers_in_its_own_way)
{
	assert_contains(test_shell(0, STAT "--machine no-pmu -e cycles,cs demo"),
			"<not supported>;;cycles");
	ck_assert_str_eq(
		test_shell(0, STAT "--machine hybrid -e cycles:k hot-cold 2>&1 | cut -d';' -f1,3"),
		"1500;cpu_core/cycles/k\n<not counted>;cpu_atom/cycles/k\n");
	ck_assert_str_eq(
		test_shell(0, STAT
			   "--machine arm -e r08:k,armv8_pmuv3_0/cpu_cycles/k hot-cold" VALUES),
		"750 1500\n");
	test_shell(0, "test \"$(" STAT "-a -e cycles:u --machine sparse demo" VALUES ")\" = "
		      "\"$(" STAT "-e cycles:u demo" VALUES ")\"");
	assert_contains(test_shell(0, "perfsim list --machine arm pmu"),
			"armv8_pmuv3_0/inst_retired/");
	test_shell(1, "perfsim list --machine no-pmu hw pmu");
}

TEST_LOOP(every_listed_hardware_event_opens, 3)
{
	static const char *const machines[] = { "default", "hybrid", "arm" };
	const char *counts = test_shell(
		0,
		STAT
		"--machine %s -e $(perfsim list --machine %s hw cache pmu | awk '{ print $1 }' | paste -sd,) demo",
		machines[_i], machines[_i]);

	assert_contains(counts, "LLC-load-misses");
	ck_assert_ptr_null(strstr(counts, "not supported"));
}

TEST(what_cannot_be_counted_is_left_out_and_said_so)
{
	test_enter_scratch_folder();
	ck_assert_str_eq(
		test_shell(0, STAT "-e cycles:p,L1-icache-stores,node-prefetches demo" VALUES),
		"<not supported> <not supported> <not supported>\n");
	assert_contains(test_shell(0, RECORD "--machine hybrid -C 0 -e cycles hot-cold"),
			"cpu_atom/cycles/ is left out");
}

static const struct {
	const char *arguments;
	int status;
	const char *message;
} mistakes[] = {
	{ "stat --machine vax demo", 2, "no machine profile \"vax\"" },
	{ "stat -e cycles:x demo", 2, "modifiers are" },
	{ "stat -e cycles:pppp demo", 2, "up to three p" },
	{ "stat -e '{cycles' demo", 2, "-e needs" },
	{ "stat -e '{{cycles}}' demo", 2, "-e needs" },
	{ "stat -e cpu/event=1 demo", 2, "-e needs" },
	{ "stat -e gpu/event=1/ demo", 2, "no PMU 'gpu'" },
	{ "stat -e cpu/colour=1/ demo", 2, "no event or term 'colour'" },
	{ "stat -e cpu/event=0x100/ demo", 2, "too large" },
	{ "stat -e r11111111111111111 demo", 2, "unknown event" },
	{ "stat -e '{r1,r2,r3,r4,r5}' demo", 1, "cannot open r5: the group's 5 hardware events" },
	{ "stat --machine sparse -C 2-3 demo", 1, "is online" },
	{ "record -c 5 -F 5 demo", 2, "not both" },
	{ "record -e cycles/freq=200000/ demo", 1, "perf_event_max_sample_rate" },
	{ "record -e cycles --machine no-pmu demo", 1, "cannot open cycles" },
};

TEST(each_mistake_is_named)
{
	test_enter_scratch_folder();
	for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++)
		assert_contains(test_shell(mistakes[i].status, "perfsim %s", mistakes[i].arguments),
				mistakes[i].message);
}

static double share_of(const char *function)
{
	return strtod(test_shell(0, "grep -m1 '\\[\\.\\] %s' report", function), NULL);
}

TEST_LOOP(stock_perf_shows_hot_and_cold_with_their_callers, 4)
{
	static const char *const options[] = { "-e cycles", "-e cycles:upp -c 100000 -a",
					       "-e cycles --machine hybrid -F 2500",
					       "-e cycles --machine arm" };

	test_need_perf();
	test_enter_scratch_folder();
	test_shell(0, RECORD "%s -g -o perf.data hot-cold && perf report --stdio >report",
		   options[_i]);
	ck_assert_double_eq_tol(share_of("hot"), 75, 1);
	ck_assert_double_eq_tol(share_of("cold"), 25, 1);

	const char *stacks = test_shell(0, "perf report --stdio --no-children -g folded");

	assert_contains(stacks, "hot;compute;main;_start");
	assert_contains(stacks, "cold;tidy;main;_start");
}

TEST(a_recording_is_the_same_wherever_it_is_made)
{
	test_enter_scratch_folder();
	test_shell(0,
		   "export TMPDIR=$PWD; mkdir sub; perfsim record -e cycles -g -o one hot-cold && "
		   "cd sub && perfsim record -e cycles -g -o two hot-cold && cmp ../one two");
	assert_contains(test_shell(1, "chmod o+w perfsim-*; " RECORD "hot-cold"),
			"only you can write");
}
