/*
 * probed CALLS: a thread, a child and the program itself each call step() so many times.
 * probed CALLS alone: only the program does.
 * probed CALLS hiding: it does so, then all three do while it is not dumpable, and then it does
 * again.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static long step(long number, const char *word)
{
	return number + word[0];
}

static void *take_steps(void *calls)
{
	for (long i = 0; i < (long)calls; i++)
		step(i, "walk");
	return NULL;
}

static int take_steps_together(void *calls)
{
	pthread_t thread;
	int status;

	if (!fork())
		_exit(!!take_steps(calls));
	if (pthread_create(&thread, NULL, take_steps, calls))
		return 1;
	take_steps(calls);
	return pthread_join(thread, NULL) || wait(&status) < 0 || status;
}

int main(int argc, char **argv)
{
	void *calls = (void *)atol(argv[1]);

	if (argc == 2)
		return take_steps_together(calls);
	take_steps(calls);
	return !strcmp(argv[2], "hiding") &&
	       (prctl(PR_SET_DUMPABLE, 0) || take_steps_together(calls) ||
		prctl(PR_SET_DUMPABLE, 1) || take_steps(calls) || puts("unharmed") < 0);
}
