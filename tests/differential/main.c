/*
 * A plain Linux program that runs sequences of perf calls, and prints what it saw. differ.sh runs
 * it on Linux and on perfsim. docs/differential.md describes both.
 */
#include "world.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum {
	SEQUENCES_PER_REST = 64,
	REST_US = 500,
	PATIENCE_SECONDS = 120,
};

const struct family *const families[] = { &software_family, &counters_family, NULL };

struct world *world;

static _Noreturn void usage(void)
{
	fputs("usage: differential [--realtime] COMMAND FAMILY < CHOICES\n"
	      "Each line of CHOICES is SEED, FIRST-LAST or SEED:STEPS:BITS. For each choice,\n"
	      "  hash     prints the choice, its number of calls, and the hash of its transcript\n"
	      "  show     prints its transcript\n"
	      "  smaller  prints smaller choices, once for each seed\n"
	      "`differential cpus FAMILY` prints how many CPUs Linux must have.\n",
	      stderr);
	exit(2);
}

static void map_world(void)
{
	void *memory = mmap(NULL, sizeof(*world), PROT_READ | PROT_WRITE, MAP_SHARED, WORLD_FD, 0);

	if (memory == MAP_FAILED)
		fail("cannot map the world");
	world = memory;
	steps_catch_signals();
}

static void make_file(int fd, const char *name)
{
	const int made = memfd_create(name, 0);

	if (made < 0 || dup2(made, fd) < 0)
		fail("cannot make a file");
}

static void copy_program(void)
{
	const int self = open("/proc/self/exe", O_RDONLY);
	char path[32];

	make_file(PROGRAM_FD, "program");
	while (sendfile(PROGRAM_FD, self, NULL, 1 << 30) > 0)
		;
	/* Some kernels will not execute a file that is open for writing. */
	snprintf(path, sizeof(path), "/proc/self/fd/%d", PROGRAM_FD);
	if (dup2(open(path, O_RDONLY), PROGRAM_FD) < 0)
		fail("cannot copy the program");
}

static uint64_t tracepoint_id(const char *name)
{
	char path[96];
	uint64_t id;

	snprintf(path, sizeof(path), "/sys/kernel/tracing/events/syscalls/%s/id", name);

	FILE *file = fopen(path, "r");

	if (!file || fscanf(file, "%" SCNu64, &id) != 1)
		fail(path);
	fclose(file);
	return id;
}

/* A sequence that is stuck is not inside stdio, so this handler can use it. */
static void give_up(int number __attribute__((unused)))
{
	errno = ETIMEDOUT;
	fflush(stdout);
	fail("a sequence does not end");
}

static void set_up(int family, bool is_shown)
{
	make_file(WORLD_FD, "world");
	if (ftruncate(WORLD_FD, sizeof(*world)))
		fail("cannot size the world");
	copy_program();
	for (int fd = STDERR_FILENO + 1; fd < WORLD_FD; fd++)
		close(fd);
	map_world();
	world->family = family;
	world->transcript.is_shown = is_shown;
	world->tracepoint_ids[ENTER_LSEEK] = tracepoint_id("sys_enter_lseek");
	world->tracepoint_ids[EXIT_LSEEK] = tracepoint_id("sys_exit_lseek");
	world->tracepoint_ids[ENTER_GETPPID] = tracepoint_id("sys_enter_getppid");
	world->progress.is_renamed = true;
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = give_up }, NULL);
	tasks_start();
}

static void start_afresh(void)
{
	static unsigned int sequences;

	/* Linux's own threads free what was closed, and a real-time task would starve them. */
	if (sequences++ % SEQUENCES_PER_REST == 0) {
		usleep(REST_US);
		alarm(PATIENCE_SECONDS);
	}
	if (world->progress.is_renamed)
		prctl(PR_SET_NAME, "first");
	task_migrate(0);
	memset(&world->progress, 0, sizeof(world->progress));
	memset(&world->tasks[1], 0, (MAX_TASKS - 1) * sizeof(world->tasks[1]));
	memset(this_process()->fds, NONE, sizeof(this_process()->fds));
	transcript_begin();
}

static void run(const struct choice *choice)
{
	const struct transcript *transcript = &world->transcript;

	start_afresh();
	sequence_make(&world->sequence, the_family(), choice);
	if (the_family()->begin) {
		alarm(PATIENCE_SECONDS); /* such a sequence is thousands of calls */
		the_family()->begin();
	}
	steps_run();
	choice_print(choice);
	if (transcript->is_shown) {
		printf("%.*s\n\n", (int)transcript->length, transcript->text);
		return;
	}
	printf(" %" PRIu64 " %012" PRIx64, transcript->calls, transcript->hashes[0].value >> 16);
	for (size_t i = 1; i < LENGTH(transcript->hashes) && transcript->hashes[i].listed[0]; i++)
		printf(" %s %06" PRIx64, transcript->hashes[i].listed,
		       transcript->hashes[i].value >> 40);
	putchar('\n');
}

static bool read_choices(struct choice *first, uint64_t *last_seed)
{
	char line[128];

	if (!fgets(line, sizeof(line), stdin))
		return false;
	*first = (struct choice){ 0 };
	if (sscanf(line, "%" SCNu64 "-%" SCNu64, &first->seed, last_seed) == 2)
		return true;
	if (sscanf(line, "%" SCNu64 ":%" SCNx64 ":%" SCNx64, &first->seed, &first->dropped_steps,
		   &first->dropped_bits) < 1)
		usage();
	*last_seed = first->seed;
	return true;
}

static void run_all(int family, bool is_shown)
{
	struct choice choice;
	uint64_t last_seed;

	set_up(family, is_shown);
	while (read_choices(&choice, &last_seed))
		for (; choice.seed <= last_seed; choice.seed++)
			run(&choice);
}

static void print_smaller(const struct family *family)
{
	struct choice good[MAX_GOOD_CHOICES], choice;
	uint64_t last_seed;
	size_t count = 0;

	while (read_choices(&choice, &last_seed)) {
		if (count && choice.seed != good[0].seed) {
			sequence_print_smaller(family, good, count);
			count = 0;
		}
		if (count < LENGTH(good))
			good[count++] = choice;
	}
	if (count)
		sequence_print_smaller(family, good, count);
}

static int find_family(const char *name)
{
	for (int family = 0; families[family]; family++)
		if (!strcmp(families[family]->name, name))
			return family;
	usage();
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "resume")) {
		map_world();
		steps_run();
	}
	if (argc > 1 && !strcmp(argv[1], "--realtime")) {
		if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 90 }))
			fail("cannot become a real-time task");
		argc--;
		argv++;
	}
	if (argc != 3)
		usage();

	const int family = find_family(argv[2]);

	if (!strcmp(argv[1], "cpus"))
		printf("%d\n", families[family]->cpus);
	else if (!strcmp(argv[1], "smaller"))
		print_smaller(families[family]);
	else if (!strcmp(argv[1], "hash") || !strcmp(argv[1], "show"))
		run_all(family, !strcmp(argv[1], "show"));
	else
		usage();
	return fflush(stdout) != 0;
}
