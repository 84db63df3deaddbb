/*
 * Injected errors: make chosen calls fail, as they do in the field. They reach the calls of event.h
 * and files.h, and unmodified code through perfsim::intercept. docs/staging.md is the guide.
 */
#ifndef PERFSIM_ERRORS_H
#define PERFSIM_ERRORS_H

#include <perfsim/machine.h>
#include <perfsim/sweep.h>

PERFSIM_BEGIN_DECLS

/** The most injections on a machine, and the size of the longest with its terminator. */
#define PERFSIM_MAX_ERROR_RULES 32
#define PERFSIM_MAX_ERROR_RULE_SIZE 1024

/** The most calls that a sweep of errors fails, one in each run. */
#define PERFSIM_MAX_SWEPT_CALLS 10000

/**
 * From now on, fail the calls that @injection names, in the syntax of strace's --inject:
 * "perf_event_open:error=EBUSY:when=2". A call that is failed does nothing. Injections add up,
 * and NULL removes them all. May sleep.
 *
 * @return 0, -EINVAL, -ENOSPC or -ENOMEM.
 */
PERFSIM_API int perfsim_inject_errors(struct perfsim_machine *machine, const char *injection);

/**
 * Run the body of @options once for each call that it makes, on a new machine, with that call
 * failing. A run that leaves more descriptors or mappings open than a run with no failure is a
 * "leak", and the report's token is the injection that repeats it. @errors is an injection with no
 * "when", and perhaps no "error"; NULL means "all". The body may start threads, and is never
 * abandoned, so use your framework's own assertions. Call it from a thread on no CPU.
 *
 * @return 0, 1 for a leak, -ENODATA if the body made no such call, -E2BIG, -EBUSY, -EINVAL or
 * -ENOMEM.
 */
PERFSIM_API int perfsim_sweep_errors(const struct perfsim_sweep_options *options,
				     const char *errors, struct perfsim_report *report);

PERFSIM_END_DECLS

#endif
