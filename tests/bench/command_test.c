/*
 * perfsim-bench's options, output and saved runs. Nothing here asserts a time or needs a daemon.
 */
#include "tests/playback/recordings.h"
#include "tests/support/shell.h"
#include "tests/support/test.h"

#include <string.h>

#define BENCH "perfsim-bench --rounds 1 "
#define FIELDS SOURCE_DIR "/tests/linux/filters/fields.format"
#define HEAD "perfsim-bench-run 1\\n"

static void begin(void)
{
#ifndef HAVE_BENCH
	test_skip("perfsim-bench is not built: it needs PERFSIM_BENCH and no sanitizer");
#endif
	test_enter_scratch_folder();
}

/* Every time, which has two decimals, becomes T. */
#define HIDE_TIMES " | sed -E 's/[0-9]+\\.[0-9]{2}/T/g'"

TEST(a_case_has_five_columns_as_tsv)
{
	begin();
	ck_assert_str_eq(test_shell(0, BENCH "--tsv unrelated-256 two-threads setup" HIDE_TIMES),
			 "unrelated-256\tT\tperfsim\tT\tT\n"
			 "two-threads\tT\tone-thread\tT\tT\n"
			 "setup\tT\tfork-exit-wait\tT\tT\n");
	assert_contains(test_shell(0, BENCH "--list"), "scale-events\n");
	assert_contains(test_shell(1, "env -u PERFSIM_LTTNG " BENCH "count"), "bench/run.sh");
}

TEST(a_question_is_answered_in_each_style)
{
	begin();
	ck_assert_str_eq(
		test_shell(0, BENCH "--json --filter 'a < 0' --events 3" HIDE_TIMES),
		"[\n  {\"design\": \"percpu\", \"events\": 3, \"unrelated\": 0, \"threads\": 1, "
		"\"median_ns\": T, \"low_ns\": T, \"high_ns\": T, \"passed_percent\": 0.0, "
		"\"masked_per_hit\": 0, \"masked_ns\": 0}\n]\n");
	ck_assert_str_eq(
		test_shell(0, BENCH
			   "--tsv --design hash --threads 2 --unrelated 5 --events 2 --clock host "
			   "--sample raw,TIME,callchain --filter 'CPU == 0' | cut -f1-4,8,9"),
		"hash\t2\t5\t2\t100.0\t1\n");
	assert_contains(test_shell(0, BENCH "--sample raw"), "design  events  unrelated  threads");
}

TEST(a_format_file_gives_the_record)
{
	begin();
	test_shell(0, "printf '\\357\\273\\277' >f; sed 's/$/\\r/' " FIELDS " >>f");
	test_shell(0, BENCH "--format f --sample raw,tid --filter 'common_pid == 1000'");
	assert_contains(test_shell(1, BENCH "--format f --filter 'nope == 1'"), "Field not found");
	assert_contains(test_shell(1, "head -c 300 f >cut; " BENCH "--format cut"), "cut: ");
	assert_contains(test_shell(1, BENCH "--format none"), "cannot read none");
}

TEST_LOOP(a_record_has_the_padding_of_its_struct, 2)
{
	static const char *const fields[] = {
		"field:u8 a; offset:8; size:1; signed:0;",
		"field:u64 a; offset:8; size:8; signed:0;\nfield:u32 b; offset:16; size:4; signed:0;",
	};

	begin();
	test_shell(0, "{ head -n 8 " FIELDS "; echo '%s'; echo 'print fmt: \"\"'; } >f",
		   fields[_i]);
	test_shell(0, BENCH "--format f --sample raw");
}

TEST(bad_options_are_refused_by_name)
{
	static const char *const rows[][2] = {
		{ "nonsense", "no case is called 'nonsense'" },
		{ "--design tree", "no design is called 'tree'" },
		{ "--sample raw,colour", "not 'colour'" },
		{ "--threads 0", "--threads needs a number" },
		{ "--clock sun", "not 'sun'" },
		{ "--events 2 setup", "'setup' cannot go with a question" },
		{ "--events 2 designs", "'designs' chooses" },
		{ "--plot p.svg setup", "--plot goes with" },
	};

	begin();
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		assert_contains(test_shell(2, BENCH "%s", rows[i][0]), rows[i][1]);
}

static const char *compare(int status, const char *file)
{
	return test_shell(status,
			  "printf '%s' >run; " BENCH
			  "--tsv --events 1 --compare run >out 2>err && cut -f11,13 out >>err; "
			  "status=$?; grep -v 'is of version 1' err; exit $status",
			  file);
}

TEST(a_saved_run_is_compared)
{
	begin();
	test_shell(0,
		   BENCH "--events 2 --save run && " BENCH "--events 2 --compare run --save run");
	ck_assert_str_eq(
		test_shell(0, "sed -E 's/[0-9]+\\.[0-9]+/T/g; s/[0-9a-f]{16}/H/' run"),
		"perfsim-bench-run\t2\nquestion\tkind\thit\nquestion\tformat\t4-fields-H\n"
		"question\tclock\tvirtual\nquestion\tthreads\t1\nquestion\tdesign\tpercpu\n"
		"question\tevents\t2\nquestion\tunrelated\t0\nhit\tT\tT\tT\nend\t1\n");
	/* No hit takes a thousand seconds, or a picosecond. */
	ck_assert_str_eq(compare(0, HEAD "hit 1e12 1e12 1e12\\nend 1\\n"),
			 "1000000000000.00\tfaster\n");
	ck_assert_str_eq(compare(0, HEAD "hit .001 .001 .001\\nend 1\\n"), "0.00\tslower\n");
	ck_assert_str_eq(compare(0, HEAD "hit 20 .001 1e12\\nend 1\\n"), "20.00\tsame\n");
	ck_assert_str_eq(
		compare(0,
			"\\357\\273\\277perfsim-bench-run\\t1\\r\\n\\r\\n  hit\\t20  .001 1e12 \\r\\nend 1"),
		"20.00\tsame\n");
	assert_contains(compare(0, HEAD "setup 2 1 3\\nend 1\\n"), "no row called hit\n-\t-\n");
	assert_contains(test_shell(1, BENCH "--events 1 --save no/run"), "no/run': No such file");
}

