/*
 * Schedule exploration: run several CPUs one step at a time, in many orders, until one fails.
 *
 * A step ends at a named point (point.h) or a wait (sync.h). docs/exploring.md is the guide.
 */
#ifndef PERFSIM_EXPLORE_H
#define PERFSIM_EXPLORE_H

#include <perfsim/point.h>
#include <perfsim/report.h>

PERFSIM_BEGIN_DECLS

#define PERFSIM_MAX_BODIES 8
#define PERFSIM_MAX_SCENARIO_INTERRUPTS 4
#define PERFSIM_MAX_PREEMPTIONS 16

/** An interrupt that comes once in each run: at a step that the search picks, or after the body. */
struct perfsim_scenario_interrupt {
	perfsim_handler_fn *handler;
	enum perfsim_context context;
	int cpu; /**< below PERFSIM_MAX_BODIES. If that CPU's body migrates, this follows it. */
};

/**
 * What each run does, on a new machine. Every function is optional, gets @data, and must do the
 * same whenever it is given the same schedule. All but the bodies run on the caller's thread.
 *
 * A run that fails is abandoned: its threads leave by longjmp(), and the library takes back the
 * machine and every block that it or perfsim_alloc() gave out during the run.
 */
struct perfsim_scenario {
	size_t size;
	const char *name; /**< tells this scenario's tokens from those of others in the program */
	/** NULL for the defaults. It gets points, and by default as many CPUs as are used below. */
	const struct perfsim_machine_options *machine;
	perfsim_handler_fn *setup; /**< first, on CPU 0 of perfsim_current_machine() */
	perfsim_handler_fn *bodies[PERFSIM_MAX_BODIES]; /**< side by side: body n on CPU n */
	struct perfsim_scenario_interrupt interrupts[PERFSIM_MAX_SCENARIO_INTERRUPTS];
	perfsim_handler_fn *after_handler; /**< as each handler returns, still in its context */
	perfsim_handler_fn *check;	   /**< once every body has returned */
	perfsim_handler_fn *teardown;	   /**< last, even after a failure; the machine is gone */
	void *data;
};

/** How to search. */
struct perfsim_search {
	size_t size;
	enum perfsim_method method; /**< PERFSIM_PCT or PERFSIM_EXHAUSTIVE */
	/**
	 * The most in one run, up to PERFSIM_MAX_PREEMPTIONS; 0 means 2, and -1 none. In an
	 * exhaustive search an interrupt before its body's end counts as one.
	 */
	int preemptions;
	uint64_t seed; /**< of PCT's first run; each run takes the next */
	/**
	 * The most runs; 0 means 1,000 for PCT, and no limit for an exhaustive search. If this and
	 * @seed are both 0, PERFSIM_SEEDS=FIRST-LAST in the environment sets them for PCT.
	 */
	uint64_t runs;
	uint32_t max_steps; /**< a longer run fails as a "livelock"; 0 means 100,000 */
	/**
	 * A token: repeat its run, and no other. NULL takes PERFSIM_REPLAY from the environment if
	 * that token is this scenario's, and "" searches whatever the environment says.
	 */
	const char *replay;
	/** Sees every point of every run, set-up included, as with perfsim_observe(). */
	perfsim_observer_fn *observer;
	/** Called after each run that passes. Return false to end the search there. */
	bool (*progress)(uint64_t runs, void *data);
	void *data; /**< for the two functions above */
};

/**
 * Run @scenario until a run fails or @search, which may be NULL, is done. It starts a thread for
 * each body but the first, and ends them before it returns. Call it from a thread on no CPU.
 *
 * @return 0 if no run failed, or 1 if one did. -ESTALE if a replay diverged from its token, or an
 *         exhaustive search found that runs do not repeat; -ENOENT for another scenario's token;
 *         -EBUSY on a CPU or inside a run; -EINVAL, -E2BIG, -ENOMEM or -EAGAIN. @report is filled
 *         in every case.
 */
PERFSIM_API int perfsim_explore(const struct perfsim_scenario *scenario,
				const struct perfsim_search *search, struct perfsim_report *report);

PERFSIM_END_DECLS

#endif
