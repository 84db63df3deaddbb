/*
 * More threads than the supervisor searches at every turn: crowd join|exit|exec.
 *
 * All wake at once and open an event. With "exit" and "exec", the first thread keeps on opening
 * events, which the supervisor waits for, until another ends the process under it.
 */
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define THREADS 80

static pthread_barrier_t meeting;
static const char *ending;

static void open_and_close(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .type = PERF_TYPE_SOFTWARE };

	if (close((int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0)))
		abort();
}

static void *live(void *is_last)
{
	pthread_barrier_wait(&meeting);
	open_and_close();
	pthread_barrier_wait(&meeting);
	if (!strcmp(ending, "join"))
		return NULL;
	while (!is_last)
		pause();
	if (!strcmp(ending, "exec"))
		execl("/proc/self/exe", "crowd", "join", NULL);
	_exit(7);
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];

	ending = argv[argc - 1];
	pthread_barrier_init(&meeting, NULL, THREADS + 1);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, live, i == THREADS - 1 ? threads : NULL);
	pthread_barrier_wait(&meeting);
	pthread_barrier_wait(&meeting);
	while (strcmp(ending, "join") != 0)
		open_and_close();
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	puts("joined");
	return 0;
}
