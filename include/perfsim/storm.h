/*
 * Storms: real asynchronous interrupts, on CPUs that run freely on threads of their own.
 */
#ifndef PERFSIM_STORM_H
#define PERFSIM_STORM_H

#include <perfsim/cpu.h>

PERFSIM_BEGIN_DECLS

#define PERFSIM_MAX_STORM_RATE 1000000

enum perfsim_storm_source {
	PERFSIM_STORM_TIMERS, /**< host timers on each CPU's thread, which land the most evenly */
	PERFSIM_STORM_THREAD, /**< the calling thread, which needs a host CPU to itself */
};

struct perfsim_storm_options {
	size_t size;
	/** Called over and over on every online CPU, in task context, until the storm ends. */
	perfsim_handler_fn *body;
	/**
	 * One or more of these. Each runs in a signal handler, between any two instructions of the
	 * body or of a handler before it in this list, so it must be async-signal-safe. Library
	 * calls marked "any context" are.
	 */
	perfsim_handler_fn *softirq, *hardirq, *nmi;
	void *data;
	uint64_t interrupts; /**< end once this many have been handled, in all; 0 means 10,000 */
	/** Of each kind, on each CPU, a second, as far as the host keeps up; 0 means 10,000. */
	uint32_t rate;
	enum perfsim_storm_source source;
};

/** Each array is indexed by enum perfsim_context. Raised is handled plus coalesced, exactly. */
struct perfsim_storm_result {
	uint64_t raised[4];
	uint64_t handled[4];
	uint64_t coalesced[4]; /**< raised while the one before was still waiting */
	uint64_t at_depth[4];  /**< handlers that ran on top of 1, 2 and 3 other contexts */
	uint64_t bodies;       /**< calls of the body */
	uint64_t reserved[8];
};

/**
 * Run a storm on @machine, with a new thread for each online CPU, and wait for its end. The caller
 * gives up its CPU meanwhile. It handles the signals SIGRTMIN + 4 to 6, and then restores their
 * actions; a body's own system calls may return EINTR. May sleep.
 *
 * @return 0, -EBUSY if another thread is on a CPU or another storm or a search is under way,
 *         -EAGAIN if the host refuses a thread or a timer, -EINVAL, -E2BIG or -ENOMEM.
 */
PERFSIM_API int perfsim_storm(struct perfsim_machine *machine,
			      const struct perfsim_storm_options *options,
			      struct perfsim_storm_result *result);

PERFSIM_END_DECLS

#endif
