/*
 * The check that every test puts its process back as it found it.
 */
#include "tests/support/process.h"
#include "tests/support/shell.h"
#include "tests/support/test.h"

#include <fcntl.h>
#include <locale.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static void on_signal(int number UNUSED)
{
}

/* Make the @nth change. Returns a part of the words for it. */
static const char *change(int nth)
{
	static char stack[1 << 16];
	sigset_t one;

	switch (nth) {
	case 0:
		setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){ 0, 0 });
		return " is 0 of 0";
	case 1:
		return chdir("/proc") ? "" : "now the working folder is /proc";
	case 2:
		umask(0123);
		return "now the umask is 123";
	case 3:
		setenv("LEFT", "behind", true);
		return "now the environment has LEFT=behind";
	case 4:
		unsetenv("KEPT");
		return "no longer the environment has KEPT=yes";
	case 5:
		sigemptyset(&one);
		sigaddset(&one, SIGUSR1);
		sigprocmask(SIG_BLOCK, &one, NULL);
		return "now signal 10 is blocked";
	case 6:
		signal(SIGUSR1, SIG_IGN);
		return "now signal 10 is ignored";
	case 7:
		signal(SIGUSR1, on_signal);
		return "now signal 10 is handled";
	case 8:
		prctl(PR_SET_NAME, "another");
		return "now the process is called another";
	case 9:
		sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
		return "now the signal stack";
	case 10:
		setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = 100 }, NULL);
		return "is armed";
	case 11:
		dup2(open("/dev/zero", O_RDONLY), STDIN_FILENO);
		return "now descriptor 0";
	default:
		setlocale(LC_ALL, "C.UTF-8");
		return "now the locale is C.UTF-8";
	}
}

TEST_LOOP(each_kind_of_change_is_named, 13)
{
	int status;

	test_setenv("KEPT", "yes");

	const pid_t child = fork();

	if (!child) {
		const char *before = process_describe();
		const bool was_same = !process_change(before);
		const char *expected = change(_i);

		_exit(!was_same || !strstr(process_change(before) ?: "", expected));
	}
	ck_assert(waitpid(child, &status, 0) == child && status == 0);
}

/* It runs this program again, in which it is the test that leaves something behind. */
TEST(a_test_that_leaves_a_change_fails)
{
	if (getenv("LEAVE_THE_UMASK")) {
		umask(0123);
		return;
	}
#ifdef EMULATED
	test_skip("an emulated program cannot start itself");
#endif
	assert_contains(test_shell(1, "LEAVE_THE_UMASK=1 /proc/%d/exe", getpid()),
			"did not put its process back as it was: now the umask is 123");
}

TEST(the_helpers_put_back_what_they_change)
{
	test_enter_scratch_folder();
	test_setenv("NEW", "first");
	test_setenv("NEW", "second");
	test_setenv("PATH", NULL);
	test_sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal });
	test_sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = SIG_IGN });
	ck_assert(!strcmp(getenv("NEW") ?: "", "second") && !getenv("PATH"));
	ck_assert_int_eq(raise(SIGUSR1), 0);
}
