/*
 * perfsim-try, which bench/try.sh builds once on each side's library. One copy compares the two
 * sides, by starting the others. All of it keeps to the public API.
 */
#ifndef BENCH_TRY_TRY_H
#define BENCH_TRY_TRY_H

#include "bench/question.h"

#define MAX_HITS 8
#define SCRIPT_COUNT 49
#define CONFIDENCE 99.9 /* of each interval, in percent */
#define EXIT_CANNOT_TRY 2

enum side {
	BEFORE,
	AFTER,
	SIDE_COUNT
};

struct request {
	const char *folders[SIDE_COUNT]; /* each has a library, and the programs built on it */
	char **options;			 /* for the copies that time hits */
	const char *token;		 /* or NULL */
	int pairs;
};

/* hits.c: the standard hits, or the user's question, on this process's own library. */
struct hits {
	size_t count;
	const char *names[MAX_HITS];
	struct question questions[MAX_HITS];
};

/* @asked is the user's question, or NULL. */
void hits_prepare(struct hits *hits, const struct question *asked);

/* Answer each line of standard input: "size HIT", "time HIT COUNT" or "step HIT". */
void hits_serve(const struct hits *hits);

/* script.c: play the script with this number, and print all that can be seen of the kernel. */
void script_play(int number);

/* child.c: a program whose input and output are ours. */
struct child {
	pid_t pid;
	FILE *input, *output;
};

/* Start @program, from @folder unless that is NULL. @arguments ends with NULL. */
struct child child_start(const char *folder, const char *program, const char *const *arguments);

/* Wait for it, after ending it if it is @unwanted. Returns how it failed, or NULL. */
const char *child_finish(struct child *child, bool unwanted);

/* speed.c */
struct speed {
	const char *name;
	double instructions[SIDE_COUNT]; /* NAN where they cannot be counted */
	double ns[SIDE_COUNT];
	double change, low, high; /* in percent */
	const char *verdict;
};

struct speeds {
	size_t count;
	struct speed rows[MAX_HITS];
	int pairs;
};

/* Returns how the patched side failed, or NULL. */
const char *speeds_measure(struct speeds *speeds, const struct request *request,
			   const struct hits *hits);

/* right.c */
struct finding {
	uint64_t instructions, points, schedules, steps; /* that were tried */
	char *trial, *token, *text;			 /* @text is NULL if all is well */
};

void finding_seek(struct finding *finding, const struct request *request);

/* show.c. @speeds or @finding is NULL if that question was not answered. */
void show_text(const struct speeds *speeds, const struct finding *finding);
void show_json(const struct speeds *speeds, const struct finding *finding);
void show_plot(FILE *file, const void *data); /* a struct speeds */

#endif
