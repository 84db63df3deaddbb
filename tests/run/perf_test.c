/*
 * Stock perf under perfsim run, without root, where seccomp refuses perf_event_open().
 */
#include "tests/run/stage.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STAT "perf stat -x, "
/* Otherwise perf ends by waiting a second for its thread that listens for BPF programs. */
#define RECORD "perf record --no-bpf-event "

static void enter(void)
{
	test_need_perf();
	stage_enter();
}

/* The start of the first line of @text that has @part. */
static const char *line_with(const char *text, const char *part)
{
	assert_contains(text, part);

	const char *line = strstr(text, part);

	while (line > text && line[-1] != '\n')
		line--;
	return line;
}

static double number_before(const char *text, const char *part)
{
	return strtod(line_with(text, part), NULL);
}

/* How much of the time the event had a counter, in percent. */
static double share_of(const char *text, const char *event)
{
	double share = -1;

	sscanf(line_with(text, event), "%*[^,],,%*[^,],%*u,%lf", &share);
	return share;
}

static const struct {
	const char *error, *advice;
} advice[] = {
	{ "EMFILE", "Too many events are opened" },
	{ "EACCES", "Access to performance monitoring and observability operations is limited" },
	{ "EBUSY", "Device or resource busy" },
};

TEST_LOOP(perf_gives_its_own_advice_for_an_injected_error, ARRAY_SIZE(advice))
{
	enter();
	assert_contains(test_shell(0,
				   RUN "--inject perf_event_open:error=%s " STAT
				       "-e cycles true || true",
				   advice[_i].error),
			advice[_i].advice);
}

#define WEIGHTS "--counts fixed perf record -vv -N -B --no-bpf-event -W -e cpu-clock true"

/* The words are those that perf 6.1 printed on Linux 5.10 itself. */
TEST(perf_falls_back_on_an_older_kernel)
{
	enter();
	assert_contains(test_shell(0, RUN "--linux 5.10 " WEIGHTS " 2>&1 | grep switching"),
			"switching off weight struct support");
	test_shell(0, RUN "--linux 6.12 " WEIGHTS " >log 2>&1 && ! grep 'off weight struct' log");
}

TEST(the_watchdog_leaves_one_counter_fewer)
{
	enter();
	assert_contains(test_shell(0, RUN "--counters 2 --watchdog " STAT
					  "-e '{branches,instructions}' true"),
			"<not counted>");
	ck_assert(
		!strstr(test_shell(0, RUN "--counters 2 " STAT "-e '{branches,instructions}' true"),
			"<not"));
}

TEST(list_shows_the_machines_events)
{
	enter();

	const char *text = test_shell(0, RUN "perf list");

	assert_contains(text, "cpu/instructions/");
	assert_contains(text, "[Hardware event]");
	assert_contains(text, "syscalls:sys_enter_lseek");
}

TEST(stat_takes_intels_format_terms_and_names_what_is_not_simulated)
{
	enter();

	const char *text = test_shell(
		0, RUN STAT
		"-e cpu/event=0xb7,umask=1,offcore_rsp=0x10001,name=offcore/ "
		"-e cpu/event=0xcd,umask=1,ldlat=4,name=slow/ -e cpu/event=0xcd,umask=1,ldlat=4/ "
		"-e cpu/event=0xc6,umask=1,frontend=0x11,any=0/ ./calls 1000");

	ck_assert_double_gt(number_before(text, ",offcore"), 0);
	assert_contains(text, "0,,slow");
	assert_contains(text, "raw event 0x1c6 is not simulated, and counts 0");
	assert_contains(text, "raw event 0x1cd is");
	ck_assert(!strstr(strstr(text, "raw event 0x1cd") + 1, "raw event 0x1cd"));
	ck_assert(!strstr(text, "raw event 0x1b7"));
}

/* Without --intel, perf lists the events of the host's CPU. */
TEST(an_amd_hosts_event_codes_fit_and_are_not_taken_for_shorter_ones)
{
	enter();
	test_shell(129, RUN "--intel " STAT "-e cpu/event=0x1c0/ true");
	if (!*test_shell(0, "grep -m1 AuthenticAMD /proc/cpuinfo || true"))
		test_skip("the host's CPU is not AMD's");

	const char *text = test_shell(0, RUN STAT "-e cpu/event=0x1c0,name=wide/ true");

	ck_assert_double_eq(number_before(text, ",wide"), 0);
	assert_contains(text, "raw event 0x1000000c0 is not simulated");
}

/* For any stalled cycles, perf 6.1 adds a line that has too few fields. */
TEST(each_line_of_the_default_csv_has_the_same_fields)
{
	enter();
	ck_assert_str_eq(test_shell(0, RUN STAT "true 2>&1 | tr -cd ',\\n' | sort -u"), ",,,,,,\n");
}

