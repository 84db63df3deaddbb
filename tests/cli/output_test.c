/*
 * What the command leaves in files, and how names stand in its columns.
 */
#include "tests/support/shell.h"
#include "tests/support/test.h"

#include <stdio.h>

#define STAT "perfsim stat -x, -e cs "

TEST(counts_are_written_whole_or_not_at_all)
{
	test_enter_scratch_folder();
	/* Three -d on each CPU make far more than the limit's block. */
	assert_contains(test_shell(1, "echo earlier >old; ulimit -f 1; "
				      "for o in old new 'old --append' 'new --append'; do "
				      "perfsim stat -ddd -A -a -o $o demo && break; done"),
			"File too large");
	ck_assert_str_eq(test_shell(0, "ls -A; cat old"), "old\nearlier\n");
}

TEST(counts_still_go_to_pipes_and_descriptors)
{
	test_enter_scratch_folder();
	ck_assert_str_eq(test_shell(0, STAT "-o /dev/stdout demo | cut -d, -f3"), "cs\n");
	ck_assert_str_eq(test_shell(0, "mkfifo pipe; " STAT "-o pipe demo & cut -d, -f3 pipe"),
			 "cs\n");
	ck_assert_str_eq(test_shell(0, "{ " STAT "-o /dev/stdout demo; echo ,,next; } >>log; "
				       "cut -d, -f3 log"),
			 "cs\nnext\n");
}

TEST(counts_still_go_through_a_link_to_nothing)
{
	test_enter_scratch_folder();
	ck_assert_str_eq(test_shell(0, "ln -s rows link; " STAT "-o link demo; cut -d, -f3 rows"),
			 "cs\n");
}

TEST(commands_that_append_at_once_lose_no_row)
{
	test_enter_scratch_folder();
	ck_assert_str_eq(test_shell(0,
				    "for i in 1 2 3 4 5 6 7 8; do " STAT "-o rows --append demo & "
				    "done; wait; ls -A; grep -c ,cs, rows"),
			 "rows\n8\n");
}

static const struct {
	const char *separator, *name, *column;
} names[] = {
	{ ",", "a:b-c=d", "a:b-c=d" }, { ",", "a,b", "\"a,b\"" },
	{ ";", "a,b", "a,b" },	       { "::", "a::b", "\"a::b\"" },
	{ "\t", "a\tb", "\"a\tb\"" },  { ",", "a\"b", "\"a\"\"b\"" },
	{ ",", "a\nb", "\"a\nb\"" },   { ",", "=1+1", "'=1+1" },
	{ ",", "+1", "'+1" },	       { ",", "-1", "'-1" },
	{ ",", " @A1", "' @A1" },      { ";", "a,=1", "a,'=1" },
	{ "|", "a|=1", "\"a|'=1\"" },  { ",", "\"=1", "\"'\"\"=1\"" },
};

TEST_LOOP(a_name_is_one_column_and_no_formula, ARRAY_SIZE(names))
{
	const char *const separator = names[_i].separator;
	char wanted[64];

	test_setenv("SEPARATOR", separator);
	test_setenv("NAME", names[_i].name);
	snprintf(wanted, sizeof(wanted), "%s%s%s%s", separator, separator, names[_i].column,
		 separator);
	assert_contains(
		test_shell(0, "perfsim stat -x \"$SEPARATOR\" -e \"cs/name='$NAME'/\" demo"),
		wanted);
}
