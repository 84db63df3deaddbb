/*
 * hot [marked]: a fifth of a second of computing, three parts in hot() to one in cold().
 * With an argument it makes 1,000 calls instead, and marks 100 of them to be measured.
 */
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define TURNS 5000000

static void hot(void)
{
	for (volatile long i = 0; i < 3 * TURNS; i++)
		continue;
}

static void cold(void)
{
	for (volatile long i = 0; i < TURNS; i++)
		continue;
}

int main(int argc, char **argv __attribute__((unused)))
{
	for (int i = 0; argc > 1 && i < 1000; i++) {
		if (i == 500 || i == 600)
			prctl(i == 500 ? PR_TASK_PERF_EVENTS_ENABLE : PR_TASK_PERF_EVENTS_DISABLE);
		getppid();
	}
	while (argc == 1 && clock() < CLOCKS_PER_SEC / 5) {
		hot();
		cold();
	}
	return 0;
}