TEST(stat_counts_from_cpu_time)
{
	enter();

	const char *text = test_shell(0, RUN "--counts cpu-time " STAT
					     "-e cycles,instructions,task-clock ./hot");
	const double cycles = number_before(text, ",cycles");

	ck_assert_double_ge(cycles, 1.5e8);
	ck_assert_double_eq_tol(number_before(text, ",instructions") / cycles, 1.5, 0.01);
	ck_assert_double_eq_tol(number_before(text, ",task-clock") * 1e6 / cycles, 1, 0.01);
	ck_assert_double_eq(share_of(text, ",cycles"), 100);
}

TEST(with_no_counter_on_a_clock_has_the_cpu_time)
{
	enter();
	ck_assert_double_ge(
		number_before(test_shell(0, RUN STAT "-e task-clock ./hot"), ",task-clock"), 150);
}

TEST(exact_counts_repeat_even_when_they_are_multiplexed)
{
	static const char command[] =
		RUN STAT "-e cycles,instructions,branches,branch-misses,"
			 "cache-misses,task-clock ./calls 1000000 2>&1 | cut -d, -f1-5";
	char first[1024];

	enter();
	snprintf(first, sizeof(first), "%s", test_shell(0, "%s", command));
	ck_assert_double_lt(share_of(first, ",cycles"), 100);
	ck_assert_str_eq(test_shell(0, "%s", command), first);
}

/* Of the calls that ./calls makes from main() on, one to a word, as "caller>callee". */
#define CALLS_OF_TWO_ROUNDS "main>even even>leaf even>leaf main>odd odd>leaf "
#define ONLY_OUR_CALLS " | grep -E '>(even|odd|leaf)$' | tr '\\n' ' '"

static const char *traced_calls(void)
{
	return test_shell(
		0, "perf script -f -i perf.data --itrace=ce -F ip,sym,addr 2>&1 | "
		   "awk '/error/ { print \"error>leaf\" } { print $2 \">\" $5 }'" ONLY_OUR_CALLS);
}

TEST(a_branch_stack_has_the_latest_calls)
{
	enter();
	test_shell(0,
		   RUN RECORD "-j any_call,u -e instructions:u -c 20000 -o perf.data ./calls 3000");

	/* The newest comes first. */
	const char *text = test_shell(
		0, "perf script -f -i perf.data -F brstacksym | tail -1 | "
		   "tr ' ' '\\n' | tac | sed -E 's,[+]0x[0-9a-f]+/,>,; s/[+].*//'" ONLY_OUR_CALLS);

	assert_contains(text, CALLS_OF_TWO_ROUNDS CALLS_OF_TWO_ROUNDS);
}

TEST(intel_pt_and_bts_decode_to_the_calls_that_were_made)
{
	enter();
	test_shell(0, RUN "--intel " RECORD "-e intel_pt//u -o perf.data ./calls 4");
	ck_assert_str_eq(traced_calls(), CALLS_OF_TWO_ROUNDS CALLS_OF_TWO_ROUNDS);
	test_shell(0, RUN "--intel " RECORD "-e intel_bts//u --per-thread -o perf.data ./calls 4");
	ck_assert_str_eq(traced_calls(), CALLS_OF_TWO_ROUNDS CALLS_OF_TWO_ROUNDS);
}

TEST_LOOP(a_snapshot_has_the_end_of_a_trace_that_has_wrapped, 2)
{
	enter();
	test_shell(0, RUN "--intel " RECORD "-e %s --per-thread -o perf.data ./calls 20000",
		   _i ? "intel_bts//u -Se -m,64" : "intel_pt//u -Se -m,4");

	const char *text = traced_calls();
	const size_t round = strlen(CALLS_OF_TWO_ROUNDS), length = strlen(text);

	ck_assert_uint_gt(length, 100 * round);
	ck_assert_uint_lt(length, 10000 * round);
	ck_assert_str_eq(text + length - round, CALLS_OF_TWO_ROUNDS);
}

TEST(stat_shows_six_events_sharing_four_counters)
{
	enter();

	const char *text = test_shell(0, RUN STAT "-e cycles,instructions,branches,branch-misses,"
						  "cache-references,cache-misses ./calls 5000000");

	ck_assert_double_eq_tol(share_of(text, ",cycles"), 66.7, 5);
	ck_assert_double_eq_tol(share_of(text, ",cache-misses"), 66.7, 5);
}

TEST(record_and_report_find_the_hot_function_and_its_caller)
{
	enter();
	test_shell(0, RUN "perf record -o perf.data -g ./hot");

	const char *text =
		test_shell(0, RUN "perf report -i perf.data --stdio -g none --sort symbol");

	/* It is 99%, unless the host holds up the supervisor for the whole of the first round. */
	ck_assert_double_gt(number_before(text, "[.] main"), 75);
	ck_assert_double_gt(number_before(text, "[.] hot"), 45);
	ck_assert_double_gt(number_before(text, "[.] hot"), number_before(text, "[.] cold"));
}

