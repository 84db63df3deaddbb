/*
 * probed CALLS: a thread, a child and the program itself each call step() so many times.
 * probed CALLS alone: only the program does.
 */
#include <pthread.h>
#include <stdlib.h>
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

int main(int argc, char **argv)
{
	void *calls = (void *)atol(argv[1]);
	pthread_t thread;

	if (argc > 2 || !fork())
		return !!take_steps(calls);
	if (pthread_create(&thread, NULL, take_steps, calls))
		return 1;
	take_steps(calls);
	return pthread_join(thread, NULL) || wait(NULL) < 0;
}