TEST(a_run_of_another_question_is_refused)
{
	static const char *const rows[][2] = {
		{ "--events 2", "with events '1' in place of '2'" },
		{ "--unrelated 1", "with unrelated '0'" },
		{ "--threads 2", "with threads '1'" },
		{ "--design hash", "with design 'percpu' in place of 'hash'" },
		{ "--clock host", "with clock 'virtual'" },
		{ "--clock cycles", "in place of 'cycles'" },
		{ "--sample tid", "with sample 'time,raw' in place of 'tid,time,raw'" },
		{ "--filter 'comm == \"a b%\"'", "with filter 'comm == \"a  b%\"'" },
		{ "--format " FIELDS, "with format '4-fields-" },
		{ "designs", "with kind 'hit' in place of 'designs'" },
	};
	const char *const asked = BENCH "--sample raw,time --filter 'comm == \"a  b%\"'";

	begin();
	test_shell(0, "%s --save run && cp run first", asked);
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		assert_contains(test_shell(1, "%s --compare run --save run %s", asked, rows[i][0]),
				rows[i][1]);
	assert_contains(test_shell(1, BENCH "--compare run setup"), "in place of 'cases'");
	test_shell(0, "cmp run first && sed 's/\t/  /g; s/$/\r/' first >run && %s --compare run",
		   asked);
}

/* perfsim 0.1.0 wrote these. */
TEST(runs_of_version_1_open_whole)
{
	begin();

	const char *output = test_shell(0, BENCH "--tsv --sample raw --compare " SOURCE_DIR
						 "/tests/bench/question-v1.run >out; cut -f11 out");

	assert_contains(output, "is of version 1, which does not say what it was asked\n27.49\n");
	assert_contains(test_shell(0, BENCH "--tsv unrelated-256 setup --compare " SOURCE_DIR
					    "/tests/bench/cases-v1.run >out; cut -f1,6 out"),
			"unrelated-256\t28.43\nsetup\t75569.15\n");
}

TEST(saving_needs_no_lttng)
{
	begin();
	ck_assert_str_eq(test_shell(0,
				    "env -u PERFSIM_LTTNG " BENCH
				    "--tsv --save run count reject-1" HIDE_TIMES "; cut -f1 run"),
			 "count\tT\tlttng-ust\t-\t-\nreject-1\tT\tlttng-ust\t-\t-\n"
			 "perfsim-bench-run\nquestion\ncount\nreject-1\nend\n");
}

TEST(a_damaged_run_is_refused_by_name)
{
	static const char *const rows[][2] = {
		{ "", "run: not a run from --save" },
		{ "\\377\\376p\\000e\\000", "UTF-16" },
		{ "perfsim-bench-run 3\\nend 0\\n", "run, line 1: version 3" },
		{ "perfsim-bench-run 2\\nend 0\\n", "no 'question kind' line" },
		{ "perfsim-bench-run 2\\nquestion colour red\\n", "'colour' is no part" },
		{ "perfsim-bench-run 2\\nquestion filter a%%2\\n", "two hexadecimal digits" },
		{ HEAD "hit 2 1 3\\n", "run: it is cut short" },
		{ HEAD "hit 2 1", "run, line 2: damaged or cut short" },
		{ HEAD "hit 2,5 1 3\\nend 1\\n", "'2,5' is not a time" },
		{ HEAD "hit nan 1 3\\nend 1\\n", "'nan' is not a time" },
		{ HEAD "hit 5 1 3\\nend 1\\n", "not between its quartiles" },
		{ HEAD "hit 2 1 3\\nend 2\\n", "should have 2 rows, and has 1" },
		{ HEAD "end 0\\nhit 2 1 3\\n", "line 3: there is more" },
	};

	begin();
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		assert_contains(compare(1, rows[i][0]), rows[i][1]);
}

TEST(designs_gives_a_row_for_each_point_and_a_plot)
{
	begin();
	ck_assert_str_eq(
		test_shell(0,
			   BENCH "--tsv designs --plot p.svg >out; wc -l <out; "
				 "head -5 out | cut -f1,9; grep -c polyline p.svg; tail -1 p.svg"),
		"55\nwalk\t1\nhash\t1\nsingle\t1\nunmasked\t0\npercpu\t0\n15\n</svg>\n");
}

TEST(a_recording_gives_the_records_to_fire)
{
	begin();
	/* 23 of its 124 switches are to a helper. */
	assert_contains(
		test_shell(0,
			   BENCH
			   "--json --data '%s' --tracepoint sched_switch --sample raw --save run "
			   "--filter 'next_comm == \"helper\"'",
			   WIDE),
		"\"passed_percent\": 18.5");
	assert_contains(
		test_shell(1,
			   BENCH "--data '%s' --tracepoint sched_switch --sample raw --compare run "
				 "--filter 'next_comm == \"helper\"'",
			   RECORDINGS "task.pipe"),
		"-recorded-");
	assert_contains(test_shell(1, BENCH "--data '%s'", WIDE), "--tracepoint");
	assert_contains(test_shell(2, BENCH "--data '%s' --format x", WIDE), "or else --data");
}
