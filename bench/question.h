/*
 * A user's own question: what does a hit cost with this record, filter, sample type and design?
 */
#ifndef BENCH_QUESTION_H
#define BENCH_QUESTION_H

#include "bench/report.h"
#include "bench/stage.h"

#define DESIGN_COUNT 5

/* Made-up records of one format, all of one size. */
struct records {
	char *bytes;
	size_t size, stride;
	size_t count; /* a power of two */
};

struct question {
	struct stage_plan plan;
	struct records records;
};

/* records.c */
struct records records_make(const struct perfsim_format *format);

/* Define the tracepoint in the format file at @path, or the usual one, and check the filter. */
void question_prepare(struct question *question, const char *path);

/* The subject that fires it. It keeps @question. */
struct subject question_subject(const struct question *question);

/* Add the row @name, for @question and its time. */
void question_report(struct report *report, const char *name, const struct question *question,
		     struct spread ns);

/* designs.c: the five designs as events grow. @plot is the path for an SVG file, or NULL. */
void designs_compare(struct report *report, const struct question *question, const char *plot);

#endif
