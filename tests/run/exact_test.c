/*
 * Exact counts, of programs that are hard to translate. compare.sh has the longer checks.
 */
#include "tests/run/stage.h"

#define SEEDS "1 20"

static const char *play(const char *options, const char *scene)
{
	return test_shell(0, RUN "%s ./counted %s", options, scene);
}

TEST(generated_programs_give_the_samples_of_single_steps_and_their_native_results)
{
	stage_enter();
	test_shell(0, RUN "--counters 5 ./generated " SEEDS " >translated");
	test_shell(0, RUN "--counters 5 --counts steps ./generated " SEEDS " >stepped");
	test_shell(0, "diff translated stepped");
	test_shell(0, "./generated " SEEDS
		      " uncounted >native && cut -d' ' -f1,2 translated | diff native -");
	ck_assert_str_eq(test_shell(0, "awk '$8 > 0 { n++ } END { print (n > 15) }' translated"),
			 "1\n");
}

TEST(each_thread_and_child_has_its_own_count)
{
	stage_enter();
	ck_assert_str_eq(play("", "threads"), "20000000\n40000000\n60000000\n80000000\n");
	ck_assert_str_eq(play("", "children"), "4000000\n");
}

TEST(a_running_thread_is_counted_from_the_open_to_the_read)
{
	stage_enter();
	ck_assert_str_eq(play("", "other-thread"), "50001 stores\n");
}

TEST(a_signal_adds_only_its_handler)
{
	stage_enter();
	ck_assert_str_eq(play("", "timer"), "some signals, 0 unexplained\n");
	ck_assert_str_eq(play("", "trap-actions"), "2000\n1\n");
}

TEST(stale_code_never_runs)
{
	stage_enter();
	ck_assert_str_eq(play("", "rewrite"), "1 2 3 4 5 6 7 8 9 10 fault at the function\n");
	ck_assert_str_eq(play("", "files"), "1 2 3 \n");
}

/* The file holds a function that returns 1, and then one that returns 2. */
TEST(code_that_another_process_rewrites_is_not_run_stale)
{
	stage_enter();
	test_shell(0, "printf '\\270\\1\\0\\0\\0\\303' >code && chmod a+r code && mkfifo go");
	ck_assert_str_eq(
		test_shell(0, RUN
			   "./counted outside <go | { exec 3>go; read -r first; "
			   "printf '\\270\\2' 1<>code; echo >&3; exec 3>&-; echo $first; cat; }"),
		"1\n2\n");
}

TEST(each_kind_of_branch_has_its_raw_event)
{
	stage_enter();
	ck_assert_str_eq(play("", "branch-kinds"), "40000 20000 100000 20000 20000 80000 ");
	ck_assert_str_eq(play("--machine hybrid taskset -c 0", "branch-kinds"),
			 "20000 20000 100000 20000 20000 80000 ");
}

TEST(a_breakpoint_has_every_hit_and_adds_no_instruction)
{
	stage_enter();
	ck_assert_str_eq(play("", "watched"), "102 0\n102 0\n");
	ck_assert_str_eq(play("", "watched-branches"), "0 0\n10 0\n20 0\n0 0\n0 0\n");
}

TEST(the_trap_of_a_breakpoint_that_has_gone_does_not_reach_the_program)
{
	stage_enter();
	ck_assert_str_eq(play("", "toggled"), "0 of the host's traps\n");
}

TEST(another_threads_breakpoint_counts_only_while_it_is_on)
{
	stage_enter();
	ck_assert_str_eq(play("", "switched"), "1 1 3 3 7 ");
}

TEST(code_is_translated_again_for_an_event_that_needs_more)
{
	stage_enter();
	ck_assert_str_eq(play("", "late-class"), "3000\n1000\n");
}

TEST(a_full_cache_is_flushed)
{
	stage_enter();
	ck_assert_str_eq(play("", "full-cache"), "899999\n");
}

TEST(the_cache_comes_with_the_first_counter_and_makes_way_for_the_program)
{
	stage_enter();
	ck_assert_str_eq(play("", "take-cache"), "none before\n2000\n");
}

TEST(a_program_keeps_its_gs)
{
	stage_enter();
	ck_assert_str_eq(play("", "gs"), "30 42 42\n");
}

TEST(what_cannot_be_translated_is_estimated_and_says_so)
{
	stage_enter();

	const char *text = play("", "no-room");

	assert_contains(text,
			"estimated from CPU time from here on, since it cannot map the code cache");
	assert_contains(text, "\ncounted\n");
}

TEST(rdpmc_works_with_more_threads_than_cpus)
{
	stage_enter();
	ck_assert_str_eq(play("--cpus 2", "rdpmc"), "200000, and read() agrees\n"
						    "200000, and read() agrees\n"
						    "200000, and read() agrees\n");
}

TEST(cpuid_describes_the_machines_pmu)
{
	stage_enter();
	ck_assert_str_eq(play("--counters 6", "cpuid"), "6 counters of 48 bits, 0 fixed\n");
	ck_assert_str_eq(play("--intel --machine hybrid taskset -c 0", "vendor"),
			 "GenuineIntel, 8 counters of 48 bits, 3 fixed\n");
	ck_assert_str_eq(play("--intel --machine no-pmu", "vendor"),
			 "GenuineIntel, 0 counters of 0 bits, 0 fixed\n");
}

TEST(a_process_that_has_loaded_papi_sees_the_machines_cpu)
{
	stage_enter();
	ck_assert_str_eq(play("--counters 5", "papi"),
			 "GenuineIntel, 5 counters of 48 bits, 0 fixed\n");
}

TEST(page_faults_are_the_programs_own_and_claim_no_place)
{
	stage_enter();
	ck_assert_str_eq(play("", "faults"), "20 samples, 0 with a place\n");
}

TEST(a_handler_is_not_interrupted_for_ever_by_made_up_counts)
{
	stage_enter();
	ck_assert_str_eq(play("--counts fixed", "handlers"), "done, with some signals\n");
	ck_assert_str_eq(play("--counts cpu-time", "handlers"), "done, with some signals\n");
	ck_assert_str_eq(play("", "handlers"), "done, with some signals\n");
}
