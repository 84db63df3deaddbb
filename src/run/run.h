/*
 * perfsim run: a supervisor that holds the machine, stops a program at every system call, and has
 * the machine answer those that are its own. docs/run.md has the model.
 */
#ifndef RUN_RUN_H
#define RUN_RUN_H

#include <perfsim/errors.h>
#include <sched.h>

enum counts {
	COUNTS_EXACT,
	COUNTS_CPU_TIME,
	COUNTS_FIXED,
	COUNTS_STEPS, /* as COUNTS_EXACT, by single steps alone */
};

struct run_options {
	enum perfsim_profile profile;
	enum counts counts;
	bool disabled;	   /* tasks are gated after the exec that an event waits for */
	bool unprivileged; /* the program has no capabilities, and meets @paranoid */
	int paranoid;

	/* As in struct perfsim_machine_options, but 0 CPUs means the host's number. */
	int cpus, counters, least_period;
	const char *linux_version, *recording;
	cpu_set_t offline;
	bool watchdog;
	bool intel; /* with PT and BTS, and a cpuid that says so from the first instruction */
	bool ends_with_first; /* what the first process leaves behind is killed */
	const char *injections[PERFSIM_MAX_ERROR_RULES];
	size_t injection_count;
};

/* The statuses of env(1) and timeout(1), for a program that never started. */
enum {
	EXIT_CANNOT_SUPERVISE = 125,
	EXIT_CANNOT_EXECUTE = 126,
	EXIT_NOT_FOUND = 127,
};

/* Make the machine that @options ask for. Returns 0, or an errno with perfsim_error(). */
int run_prepare(const struct run_options *options);

/* Then run @argv until all of its processes have ended. Returns its status, or dies its death. */
int supervise(char **argv);

/*
 * Run @argv once for each call that @errors names, with that call failing. Returns 1 for a leak, a
 * crash or a hang.
 */
int supervise_sweep(const char *errors, char **argv);

#endif
