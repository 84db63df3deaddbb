/*
 * A user's own question: what does a hit cost with this record, filter, sample type and design?
 */
#ifndef BENCH_QUESTION_H
#define BENCH_QUESTION_H

#include "bench/report.h"
#include "bench/stage.h"

#define DESIGN_COUNT 5

/* Records of one format. */
struct records {
	char *bytes;
	size_t size, stride;
	size_t count;	 /* a power of two */
	uint32_t *sizes; /* of each, if they are recorded ones; otherwise all have .size */
};

struct question {
	struct stage_plan plan;
	const char *format_path; /* or NULL for the benchmark's own event */
	struct records records;
	/* Fires @count records, from number @first on. */
	void (*fire)(const struct question *question, uint64_t first, uint64_t count);
};

#define PLAIN_QUESTION                                    \
	{                                                 \
		.plan = {.machine.cpus = 1, .events = 1 } \
	}

/* ask.c. A program's own options have lower values. */
enum question_option {
	OPTION_FORMAT = 512,
	OPTION_FILTER,
	OPTION_SAMPLE,
	OPTION_CLOCK,
	OPTION_THREADS,
	OPTION_DATA, /* these two are perfsim-bench's alone */
	OPTION_TRACEPOINT,
	/* These are what 'designs' varies. */
	OPTION_DESIGN,
	OPTION_EVENTS,
	OPTION_UNRELATED,
};

/* clang-format off */
#define QUESTION_OPTIONS                                           \
	{ "format", required_argument, NULL, OPTION_FORMAT },      \
	{ "filter", required_argument, NULL, OPTION_FILTER },      \
	{ "sample", required_argument, NULL, OPTION_SAMPLE },      \
	{ "clock", required_argument, NULL, OPTION_CLOCK },        \
	{ "threads", required_argument, NULL, OPTION_THREADS },    \
	{ "design", required_argument, NULL, OPTION_DESIGN },      \
	{ "events", required_argument, NULL, OPTION_EVENTS },      \
	{ "unrelated", required_argument, NULL, OPTION_UNRELATED }
/* clang-format on */

/* It keeps @value. */
void question_take_option(struct question *question, enum question_option option,
			  const char *value);

/* Note in @results what the prepared @question asks. */
void question_describe(const struct question *question, struct results *results);

/* records.c */
struct records records_make(const struct perfsim_format *format);
/* Zeroed room for as many records of @size bytes as stay in a cache, up to @most. */
struct records records_allocate(size_t size, size_t most);
/* As a C struct, whose tail padding a record must have too. */
size_t records_least_size(const struct perfsim_format *format);
/* The header that a hit will give @record, but for the pid, which depends on the CPU. */
void records_set_header(char *record);

/* Define the tracepoint in its format file, or the usual one, and check the filter. */
void question_prepare(struct question *question);
void question_prepare_for(struct question *question, const struct perfsim_format *format,
			  struct records records);

/* recorded.c: the same for the tracepoint @name, or the only one, of the recording at @path. */
void question_prepare_recorded(struct question *question, const char *path, const char *name);

/* The subject that fires it. It keeps @question. */
struct subject question_subject(const struct question *question);

/* Add the row @name, for @question and its time. */
void question_report(struct report *report, const char *name, const struct question *question,
		     struct spread ns);

/* designs.c: the five designs as events grow. @plot is the path for an SVG file, or NULL. */
void designs_compare(struct report *report, const struct question *question, const char *plot);

#endif
