/*
 * bench/try.sh and its programs. Building a side takes a while, so here the sides are this build,
 * or scripts that stand in for it. patches.sh can try the example patches for real.
 */
#include "tests/support/shell.h"
#include "tests/support/test.h"

#include <string.h>

#define TRY SOURCE_DIR "/bench/try.sh "
#define PATCHES SOURCE_DIR "/bench/patches/"
#define OURS BUILD_DIR "/perfsim-try"
#define COMPARE OURS " compare before after "

static void begin(void)
{
#if !defined(HAVE_BENCH) || defined(EMULATED)
	test_skip("perfsim-try needs PERFSIM_BENCH, and neither a sanitizer nor an emulator");
#endif
	test_enter_scratch_folder();
	test_shell(0, "mkdir before after");
}

static void stand_in(const char *path, const char *script)
{
	test_shell(0, "cat >%s <<'END'\n#!/bin/sh\n%s\nEND\nchmod +x %s", path, script, path);
}

/* A side whose hits take @instructions, and the time that the shell command @ns prints. */
static void stand_in_for_hits(const char *path, int instructions, const char *ns)
{
	test_shell(0,
		   "cat >%s <<'END'\n#!/bin/sh\necho >>$0.starts; n=$(wc -l <$0.starts)\n"
		   "while read verb rest; do case $verb in\n"
		   "step) echo %d;; size) echo 1000;; time) %s;; esac; done\nEND\n"
		   "chmod +x %s; rm -f %s.starts",
		   path, instructions, ns, path, path);
}

/* The nth pair of processes has n + 1 as its number, after the one that counts instructions. */
TEST(the_interval_is_that_of_the_median_of_the_pairs)
{
	begin();
	stand_in_for_hits("before/perfsim-try", 200, "echo 100");
	stand_in_for_hits("after/perfsim-try", 210, "echo $((99 + n))");
	/* Of 32 ratios from 1.01 to 1.32, the seventh from each end bounds 99.9%. */
	assert_contains(
		test_shell(0, COMPARE "--only speed --events 1 --plot p.svg"),
		"question            200   +10   100.0  116.5 +16.5%   +7.0..+26.0% slower\n");
	assert_contains(test_shell(0, "cat p.svg"), ">slower, +10 instr.</text>\n</svg>");

	stand_in_for_hits("after/perfsim-try", 190, "echo $((n > 26 ? 100 : 50))");
	assert_contains(test_shell(0, COMPARE "--only speed --events 1"), "-50.0..+0.0% same\n");
	stand_in_for_hits("after/perfsim-try", 190, "echo $((n > 27 ? 100 : 50))");
	ck_assert_str_eq(
		test_shell(0, COMPARE "--only speed --events 1 --json"),
		"{\n  \"speed\": {\"pairs\": 32, \"confidence_percent\": 99.9, \"hits\": [\n"
		"    {\"hit\": \"question\", \"instructions_before\": 200, \"instructions_after\": 190, "
		"\"instructions_change\": -10, \"ns_before\": 100, \"ns_after\": 50, "
		"\"change_percent\": -50, \"low_percent\": -50, \"high_percent\": -50, "
		"\"verdict\": \"faster\"}\n  ]},\n  \"checks\": null\n}\n");
}

TEST(instructions_repeat_exactly)
{
	begin();

	const char *counts = test_shell(0, "for i in 1 2; do printf 'step 0\\nstep 1\\n' | " OURS
					   " serve; done | xargs");

	if (strstr(counts, "nan"))
		test_skip("instructions cannot be stepped here");
	ck_assert_msg(strncmp(counts, counts + strlen(counts) / 2, strlen(counts) / 2 - 1) == 0,
		      "%s", counts);
}

TEST(a_failed_trial_gives_its_report_and_token)
{
	begin();
	stand_in("after/perfsim-trials",
		 "printf 'passed schedules 7 one \\nfailed instructions 5 two a-i4-b\\n"
		 "a \"trial\"\\nhead-fell: so\\nto repeat it: x\\n'; exit 1");
	ck_assert_str_eq(test_shell(1, COMPARE "--only checks"),
			 "It is wrong. The trial two: a \"trial\"\nhead-fell: so\n"
			 "To repeat it, run the same command with PERFSIM_REPLAY=a-i4-b\n");
	assert_contains(
		test_shell(1, COMPARE "--only checks --json"),
		"\"token\": \"a-i4-b\", \"report\": \"The trial two: a \\u0022trial\\u0022\\n");
	stand_in("after/perfsim-trials", "kill -SEGV $$");
	assert_contains(test_shell(1, COMPARE "--only checks"), "was killed by SIGSEGV");
}

TEST(the_records_must_be_the_same_on_both_sides)
{
	begin();
	test_shell(0, "ln -s " OURS " before; ln -s " OURS " after");
	assert_contains(test_shell(0, "PERFSIM_REPLAY=script-3 " COMPARE),
			"It is still right, in:\n     501 steps of scripts");
	test_shell(0, "rm after/perfsim-try");
	stand_in("after/perfsim-trials", "echo passed schedules 7 one");
	stand_in("after/perfsim-try", OURS " \"$@\" | sed '/^step 40:/,$s/, head [1-9]/&0/'");

	const char *output = test_shell(1, COMPARE "--only checks");

	assert_contains(output, "The two sides differ in script 0, after step ");
	assert_contains(output, "PERFSIM_REPLAY=script-0\n");
}

TEST(what_cannot_be_tried_ends_with_2)
{
	static const char *const rows[][2] = {
		{ TRY "--colour", "unknown option --colour" },
		{ TRY "a b c", "name one patch" },
		{ TRY "--pairs", "--pairs needs a value" },
		{ COMPARE "--pairs 3", "--pairs needs a number from 11" },
		{ COMPARE "--filter 'nope == 1'", "Field not found" },
		{ COMPARE "--only checks", "cannot start after/perfsim-trials" },
		{ "ln -s " BUILD_DIR "/perfsim-trials after; PERFSIM_REPLAY=1-x-1 " COMPARE,
		  "belongs to no trial" },
		{ "PERFSIM_REPLAY=junk " COMPARE, "not a replay token" },
	};

	begin();
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		assert_contains(test_shell(2, "%s", rows[i][0]), rows[i][1]);
}

/* try.sh installs what it lacks, which a test must not. */
static void need_tools(void)
{
	if (*test_shell(0, "for tool in git ninja; do command -v $tool >/dev/null || echo; done"))
		test_skip("try.sh needs git and ninja");
}

TEST(a_patch_that_does_not_apply_ends_with_2)
{
	begin();
	need_tools();
	assert_contains(
		test_shell(2, "sed 's/cmpxchg(/xchg(/' " PATCHES "no-cmpxchg.patch >p; " TRY "p"),
		"p does not apply");
	assert_contains(test_shell(2, "echo words >p; " TRY "p"), "p does not apply");
	assert_contains(test_shell(2, TRY "no.patch"), "neither a patch nor a revision");
	assert_contains(test_shell(2, TRY "--keep . p"), "has other files in it");
}
