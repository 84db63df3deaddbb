/*
 * A round-robin scheduler, for workloads that do not care to switch tasks by hand.
 */
#ifndef PERFSIM_SCHEDULE_H
#define PERFSIM_SCHEDULE_H

#include <perfsim/task.h>

PERFSIM_BEGIN_DECLS

/** What a job does after a step. */
enum perfsim_step {
	PERFSIM_STEP_EXIT,     /**< its task exits */
	PERFSIM_STEP_CONTINUE, /**< it goes on, until its slice is used up and another job waits */
	PERFSIM_STEP_YIELD,    /**< it goes to the back of the queue */
	PERFSIM_STEP_SLEEP,    /**< it blocks for its sleep_ns */
};

/** A task, and the code that it runs. */
struct perfsim_job {
	size_t size;
	struct perfsim_task *task;
	/**
	 * Do a little, as @task: perfsim_run(), tracepoints, faults. It must not switch tasks or
	 * CPUs. @return an enum perfsim_step, or a negative errno that stops the scheduler.
	 */
	int (*step)(struct perfsim_job *job);
	void *data;
	uint64_t sleep_ns;
	bool bound; /**< it runs on @cpu alone; both are read as it joins the queue */
	int cpu;
};

/**
 * Run @jobs until all have exited, on the caller's machine and thread, the same way every time.
 * The online CPU whose clock is earliest takes the next step, and all share one queue. A slice
 * lasts @slice_ns, or a tick if that is 0. The caller's task sleeps meanwhile, and then goes on
 * where it was, at the time of the last exit. No other thread may be on a CPU. May sleep.
 *
 * @return 0, a step's error, -ENXIO, -EINVAL, -ENODEV for a job bound to an offline CPU, -EBUSY,
 *         -ESRCH, -EOPNOTSUPP on the host's clock, or -ENOMEM.
 */
PERFSIM_API int perfsim_schedule(struct perfsim_job *const *jobs, size_t count, uint64_t slice_ns);

PERFSIM_END_DECLS

#endif
