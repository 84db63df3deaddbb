/*
 * perfsim-trials: run the trials on the library that it was built with, for perfsim-try to read.
 *
 * It prints a line for each: "passed" or "failed", the method, the runs, the name and any token.
 * After the first that failed come what the trial is and its report, and no more lines. With a
 * token as its argument it replays that run.
 */
#include "src/cli/trials/trials.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct outcome {
	bool has_ended;
	int result;
	struct perfsim_report report;
};

/* Workers take the trials in order, so all those before a failed one are finished. */
struct shared {
	size_t next;
	bool has_failed;
	struct outcome outcomes[];
};

static int tell(const struct trial *trial, const struct outcome *outcome)
{
	static const char *const methods[] = { "schedules", "schedules", "instructions", "points" };
	const struct perfsim_report *report = &outcome->report;
	const bool failed = outcome->result || !outcome->has_ended;

	printf("%s %s %" PRIu64 " %s %s\n", failed ? "failed" : "passed", methods[report->method],
	       report->runs, trial->name, report->token);
	if (failed)
		printf("%s\n%s", trial->about,
		       outcome->has_ended ? report->text : "crash: its process was killed\n");
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

static void work(struct shared *shared)
{
	while (!READ_ONCE(shared->has_failed)) {
		const size_t index = __atomic_fetch_add(&shared->next, 1, __ATOMIC_RELAXED);

		if (!trial_at(index))
			break;

		struct outcome *outcome = &shared->outcomes[index];

		outcome->result = trial_run(trial_at(index), NULL, &outcome->report);
		outcome->has_ended = true;
		if (outcome->result)
			WRITE_ONCE(shared->has_failed, true);
	}
}

static int run_all(void)
{
	size_t count = 0;
	cpu_set_t allowed;
	int status = EXIT_SUCCESS;

	while (trial_at(count))
		count++;

	struct shared *shared = mmap(NULL, sizeof(*shared) + count * sizeof(shared->outcomes[0]),
				     PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (shared == MAP_FAILED || sched_getaffinity(0, sizeof(allowed), &allowed)) {
		perror("perfsim-trials");
		return EXIT_FAILURE;
	}
	for (size_t i = 0; i < min_u64(CPU_COUNT(&allowed), count); i++) {
		if (!fork()) {
			work(shared);
			_exit(EXIT_SUCCESS);
		}
	}
	while (wait(NULL) > 0)
		continue;
	for (size_t i = 0; i < count && !status; i++)
		status = tell(trial_at(i), &shared->outcomes[i]);
	return status;
}

int main(int argc, char **argv)
{
	struct outcome outcome = { .has_ended = true };

	if (argc == 1)
		return run_all();

	const struct trial *trial = trial_replay(argv[1], &outcome.report, &outcome.result);

	return trial ? tell(trial, &outcome) : EXIT_SUCCESS;
}
