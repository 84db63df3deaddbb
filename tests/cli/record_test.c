/*
 * stat and record on the workload "demo", with stock perf as the judge of the files.
 */
#include "tests/support/shell.h"
#include "tests/support/test.h"

#include <stdlib.h>

#define SWITCHES "-e sched:sched_switch --filter 'next_pid != 0'"
#define SCRIPT "perf script -i perf.data"

/* Each of four CPUs has 12 slices in each of 8 rounds, and each slice one interrupt. */
enum {
	TURNS = 4 * 8,
	INTERRUPTS = TURNS * 12,
	TASK_TO_TASK = 7 + TURNS * 11, /* as the children start, and between slices */
};

static long number(const char *text)
{
	char *end;
	const long value = strtol(text, &end, 10);

	ck_assert_msg(end != text && *end == '\n', "not a number: %s", text);
	return value;
}

static long counted(const char *options)
{
	return number(test_shell(
		0, "perfsim stat -x, %s demo 2>&1 | awk -F, '{ n += $1 } END { print n }'",
		options));
}

static long recorded(const char *options)
{
	test_shell(0, "perfsim record %s demo", options);
	return number(test_shell(0, SCRIPT " | wc -l"));
}

static void start(void)
{
	test_need_perf();
	test_enter_scratch_folder();
}

TEST(every_run_writes_the_same_bytes)
{
	test_enter_scratch_folder();
	test_shell(0, "for run in 1 2 3; do perfsim record " SWITCHES " -o $run demo && "
		      "perfsim record -a -e '*:*,cpu-clock' -o all-$run demo && "
		      "cmp 1 $run && cmp all-1 all-$run || exit; done");
}

TEST(perf_script_prints_every_field_of_what_stat_counts)
{
	start();
	ck_assert_int_eq(counted(SWITCHES), TASK_TO_TASK);
	ck_assert_int_eq(recorded(SWITCHES), TASK_TO_TASK);
	/* Where its plugin is installed, perf prints this one tracepoint in a shorter form. */
	ck_assert_int_eq(
		number(test_shell(0, SCRIPT
				  " | grep -cE '^ *([a-z0-9-]+) +([0-9]+) .*sched_switch: "
				  "(prev_comm=\\1 prev_pid=\\2 prev_prio=120 prev_state=[RSD] ==> "
				  "next_comm=[a-z0-9-]+ next_pid=1[0-9]+ next_prio=120|"
				  "\\1:\\2 .120. [RSD] ==> [a-z0-9-]+:1[0-9]+ .120.)$'")),
		TASK_TO_TASK);
}

static const struct {
	const char *options;
	long hits;
} cases[] = {
	{ "-e 'irq:*'", 5L * INTERRUPTS },
	{ "-e irq:softirq_entry,irq:softirq_exit -e irq:irq_handler_exit", 3L * INTERRUPTS },
	{ "-C 1,3 -e irq:softirq_raise", INTERRUPTS / 2 },
	{ "-e irq:irq_handler_entry --filter 'name ~ \"eth*\"'", INTERRUPTS / 3 },
	{ "-e 'irq:softirq_e*' --filter 'vec > 1' --filter 'vec < 4'", 2 * INTERRUPTS / 3 },
	{ "-e irq:softirq_exit --filter 'vec == 1' -e irq:softirq_exit", 4 * INTERRUPTS / 3 },
	{ "-e irq:softirq_exit --filter 'vec == 9'", 0 },
	/* Idle tasks are seen only CPU-wide: before each turn, each exit, and the tool's return. */
	{ "-a -e sched:sched_switch --filter 'prev_pid == 0'", TURNS + 8 + 1 },
};

TEST_LOOP(record_and_stat_agree, ARRAY_SIZE(cases))
{
	start();
	ck_assert_int_eq(counted(cases[_i].options), cases[_i].hits);
	ck_assert_int_eq(recorded(cases[_i].options), cases[_i].hits);
}

TEST(each_context_is_printed)
{
	start();
	test_shell(0, "perfsim record -e 'irq:*,nmi:*' demo");

	const char *lines = test_shell(0, SCRIPT);

	assert_contains(lines, "irq_handler_entry: irq=25 name=nvme0q1\n");
	assert_contains(lines, "irq_handler_exit: irq=24 ret=handled\n");
	assert_contains(lines, "softirq_entry: vec=3 [action=NET_RX]\n");
	assert_contains(lines, "nmi_handler: 0xffffffff81001000() delta_ns: 800 handled: 1\n");
}

TEST(a_period_keeps_one_hit_in_so_many)
{
	start();
	ck_assert_int_eq(recorded("-a -c 8 -e irq:softirq_exit"), INTERRUPTS / 8);
}

TEST(losses_are_reported_and_are_in_the_file)
{
	start();
	test_shell(0, "perfsim record -a -m 1 -e 'irq:*,irq:*' demo 2>report");

	const long lost =
		number(test_shell(0, "awk '/ lost / { n += $5 } END { print n + 0 }' report"));
	const long kept = number(test_shell(0, SCRIPT " 2>/dev/null | wc -l"));

	ck_assert_int_gt(lost, 0);
	ck_assert_int_eq(kept + lost, 10L * INTERRUPTS);
	ck_assert_int_eq(
		number(test_shell(0, SCRIPT " --show-lost-events 2>/dev/null | "
					    "awk '/RECORD_LOST/ { n += $NF } END { print n }'")),
		lost);
}

TEST(a_failed_recording_leaves_the_earlier_one)
{
	test_enter_scratch_folder();
	assert_contains(test_shell(1, "echo earlier >perf.data; ulimit -f 16; "
				      "perfsim record -e 'irq:*' demo"),
			"cannot write");
	ck_assert_str_eq(test_shell(0, "ls -A; cat perf.data"), "perf.data\nearlier\n");
}

TEST(stat_prints_as_perf_does)
{
	test_enter_scratch_folder();
	assert_contains(test_shell(0, "perfsim stat -e irq:softirq_exit demo"),
			"stats for 'demo':\n\n               384      irq:softirq_exit\n");
	ck_assert_str_eq(test_shell(0, "perfsim stat -x';' -o counts -e cpu-clock demo"), "");
	test_shell(0, "grep -E '^[0-9]+[.][0-9]{2};msec;cpu-clock;[0-9]+;100.00;;$' counts");
}
