/*
 * Running a trial as a sweep or a search. The kernel may have been patched, so a crash or an
 * endless loop is a finding like any other, with a token.
 */
#include "src/cli/trials/stage.h"

#include <errno.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#define HANG_SECONDS 3 /* of CPU time, in one run */
#define RANDOM_RUNS 2000

/* A sanitizer adds many instructions for each of ours, and makes a fork slow: so sweep points. */
#ifdef __SANITIZE_ADDRESS__
#define SANITIZED true
#elif defined(__has_feature)
#define SANITIZED __has_feature(address_sanitizer)
#else
#define SANITIZED false
#endif

static const int fatal_signals[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGVTALRM };

static void set_watchdog(time_t seconds)
{
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_sec = seconds }, NULL);
}

/* perfsim_fail() returns only if this thread is no part of a run. */
static void on_fatal_signal(int number)
{
	if (number == SIGVTALRM)
		perfsim_fail("the kernel is in an endless loop");
	else
		perfsim_fail("the kernel crashed with SIG%s", sigabbrev_np(number));
	signal(number, SIG_DFL);
	raise(number);
}

static void set_up(void *stage)
{
	set_watchdog(HANG_SECONDS);
	stage_set_up(stage);
}

/* A sweep takes each interrupt in a child process, which inherits no timer. */
static void interrupt_in_child(void *stage)
{
	set_watchdog(HANG_SECONDS);
	stage_interrupt(stage);
}

static void first_body(void *stage)
{
	stage_play(stage, ((struct stage *)stage)->trial->bodies[0]);
}

static void second_body(void *stage)
{
	stage_play(stage, ((struct stage *)stage)->trial->bodies[1]);
}

static int sweep(struct stage *stage, const char *token, struct perfsim_report *report)
{
	return perfsim_sweep(
		PERFSIM_OPTIONS(sweep_options, .name = stage->trial->name,
				.machine = PERFSIM_OPTIONS(machine_options, .cpus = TRIAL_CPUS),
				.setup = set_up, .body = first_body, .handler = interrupt_in_child,
				.context = stage->trial->interrupts[0], .check = stage_check,
				.data = stage, .fork = !SANITIZED, .points = SANITIZED,
				.replay = token),
		report);
}

/* Every schedule with two preemptions, and then random ones with up to four. */
static int search(struct stage *stage, const char *token, struct perfsim_report *report)
{
	const struct trial *trial = stage->trial;
	struct perfsim_scenario scenario = {
		.size = sizeof(scenario),
		.name = trial->name,
		.machine = PERFSIM_OPTIONS(machine_options, .cpus = TRIAL_CPUS),
		.setup = set_up,
		.bodies = { first_body, trial->bodies[1][0].verb != END ? second_body : NULL },
		.check = stage_check,
		.data = stage,
	};

	for (size_t i = 0; i < ARRAY_SIZE(trial->interrupts); i++)
		if (trial->interrupts[i] != PERFSIM_TASK)
			scenario.interrupts[i] =
				(struct perfsim_scenario_interrupt){ stage_interrupt,
								     trial->interrupts[i], 0 };

	const int result = perfsim_explore(&scenario,
					   PERFSIM_OPTIONS(search, .method = PERFSIM_EXHAUSTIVE,
							   .preemptions = 2, .replay = token),
					   report);
	const uint64_t runs = report->runs;

	if (result || *token)
		return result;

	const int later = perfsim_explore(
		&scenario,
		PERFSIM_OPTIONS(search, .preemptions = 4, .runs = RANDOM_RUNS, .replay = ""),
		report);

	report->runs += runs;
	return later;
}

int trial_run(const struct trial *trial, const char *token, struct perfsim_report *report)
{
	/* The run is left by a jump, so the signal must not stay blocked. */
	const struct sigaction action = { .sa_handler = on_fatal_signal, .sa_flags = SA_NODEFER };
	struct sigaction previous[ARRAY_SIZE(fatal_signals)];
	struct stage stage = { .trial = trial };

	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		sigaction(fatal_signals[i], &action, &previous[i]);

	const int result = (trial->is_sweep ? sweep : search)(&stage, token ?: "", report);

	set_watchdog(0);
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		sigaction(fatal_signals[i], &previous[i], NULL);
	return result;
}

const struct trial *trial_replay(const char *token, struct perfsim_report *report, int *result)
{
	const struct trial *trial;

	for (size_t i = 0; (trial = trial_at(i)); i++) {
		*result = trial_run(trial, token, report);
		if (*result != -ENOENT)
			break;
	}
	return trial;
}
