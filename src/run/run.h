/*
 * perfsim run: a supervisor that holds the machine, stops a program at every system call, and has
 * the machine answer those that are its own. docs/run.md has the model.
 */
#ifndef RUN_RUN_H
#define RUN_RUN_H

#include <perfsim/machine.h>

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

/* Run @argv until all of its processes have ended. Returns its exit status, or dies its death. */
int supervise(const struct run_options *options, char **argv);

#endif