TEST(report_names_kernel_addresses_on_the_machine_and_off_it)
{
	enter();
	test_shell(0, RUN RECORD "-e cycles:k -c 5000 -o perf.data ./calls 1");
	ck_assert_double_eq(
		number_before(test_shell(0, RUN "perf report --stdio"), "[k] do_syscall_64"), 100);
	ck_assert_double_eq(
		number_before(test_shell(0, "perf report -f --stdio"), "[k] do_syscall_64"), 100);
}

TEST(record_and_script_show_a_system_call)
{
	enter();
	test_shell(0, RUN RECORD "-o perf.data -e syscalls:sys_enter_prctl --filter 'option == 31' "
				 "./hot marked");
	assert_contains(test_shell(0, RUN "perf script -i perf.data"), "option: 0x0000001f");
}

/* A column of the line of @task in the table of perf sched latency. */
static double latency_column(const char *text, const char *task, int column)
{
	const char *at = line_with(text, task);

	while (column--)
		at = strchr(at, '|') + 1;
	return strtod(at, NULL);
}

TEST(sched_shows_how_long_each_task_ran_and_slept)
{
	enter();
	test_shell(0, RUN "perf sched record --no-bpf-event -o perf.data sh -c 'sleep 0.1; ./hot'");

	const char *text = test_shell(0, RUN "perf sched -i perf.data latency");

	ck_assert_double_ge(latency_column(text, "hot:", 1), 150);
	ck_assert_double_lt(latency_column(text, "sleep:", 1), 90);
	ck_assert_double_ge(latency_column(text, "sleep:", 2), 1);
	ck_assert_msg(!strstr(text, "INFO:"), "perf found gaps: %.1000s", text);

	/* Who woke whom, as "waker>woken". A newer perf has only the id of a waker that is exiting.
	 */
	text = test_shell(0, "perf sched -f -i perf.data timehist --wakeups | tr '[]' '  ' | "
			     "awk '/awakened:/ { name[$NF] = $(NF - 1); "
			     "print name[$(NF - 3)] \">\" $(NF - 1) }'");
	assert_contains(text, ">sleep\n");
	assert_contains(text, "sleep>sh\n");
	assert_contains(test_shell(0, "perf sched -f -i perf.data map"), "=> sleep:");
}

TEST(a_hybrid_machine_counts_on_the_kind_of_core_that_runs)
{
	enter();

	const char *text = test_shell(0, RUN "--machine hybrid taskset -c 3 " STAT
					     "-e cpu_core/cycles/,cpu_atom/cycles/ ./hot marked");

	assert_contains(text, "<not counted>,,cpu_core/cycles/");
	ck_assert_double_eq(share_of(text, ",cpu_atom/cycles/"), 100);
}

TEST(a_machine_without_a_pmu_has_only_clocks)
{
	enter();
	assert_contains(test_shell(0, RUN "--machine no-pmu " STAT "-e cycles,task-clock true"),
			"<not supported>,,cycles");
	test_shell(0, RUN "--machine no-pmu " RECORD "-o perf.data ./calls 1000000");
	/* Which clock perf falls back to depends on its version. */
	test_shell(0,
		   RUN "perf report -i perf.data --stdio | grep -E \"of event '(cpu|task)-clock\"");
}

TEST(branch_stacks_are_refused_where_counts_are_estimated)
{
	enter();
	assert_contains(
		test_shell(255, RUN "--counts cpu-time " RECORD "-b -e cycles -o perf.data true"),
		"PMU Hardware");
}

TEST(fixed_counts_repeat_even_when_they_are_multiplexed)
{
	static const char command[] =
		RUN "--counts fixed taskset -c 0,1 " STAT "-e cycles,instructions,branches,"
		    "branch-misses,cache-misses,task-clock ./hot marked 2>&1 | "
		    "cut -d, -f1-5";
	char first[1024];

	enter();
	snprintf(first, sizeof(first), "%s", test_shell(0, "%s", command));
	ck_assert_double_lt(share_of(first, ",cycles"), 100);
	ck_assert_str_eq(test_shell(0, "%s", command), first);
}

TEST(disabled_measures_only_what_the_program_marks)
{
	static const char command[] =
		"--counts fixed " STAT "-e syscalls:sys_enter_getppid,cycles:u ./hot marked";

	enter();
	ck_assert_double_eq(number_before(test_shell(0, RUN "%s", command), "getppid"), 1000);

	const char *text = test_shell(0, RUN "--disabled %s", command);

	ck_assert_double_eq(number_before(text, "getppid"), 100);
	/* What comes before each of the 100 calls, and before the prctl() that ends them. */
	ck_assert_double_eq(number_before(text, ",cycles"), 101 * 10000);
}
