/*
 * --sweep-errors: each run has a supervisor of its own, which says what the program left open.
 */
#include "src/run/sweep.h"
#include "src/run/job.h"
#include "src/run/tasks/tasks.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* A run has hung if it takes this many times as long as the first, and these seconds more. */
#define PATIENCE_FACTOR 10
#define PATIENCE_SECONDS 5

struct sweep {
	char **argv;
	unsigned int patience; /* in seconds; 0 until the run with no failure has been timed */
};

static struct sys_census *shared; /* with the supervisor of each run; NULL outside a sweep */

/* Before the host closes everything for it. */
static void enter_exit_group(struct tracee *tracee)
{
	if (shared && job_is_first(tracee->process->pid))
		run_check(perfsim_private_census(run_machine, shared));
}

const struct hook sweep_hooks[] = {
	{ SYS_exit_group, enter_exit_group, NULL },
	{ 0 },
};

/* Killing a supervisor kills its program. */
static bool kill_if_late(pid_t pid, unsigned int seconds)
{
	struct pollfd end = { (int)syscall(SYS_pidfd_open, pid, 0), POLLIN, 0 };

	if (end.fd < 0)
		run_fail(EXIT_CANNOT_SUPERVISE, "cannot watch a run: %s", strerror(errno));

	const bool is_late = !ppoll(&end, 1, &(struct timespec){ .tv_sec = seconds }, NULL);

	close(end.fd);
	return is_late && !kill(pid, SIGKILL);
}

static int run_once(const char *injection, struct sys_census *census, void *data)
{
	struct sweep *sweep = data;
	int status;

	*shared = (struct sys_census){ 0 };

	const uint64_t start = host_time(CLOCK_MONOTONIC);
	const pid_t pid = fork();

	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		run_check(perfsim_inject_errors(run_machine, injection));
		_exit(supervise(sweep->argv));
	}

	const bool has_hung = pid > 0 && sweep->patience && kill_if_late(pid, sweep->patience);

	if (pid < 0 || waitpid(pid, &status, 0) < 0)
		run_fail(EXIT_CANNOT_SUPERVISE, "cannot start a run: %s", strerror(errno));
	if (WIFEXITED(status) && WEXITSTATUS(status) >= EXIT_CANNOT_SUPERVISE &&
	    WEXITSTATUS(status) <= EXIT_NOT_FOUND && !*shared->failure)
		_exit(WEXITSTATUS(status));
	*census = *shared;
	census->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	census->hung_for = has_hung ? sweep->patience : 0;
	if (!sweep->patience)
		sweep->patience = PATIENCE_SECONDS + PATIENCE_FACTOR *
							     (host_time(CLOCK_MONOTONIC) - start) /
							     1000000000;
	return 0;
}

int supervise_sweep(const char *errors, char **argv)
{
	struct sweep sweep = { .argv = argv };
	struct perfsim_report report;

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	run_allocated(shared == MAP_FAILED ? NULL : shared);

	const int result = perfsim_private_sweep_errors(errors, run_once, &sweep, &report);

	fprintf(stderr, "perfsim run: %s", report.text);
	return result < 0 ? EXIT_CANNOT_SUPERVISE : result;
}
