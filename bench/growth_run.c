/*
 * How time grows with the threads of a program under perfsim run. It is the CPU time of both.
 */
#include "bench/bench.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __x86_64__

static void run_threads(void *threads, uint64_t count)
{
	char *const arguments[] = { "perfsim", "run", "--", THREADS_PATH, threads, NULL };

	while (count--) {
		pid_t child;
		int status;

		bench_require(!posix_spawn(&child, COMMAND_PATH, NULL, NULL, arguments, environ) &&
				      waitpid(child, &status, 0) == child && status == 0,
			      "perfsim run failed with %s threads", (const char *)threads);
	}
}

#define THREADS(count)                                                                   \
	{                                                                                \
		.name = #count, .argument = #count, .run = run_threads, .items = (count) \
	}

BENCH_CASE(run_threads, "grow-run-threads", .target = 0.5, .ours = THREADS(2000),
	   .peer = THREADS(200));

#endif
