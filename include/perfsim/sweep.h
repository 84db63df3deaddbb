/*
 * Sweeps: run some code once for each of its instructions, with an interrupt landing there.
 */
#ifndef PERFSIM_SWEEP_H
#define PERFSIM_SWEEP_H

#include <perfsim/cpu.h>
#include <perfsim/report.h>

PERFSIM_BEGIN_DECLS

/** The most instructions in a body. Without .fork, the time grows with their square. */
#define PERFSIM_MAX_SWEEP_STEPS 20000

/**
 * What each run does, on CPU 0 of a new machine and on the caller's thread. Every function gets
 * @data. The handler runs once in each run. A failed run is abandoned, as explore.h describes.
 */
struct perfsim_sweep_options {
	size_t size;
	const char *name; /**< tells this sweep's tokens from those of others in the program */
	const struct perfsim_machine_options *machine; /**< NULL for the defaults */
	perfsim_handler_fn *setup;		       /**< optional */
	perfsim_handler_fn *body;
	perfsim_handler_fn *handler;
	/** The handler's, with 0 for PERFSIM_NMI. One that is masked waits, as on a real CPU. */
	enum perfsim_context context;
	perfsim_handler_fn *after_handler; /**< optional: a check just as the handler returns */
	perfsim_handler_fn *check;	   /**< optional: after the body and the handler */
	perfsim_handler_fn *teardown;	   /**< optional: last, even after a failure */
	void *data;
	/** Sweep the named points, even where instructions could be. It excludes the next three. */
	bool points;
	/** Of the instructions, take @first (from 0) and then every @stride-th; 0 means 1. */
	uint32_t first, stride;
	/**
	 * Step through the body once, and finish each run in a child process. The time then grows
	 * only with the body's length, and a run that crashes is a failure of the kind "crash".
	 * What a passing run writes to memory is lost, and no run may use threads or shared rings.
	 */
	bool fork;
	const char *replay; /**< as in struct perfsim_search */
};

/**
 * Sweep the body's instructions with the trap flag, handling SIGTRAP meanwhile. Where that cannot
 * work (not x86-64, valgrind, a debugger, ThreadSanitizer) sweep its named points; the report's
 * method and text say so. Call it from a thread on no CPU.
 *
 * @return as perfsim_explore(). Also -ENODATA if no interrupt landed inside the body, -E2BIG for
 *         too long a body, or -EOPNOTSUPP for an instruction's token where points must be used.
 */
PERFSIM_API int perfsim_sweep(const struct perfsim_sweep_options *options,
			      struct perfsim_report *report);

PERFSIM_END_DECLS

#endif
