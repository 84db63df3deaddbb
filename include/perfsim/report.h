/*
 * What a sweep or a search finds, and how a test's own code fails one of their runs.
 */
#ifndef PERFSIM_REPORT_H
#define PERFSIM_REPORT_H

#include <perfsim/base.h>

PERFSIM_BEGIN_DECLS

/** The size of a replay token, with its terminator. Most take under 30 characters. */
#define PERFSIM_TOKEN_SIZE 256

enum perfsim_method {
	PERFSIM_PCT,	      /**< random priorities, changed at random steps */
	PERFSIM_EXHAUSTIVE,   /**< every schedule, up to a number of preemptions */
	PERFSIM_INSTRUCTIONS, /**< a sweep of every instruction boundary */
	PERFSIM_POINTS,	      /**< a sweep of every named point */
	PERFSIM_ERRORS,	      /**< a sweep that fails every call (errors.h) */
};

/** It needs no setting up and no release. The strings are empty where they do not apply. */
struct perfsim_report {
	enum perfsim_method method; /**< the one that was used */
	uint64_t runs;		    /**< with the one that failed */
	bool complete;		    /**< the method left nothing untried */
	char kind[32];		    /**< of failure, such as "deadlock": see docs/exploring.md */
	char message[512];	    /**< the failure, in one line */
	char token[PERFSIM_TOKEN_SIZE]; /**< repeats the run that failed */
	/** For people: the failure and the steps to it, or the error, or what was tried. */
	char text[3900];
	uint64_t reserved[8];
};

/**
 * Fail the run that this thread is part of, as the kind "check-failed", and leave it by longjmp().
 * Outside a sweep or a search it is a misuse of that name, and returns. Any context.
 */
PERFSIM_API void perfsim_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/** perfsim_fail() unless @condition holds. */
#define PERFSIM_EXPECT(condition) \
	((condition) ? (void)0 : perfsim_fail("%s() expected %s", __func__, #condition))

/** perfsim_fail(), with the words of perfsim_error(), if @call returns a negative errno. */
#define PERFSIM_EXPECT_OK(call) \
	((call) >= 0 ? (void)0 : perfsim_fail("%s: %s", #call, perfsim_error()))

/**
 * Hold the kernel to its invariants for the rest of this run: a ring's head never falls, nothing
 * unwritten is published, no two writers share bytes or a buffer, hits use events only inside a
 * read section, and every hit is accounted for. docs/exploring.md has the kinds of failure.
 *
 * Call it last in the set-up of a sweep or a search: it covers the events and rings that are there.
 *
 * @return 0, -ENOMEM, or -EINVAL anywhere else, a second time, or on a machine with map_ring.
 */
PERFSIM_API int perfsim_watch_invariants(void);

PERFSIM_END_DECLS

#endif
