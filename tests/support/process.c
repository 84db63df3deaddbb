/*
 * The state of a process that a test can change, and must put back. Check goes on running in that
 * process after the test, and with CK_FORK=no so do the other tests.
 *
 * What cannot be put back, such as a seccomp filter or a change of user, is not looked at.
 */
#include "tests/support/process.h"

#include "sim/compiler.h"

#include <limits.h>
#include <locale.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

static void describe_identity(FILE *out)
{
	const mode_t mask = umask(0);
	char folder[PATH_MAX], name[16] = "";

	umask(mask);
	prctl(PR_GET_NAME, name);
	fprintf(out, "the umask is %03o\n", mask);
	fprintf(out, "the working folder is %s\n", getcwd(folder, sizeof(folder)) ?: "removed");
	fprintf(out, "the process is called %s\n", name);
	fprintf(out, "the process group is %d\n", getpgrp());
	fprintf(out, "the locale is %s\n", setlocale(LC_ALL, NULL));
	for (char **variable = environ; variable && *variable; variable++)
		fprintf(out, "the environment has %s\n", *variable);
}

static void describe_resources(FILE *out)
{
	struct rlimit limit;
	cpu_set_t cpus;

	for (int resource = 0; resource < RLIM_NLIMITS; resource++)
		if (!getrlimit(resource, &limit))
			fprintf(out, "rlimit %d is %ld of %ld\n", resource, (long)limit.rlim_cur,
				(long)limit.rlim_max);
	fprintf(out, "the nice value is %d\n", getpriority(PRIO_PROCESS, 0));
	if (!sched_getaffinity(0, sizeof(cpus), &cpus))
		for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
			if (CPU_ISSET(cpu, &cpus))
				fprintf(out, "the thread may run on CPU %d\n", cpu);
}

static void describe_signals(FILE *out)
{
	static const int timers[] = { ITIMER_REAL, ITIMER_VIRTUAL, ITIMER_PROF };
	struct sigaction action;
	struct itimerval timer;
	sigset_t blocked;
	stack_t stack;

	pthread_sigmask(SIG_BLOCK, NULL, &blocked);
	for (int number = 1; number < NSIG; number++) {
		if (sigaction(number, NULL, &action))
			continue; /* one of libc's own */
		if (sigismember(&blocked, number))
			fprintf(out, "signal %d is blocked\n", number);
		if (action.sa_handler == SIG_IGN)
			fprintf(out, "signal %d is ignored\n", number);
		else if (action.sa_handler != SIG_DFL)
			fprintf(out, "signal %d is handled at %p\n", number, action.sa_handler);
	}
	if (!sigaltstack(NULL, &stack) && !(stack.ss_flags & SS_DISABLE))
		fprintf(out, "the signal stack is at %p\n", stack.ss_sp);
	for (size_t i = 0; i < ARRAY_SIZE(timers); i++)
		if (!getitimer(timers[i], &timer) && timerisset(&timer.it_value))
			fprintf(out, "interval timer %d is armed\n", timers[i]);
}

static void describe_standard_streams(FILE *out)
{
	struct stat file;

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (!fstat(fd, &file))
			fprintf(out, "descriptor %d is inode %lu of device %lu\n", fd,
				(unsigned long)file.st_ino, (unsigned long)file.st_dev);
}

char *process_describe(void)
{
	char *text;
	size_t length;
	FILE *out = open_memstream(&text, &length);

	if (!out)
		abort();
	fputc('\n', out); /* so that every fact stands between two newlines */
	describe_identity(out);
	describe_resources(out);
	describe_signals(out);
	describe_standard_streams(out);
	fclose(out);
	return text;
}

/* The first fact of @facts that @others lacks, after the words @lead; or NULL. */
static const char *fact_missing(const char *facts, const char *others, const char *lead)
{
	static char found[300];

	for (const char *end; (end = strchr(facts + 1, '\n')); facts = end) {
		if (memmem(others, strlen(others), facts, end + 1 - facts))
			continue;
		snprintf(found, sizeof(found), "%s %.*s", lead, (int)(end - facts - 1), facts + 1);
		return found;
	}
	return NULL;
}

const char *process_change(const char *before)
{
	char *now = process_describe();
	const char *change =
		fact_missing(now, before, "now") ?: fact_missing(before, now, "no longer");

	free(now);
	return change;
}
