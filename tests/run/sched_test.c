/*
 * The scheduler's tracepoints in the trace of a shell. perf_test.c has perf sched.
 */
#include "tests/run/stage.h"

#include <stdlib.h>

/* What @script prints, when it is run in tracefs. It has no single quotes. */
static const char *in_tracefs(const char *script)
{
	stage_enter();
	return test_shell(0, RUN "--cpus 2 sh -c 'cd /sys/kernel/tracing; %s'", script);
}

TEST(a_trace_is_in_order_across_cpus)
{
	ck_assert_str_eq(in_tracefs("for i in 1 2 3; do echo parent$i > trace_marker; "
				    "taskset -c $((i % 2)) sh -c \"echo child$i > trace_marker\"; "
				    "done; sed -n \"s/.*_write: //p\" trace"),
			 "parent1\nchild1\nparent2\nchild2\nparent3\nchild3\n");
}

TEST(a_sleep_takes_its_time_in_the_trace)
{
	char *rest;
	const double before =
		strtod(in_tracefs("echo a > trace_marker; sleep 0.1; echo b > trace_marker; "
				  "sed -En \"s/.* ([0-9.]+): tracing_mark.*/\\1/p\" trace"),
		       &rest);

	ck_assert_double_ge(strtod(rest, NULL) - before, 0.1);
}

/* Whenever the shell was asleep at a child's exit, the next line is that child waking it. */
TEST(a_child_that_exits_wakes_its_parent)
{
	const char *text = in_tracefs(
		"echo sched_switch sched_waking sched_process_exit > set_event; "
		"for i in $(seq 20); do sleep 0.005; done; echo 0 > tracing_on; awk \""
		"was_asleep { print /^ *sleep-.* sched_waking: comm=sh / ? 1 : 0; was_asleep = 0 }"
		"/prev_pid=$$ .*prev_state=S/ { asleep = 1 } /sched_waking: comm=sh / { asleep = 0 }"
		"/sched_process_exit: comm=sleep/ { was_asleep = asleep }\" trace | sort -u");

	ck_assert_str_eq(text, "1\n");
}

/* The shell starts each command with vfork(), or else is not woken by it until its exit. */
TEST(a_parent_in_vfork_is_woken_before_the_exec_is_traced)
{
	const char *text =
		in_tracefs("echo sched_waking sched_process_exec sched_process_exit > set_event; "
			   "for i in $(seq 20); do /bin/true; done; echo 0 > tracing_on; "
			   "sed -En \"s/^ *true-.* (sched_[a-z_]+):.*/\\1/p\" trace | "
			   "grep -A1 sched_process_exec | grep sched | sort -u");

	ck_assert_str_eq(text, "sched_process_exec\nsched_process_exit\n");
}
