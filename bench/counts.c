/*
 * Counting a whole program's instructions under perfsim run, against cachegrind. The time is the
 * CPU time of every process, the supervisor included.
 */
#include "bench/bench.h"

#include <unistd.h>

#ifdef __x86_64__

#define OURS "'" COMMAND_PATH "' run '" COUNT_PATH "' "
#define CACHEGRIND "valgrind --tool=cachegrind --cache-sim=no --cachegrind-out-file=/dev/null "
#define PYTHON "/usr/bin/python3"

/* A command, and the 10 MB of text that it has as its input. */
struct job {
	const char *command;
	FILE *text;
};

static void *make_text(const void *command)
{
	struct job *job = cli_allocated(malloc(sizeof(*job)));
	uint64_t random = 1;

	*job = (struct job){ command, tmpfile() };
	bench_require(job->text, "cannot make a temporary file");
	for (int line = 0; line < 1000000; line++)
		fprintf(job->text, "%09u\n", (unsigned int)(bench_random(&random) % 1000000000));
	bench_require(!fflush(job->text), "cannot write a temporary file");
	return job;
}

static void run_job(void *state, uint64_t count)
{
	const struct job *job = state;
	char line[4096];

	snprintf(line, sizeof(line),
		 "LC_ALL=C PYTHONHASHSEED=0 exec %s </dev/fd/%d >/dev/null 2>&1", job->command,
		 fileno(job->text));
	while (count--)
		bench_require(system(line) == 0, "this failed: %s", job->command);
}

static void drop_text(void *state, uint64_t count __attribute__((unused)))
{
	struct job *job = state;

	fclose(job->text);
	free(job);
}

static const char *lacks_programs(void)
{
	return access("/usr/bin/valgrind", X_OK) || access(PYTHON, X_OK)
		       ? "it needs valgrind and python3, which bench/run.sh installs"
		       : NULL;
}

#define JOB(command)                                                                    \
	.argument = (command), .start = make_text, .run = run_job, .finish = drop_text, \
	.is_long = true

#define COUNTS_CASE(tag, label, most, command)                                                \
	BENCH_CASE(tag, "counts-" label, .target = 1 / (most), .ours = { JOB(OURS command) }, \
		   .peer = { .name = "cachegrind",                                            \
			     JOB(CACHEGRIND command),                                         \
			     .obstacle = lacks_programs })

COUNTS_CASE(gzip, "gzip", 0.4, "gzip -9");
COUNTS_CASE(sort, "sort", 0.4, "sort --parallel=1 -S 200M");
COUNTS_CASE(python, "python", 0.4, PYTHON " -c 'for i in range(5000000): n = i * i % 7'");
COUNTS_CASE(cc1, "cc1", 0.4,
	    "\"$(gcc -print-prog-name=cc1)\" -quiet -O2 -D_GNU_SOURCE -imultiarch x86_64-linux-gnu "
	    "-o /dev/null '" COMPILED_PATH "'");
COUNTS_CASE(start_true, "start-true", 0.15, "/bin/true");
COUNTS_CASE(start_python, "start-python", 0.15, PYTHON " -c pass");

#endif
