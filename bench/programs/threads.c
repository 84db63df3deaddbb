/*
 * A plain Linux program with many threads alive at once: threads COUNT.
 *
 * Each inherits an event and opens one of its own, waits for the rest, and reads it.
 */
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define STACK_SIZE (256 << 10)

static pthread_barrier_t all_exist;

static void require(int condition, const char *what)
{
	if (condition)
		return;
	perror(what);
	exit(EXIT_FAILURE);
}

static int open_clock(int inherit)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_TASK_CLOCK,
					.inherit = inherit };
	const int event = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

	require(event >= 0, "perf_event_open");
	return event;
}

static void read_and_close(int event)
{
	uint64_t count;

	require(read(event, &count, sizeof(count)) == sizeof(count), "read");
	close(event);
}

static void *live(void *unused)
{
	const int event = open_clock(0);

	pthread_barrier_wait(&all_exist);
	read_and_close(event);
	return unused;
}

int main(int argc, char **argv)
{
	const long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
	pthread_t *threads = calloc(count, sizeof(*threads));
	const int inherited = open_clock(1);
	pthread_attr_t small;
	struct rlimit files;

	require(count > 0 && threads, "the count");
	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, STACK_SIZE);
	pthread_barrier_init(&all_exist, NULL, count);
	for (long i = 0; i < count; i++)
		require(!pthread_create(&threads[i], &small, live, NULL), "pthread_create");
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	read_and_close(inherited);
	free(threads);
	return EXIT_SUCCESS;
}
