/*
 * perfsim run: a ptrace supervisor that holds the machine, stops a program at every system call,
 * and answers those that are about perf. This is what its files share. docs/run.md has the model.
 */
#ifndef CLI_RUN_RUN_H
#define CLI_RUN_RUN_H

#include "src/cli/cli.h"

#define RUN_HZ 250

enum counts {
	COUNTS_CPU_TIME,
	COUNTS_EXACT,
	COUNTS_FIXED,
};

struct run_options {
	enum perfsim_profile profile;
	enum counts counts;
	bool disabled;	   /* tasks are gated after the exec that an event waits for */
	bool unprivileged; /* the program has no capabilities, and meets @paranoid */
	int paranoid;
};

/* The statuses of env(1) and timeout(1), for a program that never started. */
enum {
	EXIT_CANNOT_SUPERVISE = 125,
	EXIT_CANNOT_EXECUTE = 126,
	EXIT_NOT_FOUND = 127,
};

extern struct run_options run_options;
extern struct perfsim_machine *run_machine;

/* Run @argv until all of its processes have ended. Returns its exit status, or dies its death. */
int supervise(char **argv);

#endif
