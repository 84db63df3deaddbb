/*
 * Work: what a task ran, as the CPU's counters see it. docs/pmu.md has the model.
 */
#ifndef PERFSIM_WORK_H
#define PERFSIM_WORK_H

#include <perfsim/event.h>

PERFSIM_BEGIN_DECLS

/** The most raw counts in one piece of work. */
#define PERFSIM_MAX_RAW_COUNTS 64

/** How often a raw event happened that struct perfsim_work has no member for. */
struct perfsim_raw_count {
	uint64_t code; /**< the attr.config of a PERF_TYPE_RAW event */
	uint64_t count;
};

/** A stretch of execution. Every count is spread evenly over it, and is below 2^62. */
struct perfsim_work {
	size_t size;
	uint64_t instructions;
	uint64_t cycles; /**< 0 for as many as @ns takes, or without @ns, one an instruction */
	uint64_t ns;	 /**< 0 for as long as @cycles take at the machine's mhz */

	/** Where the task is until the work ends; NULL for where it is now. */
	const struct perfsim_frame *frame;
	/** Instruction n, counting from 0, is at the frame's ip + n * @ip_step. */
	uint32_t ip_step;
	/** If not 0, the code is a loop of this many instructions: n starts again from 0. */
	uint32_t loop_length;
	/** What the samples of precise events say about memory, or NULL. */
	const struct perfsim_access *access;

	uint64_t branches, branch_misses;
	uint64_t cache_references, cache_misses;  /**< of the last level */
	uint64_t frontend_stalls, backend_stalls; /**< in cycles */
	uint64_t loads, stores;			  /**< each goes to the L1 cache and the TLB */
	uint64_t l1d_load_misses, l1i_misses;
	uint64_t llc_loads, llc_load_misses, llc_stores, llc_store_misses;
	uint64_t dtlb_load_misses, dtlb_store_misses, itlb_misses;
	const struct perfsim_raw_count *raw;
	size_t raw_count;
};

/**
 * Run @work in the current task, in its frame's mode. Counters count it and this CPU's clock moves,
 * and each overflow and timer interrupts it at the place where it is due. The host's clock does not
 * move: the timers that are due fire at the end. Task context, with interrupts masked or not.
 *
 *     perfsim_run(PERFSIM_OPTIONS(work, .instructions = 3000, .cycles = 1000));
 *
 * @return 0, -ENXIO, -EINVAL, -E2BIG, or -EOVERFLOW if the clock would pass 2^63 ns.
 */
PERFSIM_API int perfsim_run(const struct perfsim_work *work);

/**
 * The current task faults at @addr: one page-faults event, then one minor-faults or major-faults.
 * Task context.
 *
 * @return 0 or -ENXIO.
 */
PERFSIM_API int perfsim_page_fault(uint64_t addr, bool major);

/**
 * The current task, in its current frame, touches @size bytes at @addr. Each breakpoint event that
 * watches any of them has a hit. @kinds is HW_BREAKPOINT_R, _W or _RW, or else HW_BREAKPOINT_X for
 * an instruction that starts at @addr. Any context.
 *
 * @return 0, -ENXIO or -EINVAL.
 */
PERFSIM_API int perfsim_touch(uint64_t addr, size_t size, unsigned int kinds);

/**
 * The rdpmc instruction: read this CPU's @counter, which is a mapped page's index less one.
 * Any context.
 *
 * @return 0, -ENXIO, or where the instruction would fault, -EPERM on a machine with no_rdpmc and
 *         -EINVAL for a counter that does not exist.
 */
PERFSIM_API int perfsim_rdpmc(uint32_t counter, uint64_t *value);

/** How many of this CPU's counters events hold now. Any context. @return that, or -ENXIO. */
PERFSIM_API int perfsim_counters_in_use(void);

PERFSIM_END_DECLS

#endif
