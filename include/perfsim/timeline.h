/*
 * A timeline: the named points of a run (point.h) as sentences, and as a page to step through.
 * docs/timeline.md is the guide.
 *
 *     perfsim_timeline_create(NULL, &timeline);
 *     perfsim_observe(machine, perfsim_timeline_observe, timeline);
 *     ...
 *     perfsim_timeline_write_html(timeline, "run.html");
 */
#ifndef PERFSIM_TIMELINE_H
#define PERFSIM_TIMELINE_H

#include <perfsim/point.h>
#include <perfsim/report.h>

PERFSIM_BEGIN_DECLS

/** The most steps that a timeline can keep. */
#define PERFSIM_MAX_TIMELINE_STEPS 100000

/** The size of a note, with its terminator. A longer one is cut, and ends in "...". */
#define PERFSIM_NOTE_SIZE 200

/** The most calls of perfsim_timeline_mark() that a timeline keeps. It ignores later ones. */
#define PERFSIM_MAX_MARKS 64

/** The functions that return nothing do nothing with a NULL one, so a test may have none. */
struct perfsim_timeline;

/** The strings are copied, and each may be NULL. */
struct perfsim_timeline_options {
	size_t size;
	const char *title; /**< of the page */
	const char *intro; /**< under the title: a paragraph for each line */
	/**
	 * The points to show, with spaces between: whole names, or families such as "ring". NULL
	 * shows all. Notes are always shown, and the page's state follows every point.
	 */
	const char *focus;
	uint32_t max_steps;  /**< later steps are only counted; 0 means 10,000 */
	const char *parent;  /**< the name of a file beside the page, to which it links back */
	bool tells_mistakes; /**< in the text too, each on a line under its step */
};

/** @options may be NULL. Call it outside any search. @return 0, -EINVAL, -E2BIG or -ENOMEM. */
PERFSIM_API int perfsim_timeline_create(const struct perfsim_timeline_options *options,
					struct perfsim_timeline **timeline);

/** Destroy @timeline, once nothing reports to it. */
PERFSIM_API void perfsim_timeline_destroy(struct perfsim_timeline *timeline);

/**
 * The observer, for perfsim_observe() or a struct perfsim_search, with a timeline as its data. Of
 * a search it keeps the last run, which is the one that failed if any did. It allocates nothing
 * and takes no lock, and an observer of yours may call it. Any thread or context.
 */
PERFSIM_API void perfsim_timeline_observe(const struct perfsim_point *point, void *timeline);

/** Add a step in your own words, on this thread's CPU. Any thread or context. */
PERFSIM_API void perfsim_timeline_note(struct perfsim_timeline *timeline, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/**
 * Mark the last step of this thread's CPU and context as a mistake, and say why. The text is cut
 * as a note's is. Any thread or context.
 */
PERFSIM_API void perfsim_timeline_mark(struct perfsim_timeline *timeline, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* The rest may be called while no thread is adding a step. */

/** Forget every step, mark and failure, as a sweep's set-up must before each run. */
PERFSIM_API void perfsim_timeline_clear(struct perfsim_timeline *timeline);

/** End the timeline with the failure in @report, or with none if it has none. It is never cut. */
PERFSIM_API void perfsim_timeline_conclude(struct perfsim_timeline *timeline,
					   const struct perfsim_report *report);

/**
 * A line for each step that is shown. @buffer may be NULL if @size is 0.
 *
 * @return the length of the whole text, as snprintf() does, or -EINVAL or -ENOMEM.
 */
PERFSIM_API ssize_t perfsim_timeline_text(const struct perfsim_timeline *timeline, char *buffer,
					  size_t size);

/**
 * Write one page that needs no other file and no network. It appears whole or not at all.
 *
 * @return 0, -EINVAL, -ENOMEM, -ESPIPE for a pipe, or the errno of the file system.
 */
PERFSIM_API int perfsim_timeline_write_html(const struct perfsim_timeline *timeline,
					    const char *path);

PERFSIM_END_DECLS

#endif
