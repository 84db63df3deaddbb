/*
 * perfsim-count-linux: the instructions of one hit in the running kernel, beside those of the same
 * hit in perfsim. It needs root, tracefs and a PMU, so run it in a guest: docs/trying.md says how.
 *
 * The tracepoint is task:task_rename. A hit's cost is that of a rename while events watch it, less
 * that of a rename while none does.
 */
#include "sim/compiler.h"

#include <err.h>
#include <perfsim/perfsim.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ID_FILE "/sys/kernel/tracing/events/task/task_rename/id"
#define SAMPLE (PERF_SAMPLE_RAW | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define MOST_EVENTS 8
#define RING_PAGES 64
#define TRIES 50 /* the least is taken, since a tick may come in any one */

/* No pid is negative, so each term is evaluated, and the hit is rejected. */
#define TERMS_1 "pid == -1"
#define TERMS_4(n) "pid == -" #n "1 || pid == -" #n "3 || pid == -" #n "5 || pid == -" #n "7"
#define TERMS_16 TERMS_4(1) " || " TERMS_4(2) " || " TERMS_4(3) " || " TERMS_4(4)

PERFSIM_TRACEPOINT(task, task_rename, NULL, PERFSIM_INT(int, pid), PERFSIM_CHARS(oldcomm, 16),
		   PERFSIM_CHARS(newcomm, 16), PERFSIM_INT(short, oom_score_adj));

static const struct question {
	const char *name;
	int events;
	uint64_t sample_type; /* 0 to count */
	const char *filter;
} questions[] = {
	{ "counted, 1 event", 1, 0, NULL },	 { "counted, 8 events", 8, 0, NULL },
	{ "sampled, 1 event", 1, SAMPLE, NULL }, { "sampled, 8 events", 8, SAMPLE, NULL },
	{ "rejected by 1 term", 1, 0, TERMS_1 }, { "rejected by 16 terms", 1, 0, TERMS_16 },
};

static const char name[16] = "kworker/0:1";

static long must(long result, const char *what)
{
	if (result < 0)
		err(EXIT_FAILURE, "%s", what);
	return result;
}

static long must_simulate(long result)
{
	if (result < 0)
		errx(EXIT_FAILURE, "%s", perfsim_error());
	return result;
}

static int open_event(struct perf_event_attr *attr)
{
	return (int)must(syscall(SYS_perf_event_open, attr, 0, -1, -1, 0), "perf_event_open");
}

static uint64_t read_count(int event)
{
	uint64_t count = 0;

	must(read(event, &count, sizeof(count)), "read");
	return count;
}

static uint64_t instructions_of(void (*action)(void), bool in_kernel)
{
	const int counter = open_event(
		PERFSIM_ATTR(.type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_INSTRUCTIONS,
			     .exclude_user = in_kernel, .exclude_kernel = !in_kernel));
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < TRIES; i++) {
		const uint64_t before = read_count(counter);

		action();
		least = min_u64(least, read_count(counter) - before);
	}
	close(counter);
	return least;
}

static struct perf_event_attr attr_for(const struct question *question, long id)
{
	return *PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = id,
			     .sample_type = question->sample_type,
			     .sample_period = question->sample_type != 0);
}

static void check_count(const struct question *question, uint64_t count)
{
	if (count != (question->filter ? 0 : TRIES))
		errx(EXIT_FAILURE, "%s: an event counted %lu of %d hits", question->name, count,
		     TRIES);
}

static void rename_in_linux(void)
{
	prctl(PR_SET_NAME, name);
}

static uint64_t cost_in_linux(const struct question *question, long id)
{
	const uint64_t unwatched = instructions_of(rename_in_linux, true);
	const size_t length = (1 + RING_PAGES) * sysconf(_SC_PAGESIZE);
	struct perf_event_attr attr = attr_for(question, id);
	int events[MOST_EVENTS] = { 0 };
	void *ring = NULL;

	for (int i = 0; i < question->events; i++) {
		events[i] = open_event(&attr);
		if (question->filter)
			must(ioctl(events[i], PERF_EVENT_IOC_SET_FILTER, question->filter),
			     "filter");
		if (question->sample_type && i)
			must(ioctl(events[i], PERF_EVENT_IOC_SET_OUTPUT, events[0]), "output");
		else if (question->sample_type)
			ring = mmap(NULL, length, PROT_READ, MAP_SHARED, events[0], 0);
		must(ring == MAP_FAILED ? -1 : 0, "mmap");
	}

	const uint64_t watched = instructions_of(rename_in_linux, true);

	if (ring)
		munmap(ring, length);
	for (int i = 0; i < question->events; i++) {
		check_count(question, read_count(events[i]));
		close(events[i]);
	}
	return watched - unwatched;
}

static void rename_in_perfsim(void)
{
	trace_task_task_rename(PERFSIM_FIRST_PID, name, name, 0);
}

static uint64_t cost_in_perfsim(const struct question *question)
{
	const uint64_t unwatched = instructions_of(rename_in_perfsim, false);
	struct perfsim_event *events[MOST_EVENTS] = { NULL };
	struct perfsim_machine *machine;
	void *ring;

	/* Linux reads a real clock for each sample, so this does too. */
	must_simulate(perfsim_machine_create(
		PERFSIM_OPTIONS(machine_options, .clock = PERFSIM_CLOCK_HOST_CYCLES), &machine));

	struct perf_event_attr attr = attr_for(
		question,
		must_simulate(perfsim_tracepoint_register(machine, &tracepoint_task_task_rename)));

	for (int i = 0; i < question->events; i++) {
		must_simulate(perfsim_event_open(machine, &attr, 0, -1, NULL, 0, &events[i]));
		if (question->filter)
			must_simulate(perfsim_event_set_filter(events[i], question->filter));
		if (question->sample_type && i)
			must_simulate(perfsim_event_set_output(events[i], events[0]));
		else if (question->sample_type)
			must_simulate(perfsim_event_mmap(events[0],
							 (1UL + RING_PAGES) * PERFSIM_PAGE_SIZE,
							 PROT_READ, MAP_SHARED, 0, &ring));
	}

	const uint64_t watched = instructions_of(rename_in_perfsim, false);

	for (int i = 0; i < question->events; i++)
		check_count(question, must_simulate(perfsim_event_count(events[i])));
	must_simulate(perfsim_machine_destroy(machine));
	return watched - unwatched;
}

int main(void)
{
	FILE *file = fopen(ID_FILE, "r");
	char id[16];

	if (!file || !fgets(id, sizeof(id), file))
		err(EXIT_FAILURE, ID_FILE);
	fclose(file);
	printf("%-22s %7s %7s\n", "instructions", "Linux", "perfsim");
	for (size_t i = 0; i < ARRAY_SIZE(questions); i++)
		printf("%-22s %7lu %7lu\n", questions[i].name,
		       cost_in_linux(&questions[i], strtol(id, NULL, 10)),
		       cost_in_perfsim(&questions[i]));
	return EXIT_SUCCESS;
}
