/*
 * perfsim lab: its files and options, and its verdict on answers that misbehave in any lab.
 */
#include "tests/support/shell.h"
#include "tests/support/test.h"

#include <stdio.h>

#define ANSWERS SOURCE_DIR "/tests/labs/answers"

static void begin(void)
{
#ifdef EMULATED
	test_skip("the host's gcc does not build for this processor");
#endif
	test_enter_scratch_folder();
}

/* An answer to lab 1 in which @code is line 9. It goes on to break rule 3. */
static void write_answer(const char *code)
{
	FILE *file = fopen("lab1.c", "w");

	assert_that(file);
	fprintf(file,
		"#include \"lab.h\"\n#include <assert.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
		"#include <string.h>\n#include <sys/syscall.h>\n"
		"int word, words[2]; void buffer_put(void *buffer) {}\n"
		"void *buffer_get(void) {\n%s\nreturn NULL; }\n",
		code);
	ck_assert_int_eq(fclose(file), 0);
}

/* The verdict as Python reads it, which it does only if it is strict JSON and nothing else. */
static const char *json_fields(int status, const char *fields)
{
	test_shell(status, "perfsim lab 1 check . --json >verdict 2>&1");
	return test_shell(0,
			  "python3 -SIc 'import json, sys; v = json.load(open(\"verdict\", "
			  "encoding=\"utf-8\")); print(*(v[key] for key in sys.argv[1:]))' %s",
			  fields);
}

TEST(labs_are_listed_and_each_has_a_task)
{
	assert_contains(test_shell(0, "perfsim lab"),
			"3  Closing an event under RCU (after lesson 3)\n");
	assert_contains(test_shell(0, "perfsim lab 2"), "`data_head` never goes back");
}

TEST(a_wrong_command_line_is_refused)
{
	assert_contains(test_shell(2, "perfsim lab 7 start x"), "from 1 to 6, not '7'");
	assert_contains(test_shell(2, "perfsim lab 1 begin x"), "'start' or 'check', not 'begin'");
	assert_contains(test_shell(2, "perfsim lab 1 check"), "name one folder");
	assert_contains(test_shell(2, "perfsim lab 1 start x --json"), "go with");
}

TEST(start_keeps_what_is_there)
{
	begin();
	assert_contains(test_shell(0, "perfsim lab 1 start 'a/my lab'"), "Wrote a/my lab/lab1.c.");
	test_shell(0,
		   "cd 'a/my lab' && cmp lab1.c '%s/labs/lab1.c' && echo mine >lab1.c && rm lab.h",
		   SOURCE_DIR);
	assert_contains(test_shell(0, "perfsim lab 1 start 'a/my lab'"), "Kept a/my lab/lab1.c,");
	ck_assert_str_eq(test_shell(0, "cd 'a/my lab' && cat lab1.c && LC_ALL=C ls"),
			 "mine\nlab.h\nlab1.c\nlab1.h\nlab1.md\n");
	assert_contains(test_shell(1, "perfsim lab 1 start 'a/my lab/lab1.c/x'"), "cannot make");
}

TEST(a_file_as_windows_saves_it_gets_the_same_verdict)
{
	begin();
	test_shell(
		0,
		"mkdir plain tmp ./'-my \"lab\", 2' && cp '%s/lab2-wrong-leaves-first.c' plain/lab2.c "
		"&& cd ./-my* && echo '#error' | tee lab.h >lab2.h && "
		"{ printf '\\357\\273\\277'; sed 's/$/\\r/' ../plain/lab2.c; } >lab2.c",
		ANSWERS);
	test_shell(1, "perfsim lab 2 check plain >first");
	test_shell(
		1,
		"TMPDIR=tmp PERFSIM_REPLAY=x PERFSIM_SEEDS=x perfsim lab 2 check -- -my* >second");
	assert_contains(test_shell(0, "cmp first second && rmdir tmp && cat first"),
			"An NMI interrupts the task on CPU 0, in ring_write() at line 16.\n\n"
			"FAIL (rule 3): Line 16 moves data_head back from 40 to 16.\n"
			"  lab2.c:16: smp_store_release(&ring->data_head, READ_ONCE(reserved));\n");
	test_shell(0, "tr '\\n' '\\r' <plain/lab2.c >lab2.c");
	test_shell(0, "perfsim lab 2 check . | cmp - first");
	test_shell(0, "iconv -t UTF-16 plain/lab2.c >lab2.c");
	assert_contains(test_shell(1, "perfsim lab 2 check ."), "Save it as UTF-8.");
}

