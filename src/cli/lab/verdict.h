/*
 * What a check finds. It is in memory that the command shares with the process that runs the
 * answer, so it holds no pointers, and it outlasts any way in which that process can end.
 */
#ifndef CLI_LAB_VERDICT_H
#define CLI_LAB_VERDICT_H

#include "src/cli/cli.h"
#include "src/cli/lab/labs.h"

struct verdict {
	char kind[32]; /* "pass", or as in docs/labs.md; empty until there is one */
	int rule, line;
	char message[1024];
	char story[512]; /* of the attack in progress */
	char interleaving[4096];
	char timeline[32768];
	char compiler[8192];  /* its errors and warnings */
	char printed[1024];   /* the start of what the answer printed */
	char page_error[512]; /* why the timeline could not be written as a page */
	uint32_t attacks, sampled_attacks;
	uint64_t runs;
};

extern struct verdict *verdict;

/* Make the verdict, which is empty at first. */
void verdict_open(void);

/* Give the verdict, unless there is one. Returns false, for a step of the check that has failed. */
bool verdict_give(const char *kind, const char *format, ...) PRINTF(2, 3);

bool verdict_is_pass(void);

/* @source is the student's text, or NULL. */
void verdict_print(const struct lab *lab, const char *source);
void verdict_print_json(const struct lab *lab);

#endif
