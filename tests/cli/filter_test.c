/*
 * perfsim filter: what it prints, and format files as people really save them.
 */
#include "tests/playback/recordings.h"
#include "tests/support/shell.h"
#include "tests/support/test.h"

#include <stdlib.h>
#include <string.h>

#define FIELDS SOURCE_DIR "/tests/linux/filters/fields.format"
#define OTHER SOURCE_DIR "/tests/linux/filters/other.format"

TEST(a_good_filter_gets_its_program_and_any_warnings)
{
	ck_assert_str_eq(test_shell(0, "perfsim filter '%s' 'u8v > 333' 2>/dev/null", FIELDS),
			 "0: if u8v is in 78..255 then accept else reject\n");
	ck_assert_str_eq(
		test_shell(0, "perfsim filter '%s' 'u8v > 333' 2>&1 >/dev/null", FIELDS),
		"warning: u8v > 333: the number is cut to the field's 8 bits, so it means 77\n");
}

TEST(a_bad_filter_gets_the_kernels_report_and_a_hint)
{
	ck_assert_str_eq(test_shell(1, "perfsim filter '%s' 'u32v = 3'", FIELDS),
			 "u32v = 3\n      ^\nparse_error: Invalid operator\nerrno: EINVAL\n"
			 "hint: write == to compare; a single = is not an operator\n");
	assert_contains(test_shell(1, "perfsim filter '%s' 'u8v ==  '", FIELDS),
			"u8v ==\n      ^\nparse_error: Meaningless filter expression\n");
	assert_contains(test_shell(1, "perfsim filter '%s' '-1 == s8v'", FIELDS),
			"-1 == s8v\nError: (0)\nerrno: EPERM\n");
	assert_contains(test_shell(1, "perfsim filter '%s' \"$(printf %%4096s)\"", FIELDS),
			"longer than 4095 bytes");
}

TEST(options_give_the_cpus_and_symbols)
{
	assert_contains(test_shell(1, "perfsim filter '%s' 'cpu & CPUS{6-N}'", FIELDS), "0 to 3");
	assert_contains(test_shell(0, "perfsim filter --cpus 8 '%s' 'cpu & CPUS{6-N}'", FIELDS),
			"{6-7}");
	assert_contains(test_shell(1, "perfsim filter '%s' 'fn.function == f'", FIELDS),
			"--symbol");
	assert_contains(
		test_shell(0, "perfsim filter -s f=0x100,16 '%s' 'fn.function == f'", FIELDS),
		"0x100..0x10f");
	assert_contains(test_shell(2, "perfsim filter -s f=1 '%s' 'u8v > 1'", FIELDS),
			"NAME=START,SIZE");
	assert_contains(test_shell(2, "perfsim filter '%s' u8v == 1", FIELDS), "in quotes");
	assert_contains(test_shell(1, "perfsim filter '%s.not' 'u8v > 1'", FIELDS), "No such file");
	assert_contains(test_shell(1, "perfsim filter / 'u8v > 1'"), "Is a directory");
}

TEST(a_format_file_reads_the_same_however_it_was_saved)
{
	static const char *const edits[] = {
		"s/$/\\r/",
		"s/\\t/    /g",
		"1s/^/\\xef\\xbb\\xbf/",
		"s/^/\\n/",
		"/^$/d",
		"s/\\t/ /g; s/$/ \\r\\n\\r/; 1s/^/\\xef\\xbb\\xbf\\r\\n/",
	};
	const char *const command =
		"perfsim filter - 'u64v > 1 && s8v < 0 && rel ~ \"a*\" && tag == \"b\"'";
	char *clean = strdup(test_shell(0, "%s < '%s'", command, FIELDS));

	for (size_t i = 0; i < ARRAY_SIZE(edits); i++)
		ck_assert_str_eq(test_shell(0, "sed '%s' '%s' | %s", edits[i], FIELDS, command),
				 clean);
	free(clean);
}

TEST(a_format_file_cut_at_any_byte_before_its_print_fmt_is_refused)
{
	const long end = strtol(test_shell(0, "grep -b '^print fmt' '%s'", OTHER), NULL, 10);

	ck_assert_int_gt(end, 400);
	for (long length = 0; length <= end; length++)
		assert_contains(test_shell(1, "head -c %ld '%s' | perfsim filter - 'u32v > 1'",
					   length, OTHER),
				"cut short");
}

#define SIFT "perfsim filter --data '" WIDE "' "

TEST(a_recording_shows_what_a_filter_would_keep)
{
	ck_assert_str_eq(
		test_shell(0, SIFT "-t sched:sched_process_exec 'cpu == 2 && comm ~ \"work*\"'"),
		"        workload   157 [002]    26.164721: sched:sched_process_exec: "
		"filename=./workload pid=157 old_pid=157\nkept 1 of 2 samples\n");
	ck_assert_str_eq(
		test_shell(0, SIFT "-t sched_switch 'next_comm == \"helper\"' 2>&1 >/dev/null"),
		"kept 23 of 124 samples\n");
	assert_contains(
		test_shell(
			0,
			"cat '%s' | perfsim filter -d - -t sched_switch 'prev_comm == \"systemd-journald\"'",
			RECORDINGS "task.pipe"),
		"at most 15 bytes\nkept 0 of 34 samples\n");
}

TEST(a_recording_that_cannot_answer_says_why)
{
	assert_contains(test_shell(1, SIFT "'cpu == 1'"), "  syscalls:sys_enter_openat\n");
	assert_contains(test_shell(1, SIFT "-t none 'cpu == 1'"), "one of the 3 tracepoints");
	assert_contains(test_shell(1, SIFT "-t sched_switch 'pid == 1'"), "Field not found");
	assert_contains(
		test_shell(1, SIFT "-t sys_enter_openat 'filename.ustring == \"/dev/null\"'"),
		"only its address");
	assert_contains(test_shell(1, SIFT "-t sys_enter_openat 'filename == \"/dev/null\"'"),
			"write filename.ustring");
	assert_contains(test_shell(1, "perfsim filter -d '%s' 'cpu == 1'", FIELDS),
			"not a perf.data file");
	assert_contains(test_shell(2, "perfsim filter -t a '%s' 'cpu == 1'", FIELDS),
			"goes with --data");
}
