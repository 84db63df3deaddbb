/*
 * Running programs, such as stock perf, from a test.
 */
#include "tests/support/shell.h"

#include "tests/support/test.h"

#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char scratch_folder[32], previous_folder[PATH_MAX];

static int remove_entry(const char *path, const struct stat *status UNUSED, int kind UNUSED,
			struct FTW *place UNUSED)
{
	return remove(path);
}

static void leave_scratch_folder(void)
{
	ck_assert_int_eq(chdir(previous_folder), 0);
	nftw(scratch_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void test_enter_scratch_folder(void)
{
	strcpy(scratch_folder, "/tmp/perfsim-test-XXXXXX");
	ck_assert(getcwd(previous_folder, sizeof(previous_folder)));
	ck_assert(mkdtemp(scratch_folder) && chdir(scratch_folder) == 0);
	test_at_end(leave_scratch_folder);
}

void test_need_perf(void)
{
	if (system("perf --version >/dev/null 2>&1") != 0)
		test_skip("perf is not installed");
}

const char *test_shell(int status, const char *format, ...)
{
	static char output[1 << 20];
	char command[4096], script[8192];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(command, sizeof(command), format, arguments);
	va_end(arguments);
	snprintf(script, sizeof(script), "exec 2>&1; PATH='%s':$PATH; %s", COMMAND_DIR, command);

	FILE *stream = popen(script, "r");

	assert_that(stream);
	output[fread(output, 1, sizeof(output) - 1, stream)] = '\0';

	const int result = pclose(stream);

	ck_assert_msg(WIFEXITED(result) && WEXITSTATUS(result) == status,
		      "%s: wait status %#x, after: %.2000s", command, result, output);
	return output;
}

void test_assert_contains(const char *text, const char *part, const char *file, int line)
{
	ck_assert_msg(strstr(text, part), "%s:%d: no '%s' in: %.2000s", file, line, part, text);
}
