/*
 * Stock perf with probes of its own making, under perfsim run and without root.
 * tests/linux/probes/run/ has the corners, with Linux's answers.
 */
#include "tests/run/stage.h"

#include <stdlib.h>
#include <string.h>

#define PROBE_STEP                                                       \
	"perf probe -q -x probed 'step n=%di:s64 word=+0(%si):string'\n" \
	"perf probe -q -x probed 'step%return result=$retval:s64'\n"

static const char *run_script(const char *options, const char *script)
{
	test_need_perf();
	stage_enter();
	test_setenv("SCRIPT", script);
	return test_shell(0, RUN "%s sh -ec \"$SCRIPT\"", options);
}

TEST(perf_records_each_call_of_a_function_in_every_thread_and_process)
{
	ck_assert_str_eq(run_script("", PROBE_STEP
				    "perf record -qo perf.data -e 'probe_probed:*' ./probed 200\n"
				    "perf script -i perf.data -F trace:trace >hits\n"
				    "grep -c ' word=\"walk\"$' hits\n"
				    "grep -c ' result=' hits\n"
				    "grep -c ' n=199 ' hits\n"
				    "grep -c ' result=318$' hits\n"
				    "perf probe -q -d '*'\n"
				    "cat /sys/kernel/tracing/uprobe_events"),
			 "600\n600\n3\n3\n");
}

/* Each run has a tracepoint, so that each has the vDSO. */
TEST(probes_leave_exact_counts_as_they_were)
{
	const char *text = run_script(
		"", PROBE_STEP
		"for event in 'probe_probed:*' syscalls:sys_enter_lseek; do\n"
		"  perf stat -x, -e instructions:u,branches:u -e \"$event\" ./probed 50 alone\n"
		"done 2>&1 | cut -d, -f1");
	long counts[7];

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		counts[i] = strtol(text, (char **)&text, 10);
	ck_assert_int_gt(counts[1], 3L * 50);
	ck_assert_int_eq(counts[0], counts[4]);
	ck_assert_int_eq(counts[1], counts[5]);
	ck_assert_int_eq(counts[2], 50);
	ck_assert_int_eq(counts[3], 50);
}

TEST(a_process_that_hides_its_memory_runs_on_unprobed_with_a_warning)
{
	const char *text = run_script("", "perf probe -q -x probed step\n"
					  "cd /sys/kernel/tracing\n"
					  "echo 1 >events/probe_probed/enable\n"
					  "~/probed 3 hiding\n"
					  "echo hits: $(grep -c step: trace)");

	assert_contains(text, "will not fire, since its memory cannot be opened");
	assert_contains(text, "unharmed\nhits: 6\n");
}

/* The program's registers are x86-64's, even where the PMU is not. */
TEST(perf_probes_the_kernel_by_its_symbols)
{
	const char *text =
		run_script("--machine arm",
			   "perf probe -q 'do_sys_openat2 path=+0(%si):ustring'\n"
			   "perf record -qo perf.data -g -e probe:do_sys_openat2 sh -c ': >made'\n"
			   "perf script -i perf.data -F trace,ip,sym | grep -A2 made");

	assert_contains(text, " path=\"made\"");
	assert_contains(text, " do_sys_openat2\n");
	assert_contains(text, " __x64_sys_openat\n");
}
