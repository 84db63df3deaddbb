/*
 * What record.sh records: two processes with two threads each, which work, sleep and change CPUs.
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile unsigned long total;

__attribute__((noinline)) static void spin(void)
{
	for (int i = 0; i < 400000; i++)
		total += i;
}

__attribute__((noinline)) static void work_on(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	sched_setaffinity(0, sizeof(set), &set);
	spin();
	close(open(cpu ? "/proc/version" : "/dev/null", O_RDONLY));
	usleep(1000);
}

static void *work(void *name)
{
	if (name)
		prctl(PR_SET_NAME, name);
	for (int round = 0; round < 3; round++)
		work_on((round + !name) % 2);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc == 1 && fork() == 0)
		execl(argv[0], argv[0], "child", NULL);
	if (pthread_create(&thread, NULL, work, "helper"))
		return 1;
	work(NULL);
	pthread_join(thread, NULL);
	wait(NULL);
	return 0;
}