TEST(a_failing_run_can_be_a_page)
{
	begin();
	write_answer("printk(\"word is %d\", ++word);");
	assert_contains(test_shell(1, "perfsim lab 1 check . --html run.html"),
			"> Line 9 sets word to 1.\n");
	test_shell(0, "grep -q 'Line 9 says: word is 1' run.html && grep -q '</html>' run.html");
}

TEST(a_page_never_replaces_the_answer)
{
	begin();
	write_answer("");
	test_shell(0, "cp lab1.c before && ln -s lab1.c link");
	assert_contains(test_shell(2, "perfsim lab 1 check . --html lab1.c"), "over your answer");
	assert_contains(test_shell(2, "perfsim lab 1 check . --html link"), "over your answer");
	test_shell(0, "cmp lab1.c before");
}

TEST(closed_streams_and_an_empty_tmpdir_change_no_verdict)
{
	begin();
	write_answer("");
	assert_contains(test_shell(1, "TMPDIR= perfsim lab 1 check . <&- 2>&- >verdict; "
				      "status=$?; cat verdict; exit $status"),
			"FAIL (rule 3)");
}

static const struct {
	const char *code, *verdict;
} mishaps[] = {
	{ "return nonsense;", "compile-error None Your file does not compile." },
	{ "extern int absent; absent++;", "compile-error None Your file uses absent, which" },
	{ "static __thread int mine; mine++;", "compile-error None A kernel has no thread-local" },
	{ "*(int *)NULL = 1;", "crash 9 Line 9 writes through a null pointer." },
	{ "word = atoi(words[0] ? \"\" : NULL);", "crash 9 Line 9 crashes with SIGSEGV." },
	{ "buffer_get();", "overflows the stack" },
	{ "char big[1 << 30]; memset(big, 0, 1);", "crash None Your code crashed" },
	{ "assert(word == 1);", "crash 9 Line 9 asserts word == 1, which is false." },
	{ "memset(words, 0, 12);", "bad-access 9 Line 9 writes outside words: 12 bytes" },
	{ "exit(0);", "exit 9 Line 9 calls exit(0)." },
	{ "long syscall(long, ...); syscall(__NR_exit_group, 0);", "exit None Your code ended" },
	{ "word++; for (;;) ;", "hang 9 Line 9 leads into a loop that does nothing" },
	{ "while (!word) puts(\"waiting\");", "hang 9 Line 9 is in a loop that does not end" },
	{ "local_irq_save();", "returns from buffer_get() with interrupts still masked." },
	{ "memset(words, 0, word - 8);", "Line 9 writes -8 bytes: that size is below zero." },
	{ "return malloc(64);", "rule 9 Line 9 allocates memory" },
};

TEST_LOOP(a_mishap_is_a_clear_verdict, ARRAY_SIZE(mishaps))
{
	begin();
	write_answer(mishaps[_i].code);
	assert_contains(json_fields(1, "kind line message"), mishaps[_i].verdict);
}

TEST(printing_and_libcs_macros_do_not_spoil_a_verdict)
{
	begin();
	test_shell(0,
		   "{ printf '#include <%%s.h>\\n' ctype errno stdio; "
		   "sed 's|^\\tif (busy|errno = isdigit(errno); "
		   "printf(\"}\\\\\"\\\\377\\\\33\\\\\\\\\"); fputs(\"!\\\\n\", stderr); &|' "
		   "'%s/lab1-right-per-context.c'; } >lab1.c",
		   ANSWERS);
	assert_contains(json_fields(0, "verdict rule timeline printed"),
			"pass None [] }\"??\\!\n}\"??\\!\n");
}

TEST(what_keeps_a_check_from_starting_is_told)
{
	begin();
	assert_contains(json_fields(1, "verdict kind message"),
			"fail no-answer Cannot read ./lab1.c: No such file");
	test_shell(0, ": >lab1.c");
	assert_contains(test_shell(1, "perfsim lab 1 check ."), "does not define buffer_get().");
	assert_contains(test_shell(1, "perfsim lab 1 check lab1.c"),
			"lab1.c is a file. Name the folder that holds lab1.c.");
	assert_contains(test_shell(1, "PATH=/nowhere '%s/perfsim' lab 1 check .", COMMAND_DIR),
			"NOT CHECKED: Cannot run gcc.");
}
