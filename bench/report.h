/*
 * The results of a run: a table for people, TSV or JSON; saving it, and comparing with a saved one.
 */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "bench/measure.h"

#include <stdio.h>

#define MAX_ROWS 256
#define MAX_COLUMNS 16
#define CELL_SIZE 48

enum style {
	STYLE_TABLE,
	STYLE_TSV,
	STYLE_JSON,
};

/* What is kept of a row, and compared. */
struct result {
	char name[CELL_SIZE];
	struct spread ns;
};

/* The parts of what a run was asked. */
enum asked {
	ASKED_KIND, /* "cases", "hit" or "designs". The cases have no other part. */
	ASKED_FORMAT,
	ASKED_FILTER,
	ASKED_SAMPLE,
	ASKED_CLOCK,
	ASKED_THREADS,
	ASKED_DESIGN,
	ASKED_EVENTS,
	ASKED_UNRELATED,
	ASKED_COUNT
};

struct results {
	char *asked[ASKED_COUNT]; /* NULL or empty for none; a run of version 1 has none at all */
	size_t count;
	struct result rows[MAX_ROWS];
};

struct report {
	enum style style;
	int rounds; /* for measure() */
	struct results results;

	/* Every row has the same columns. An empty cell has no value. */
	size_t column_count;
	const char *columns[MAX_COLUMNS];
	bool is_text[MAX_COLUMNS];
	char cells[MAX_ROWS][MAX_COLUMNS][CELL_SIZE];
};

/* Start a row, and add cells to it. Texts are the benchmark's own, and need no quoting. */
void report_row(struct report *report, const char *name, struct spread ns);
void report_text(struct report *report, const char *column, const char *text);
void report_number(struct report *report, const char *column, int decimals, double number);

/* Add the columns that set each row against the row of @saved with its name. */
void report_compare(struct report *report, const struct results *saved);
void report_print(const struct report *report);

/*
 * cases.c. @names ends with NULL; if it is empty, every case runs. Unless @needs_peers, a case
 * whose peer cannot run is timed without it.
 */
void cases_run(struct report *report, char **names, bool needs_peers);
void cases_list(void);

/* saved.c. Each ends the benchmark if it fails, and a failed write leaves an earlier file whole. */
void results_load(struct results *results, const char *path);
void results_require_same_question(const struct results *saved, const struct results *now,
				   const char *path);
void results_save(const struct results *results, const char *path);

/* files.c: the whole of a file, with a terminator after it, to be freed. */
char *file_read(const char *path, size_t limit, size_t *length);
#endif
