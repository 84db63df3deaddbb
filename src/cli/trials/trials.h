/*
 * Trials of today's kernel: sweeps and searches of the hit, the guard, the lists, both rings and
 * close, under the built-in invariants. They use only the public API.
 */
#ifndef CLI_TRIALS_TRIALS_H
#define CLI_TRIALS_TRIALS_H

#include "sim/compiler.h"

#include <perfsim/perfsim.h>

#define TRIAL_CPUS 2
#define TRIAL_WATCHERS 3
#define TRIAL_ACTS 4

enum watcher_kind {
	NOBODY,
	COUNTER,
	SAMPLER,  /* with a ring of one page */
	SHARER,	  /* samples into the ring of the first watcher */
	RECURSER, /* an in-kernel counter whose handler fires again */
	PROBE,
	TRACER, /* tracefs, with a ring of two pages; it watches MARK, and is read on CPU 0 */
};

/* What can be fired. */
enum trial_source {
	MARK,	    /* a tracepoint */
	OTHER_MARK, /* a second one */
	PAGE_FAULT, /* a software event */
};

/* An event or a probe. */
struct watcher_plan {
	enum watcher_kind kind;
	enum trial_source source;
	int cpu;
	bool on_guest; /* it follows the task that SWITCH runs, and not the CPU */
	bool later;    /* an act opens it */
	bool disabled;
	bool filtered;	  /* it rejects half of the hits */
	bool unmaps_last; /* it is closed first, so it and its ring go at once */
	uint32_t period;
};

/* The state of the first watcher's ring when the bodies start. */
enum ring_start {
	RING_EMPTY,
	RING_WRAPPING,	  /* the next record goes round the end, or takes a new page */
	RING_NEARLY_FULL, /* there is room for one record */
	RING_FULL,	  /* and has lost one, if it is perf's */
	RING_AFTER_LOSS,  /* it has been read since, so the next record reports the loss */
};

enum verb {
	END,
	FIRE, /* the source of the watcher */
	OPEN,
	CLOSE, /* and unmap */
	ENABLE,
	DISABLE,
	FILTER,
	PAUSE,
	RESIZE, /* a tracer's ring */
	READ,	/* all that its ring has */
	SWITCH, /* to the guest task, or back */
};

struct act {
	enum verb verb;
	int watcher;
};

struct trial {
	const char *name;
	const char *about;
	/* A sweep runs the production code, and takes the first interrupt at every instruction. */
	bool is_sweep;
	bool is_quick; /* it runs with the gallery too */
	struct watcher_plan watchers[TRIAL_WATCHERS];
	uint64_t sample_type; /* 0 for RAW, TID and TIME */
	bool backward, overwrite;
	uint32_t wakeup_events; /* 0 is 1 in a search, and none in a sweep, which it makes longer */
	enum ring_start ring;
	struct act bodies[TRIAL_CPUS][TRIAL_ACTS];
	/* Each comes to CPU 0, and fires the first watcher's source. PERFSIM_TASK is none. */
	enum perfsim_context interrupts[3];
};

/* table.c: trial @index, from 0, or NULL after the last. */
const struct trial *trial_at(size_t index);

/**
 * Run @trial, or with a @token just that run of it. A crash or a hang in the kernel fails the run.
 *
 * @return as perfsim_explore().
 */
int trial_run(const struct trial *trial, const char *token, struct perfsim_report *report);

/* The trial that @token belongs to, with its run replayed into @report and *@result; or NULL. */
const struct trial *trial_replay(const char *token, struct perfsim_report *report, int *result);

#endif
