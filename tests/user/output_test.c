/*
 * Files appear whole or not at all, however the writer ends and whatever the host allows.
 */
#include "src/user/output.h"
#include "src/user/write_file.h"
#include "tests/support/sandbox.h"
#include "tests/support/shell.h"
#include "tests/support/test.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum host {
	USUAL,
	WITHOUT_UNNAMED_FILES,
	WITHOUT_LINKS,
	HOSTS
};

static void start(enum host host)
{
	if (host == WITHOUT_UNNAMED_FILES)
		test_refuse_call(SYS_openat, 2, O_TMPFILE, EOPNOTSUPP);
	if (host == WITHOUT_LINKS)
		test_refuse_call(SYS_linkat, 0, 0, ENOENT);
	test_enter_scratch_folder();
	test_shell(0, "echo earlier >old; chmod 662 old");
}

static void assert_as_it_was(void)
{
	ck_assert_str_eq(test_shell(0, "ls -A; cat old"), "old\nearlier\n");
}

TEST_LOOP(a_file_appears_only_when_it_is_committed, HOSTS)
{
	struct output old, new;

	start(_i);
	assert_ok(output_open(&old, "old", 0600));
	assert_ok(output_open(&new, "new", 0600));
	output_zeros(&old, 100000);
	output_bytes(&new, "new\n", 4);
	output_patch(&new, 0, "N", 1);
	assert_as_it_was();
	assert_ok(output_commit(&old));
	assert_ok(output_commit(&new));
	ck_assert_str_eq(test_shell(0, "stat -c '%%n %%s %%a' $(ls -A); cat new"),
			 "new 4 600\nold 100000 600\nNew\n");
}

TEST_LOOP(a_fatal_signal_leaves_nothing, 3 * HOSTS)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGKILL };
	const int number = signals[_i / HOSTS];
	struct output old, new;
	int status;

	start(_i % HOSTS);

	const pid_t child = fork();

	if (!child) {
		signal(number, SIG_DFL);
		if (output_open(&old, "old", 0600) || output_open(&new, "new", 0600))
			_exit(EXIT_FAILURE);
		output_zeros(&old, 100000);
		output_zeros(&new, 100000);
		_exit(raise(number));
	}
	ck_assert(waitpid(child, &status, 0) == child && WTERMSIG(status) == number);
	assert_as_it_was();
}

TEST_LOOP(a_target_that_cannot_be_replaced_leaves_nothing, HOSTS)
{
	struct output out;

	start(_i);
	assert_ok(output_open(&out, "late", 0600));
	test_shell(0, "mkdir late");
	ck_assert_int_eq(output_commit(&out), -EISDIR);
	test_shell(0, "rmdir late");
	assert_as_it_was();
}

TEST_LOOP(a_report_that_does_not_fit_changes_nothing, 4 * HOSTS)
{
	const bool append = _i / HOSTS & 1;
	const char *path = _i / HOSTS & 2 ? "old" : "new";
	static const char report[20000];
	struct rlimit before;

	start(_i % HOSTS);
	test_sigaction(SIGXFSZ, &(struct sigaction){ .sa_handler = SIG_IGN });
	getrlimit(RLIMIT_FSIZE, &before);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 10000, before.rlim_max });

	const int error = perfsim_private_write_file(path, report, sizeof(report), append);

	setrlimit(RLIMIT_FSIZE, &before);
	ck_assert_int_eq(error, -EFBIG);
	assert_as_it_was();
}

TEST_LOOP(a_report_keeps_the_earlier_files_mode, HOSTS)
{
	start(_i);
	assert_ok(perfsim_private_write_file("old", "one\n", 4, false));
	assert_ok(perfsim_private_write_file("old", "two\n", 4, true));
	ck_assert_str_eq(test_shell(0, "ls -A; stat -c %%a old; cat old"), "old\n662\none\ntwo\n");
}
