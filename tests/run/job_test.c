/*
 * perfsim run as a job: statuses, signals, stopping, and being killed.
 */
#include "tests/run/stage.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define KILLS 20

struct job {
	pid_t supervisor, program;
	FILE *output;
};

/* Run a shell command in a process group of its own. It must print its pid when it is ready. */
static struct job start(const char *command)
{
	struct job job;
	int ends[2];

	ck_assert(pipe2(ends, O_CLOEXEC) == 0);
	job.supervisor = fork();
	if (!job.supervisor) {
		setpgid(0, 0);
		dup2(ends[1], STDOUT_FILENO);
		for (int number = 1; number < NSIG; number++)
			signal(number, SIG_DFL);
		execl("./perfsim", "perfsim", "run", "sh", "-c", command, NULL);
		_exit(EXIT_FAILURE);
	}
	close(ends[1]);
	job.output = fdopen(ends[0], "r");
	ck_assert(fscanf(job.output, "%d", &job.program) == 1);
	return job;
}

/* The output ends only when every process has: one that is left stopped makes the test time out. */
static int finish(struct job job)
{
	int status;

	while (fgetc(job.output) != EOF)
		continue;
	fclose(job.output);
	ck_assert_int_eq(waitpid(job.supervisor, &status, 0), job.supervisor);
	return status;
}

TEST(the_status_is_the_programs)
{
	stage_enter();
	test_shell(7, RUN "sh -c 'exit 7'");
	ck_assert_int_eq(finish(start("echo $$; kill -USR1 $$")), SIGUSR1);
	assert_contains(test_shell(127, RUN "./missing"), "cannot run './missing'");
	test_shell(126, RUN "/etc/passwd");
}

TEST(bad_options_are_explained)
{
	assert_contains(test_shell(2, "perfsim run"), "name a program");
	assert_contains(test_shell(2, "perfsim run --counts many true"),
			"exact, steps, cpu-time or fixed");
	assert_contains(test_shell(2, "perfsim run --machine big true"), "no-pmu");
	assert_contains(test_shell(2, "perfsim run --paranoid -2 true"), "from -1 up");
	assert_contains(test_shell(2, "perfsim run --linux 4.4 true"), "5.10, 6.1 and 6.12");
}

TEST(the_release_is_that_of_the_linux_that_was_asked_for)
{
	stage_enter();
	ck_assert_str_eq(
		test_shell(
			0,
			"./perfsim run --linux 5.10 sh -c 'uname -r; cat /proc/sys/kernel/osrelease'"),
		"5.10.223\n5.10.223\n");
	test_shell(0, "[ $(" RUN "uname -r) = $(uname -r) ]");
}

TEST(without_ptrace_it_says_so_and_runs_nothing)
{
	stage_enter();
	assert_contains(test_shell(125, "./confine no-ptrace ./perfsim run touch ran"),
			"ptrace is not allowed here");
	ck_assert(access("ran", F_OK) != 0);
}

TEST(it_waits_for_children_that_outlive_the_program)
{
	stage_enter();
	test_shell(3, RUN "sh -c '(sleep 0.1; touch late) >/dev/null 2>&1 & exit 3'");
	ck_assert(access("late", F_OK) == 0);
}

TEST(a_signal_to_the_supervisor_goes_to_the_program)
{
	stage_enter();

	const struct job job = start("trap 'exit 9' TERM; echo $$; while :; do :; done");

	kill(job.supervisor, SIGTERM);
	ck_assert_int_eq(finish(job), W_EXITCODE(9, 0));
}

TEST(the_job_stops_and_continues)
{
	int status;

	stage_enter();

	const struct job job = start("trap 'exit 5' CONT; echo $$; while :; do :; done");

	kill(-job.supervisor, SIGTSTP);
	ck_assert_int_eq(waitpid(job.supervisor, &status, WUNTRACED), job.supervisor);
	ck_assert_int_eq(status, W_STOPCODE(SIGTSTP));
	kill(-job.supervisor, SIGCONT);
	ck_assert_int_eq(finish(job), W_EXITCODE(5, 0));
}

TEST(a_stopped_child_stays_stopped_until_it_is_continued)
{
	stage_enter();
	ck_assert_str_eq(
		test_shell(0,
			   RUN "sh -c 'sh -c \"kill -STOP \\$\\$; echo second\" & sleep 0.2; "
			       "echo first; while kill -CONT $! 2>/dev/null; do sleep 0.01; done'"),
		"first\nsecond\n");
}

TEST_LOOP(killing_either_at_any_moment_leaves_nothing, 2)
{
	uint64_t seed = _i + 1;

	stage_enter();
	test_shell(0, "mkdir empty");
	test_setenv("TMPDIR", "empty");
	test_shell(0, "ls -AR >before; ls -AR >before");
	for (int round = 0; round < KILLS; round++) {
		const struct job job = start("exec ./monitor churn");

		usleep(test_random(&seed) % 40000);
		kill(_i ? job.program : job.supervisor, SIGKILL);
		ck_assert_int_eq(finish(job), SIGKILL);
	}
	test_shell(0, "ls -AR | cmp - before");
}
