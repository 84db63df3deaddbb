/*
 * Replay tokens, such as 4kq-p1c.2.2f-0x93ma: the scenario, a letter for the method with the
 * numbers that make its choices again, and a hash of the steps that followed. All is in base 36.
 */
#ifndef SIM_EXPLORE_TOKEN_H
#define SIM_EXPLORE_TOKEN_H

#include "sim/explore/run.h"

#define TOKEN_NUMBERS 120

enum token_kind {
	TOKEN_NONE,
	TOKEN_PCT = 'p',	 /* seed, priority changes, expected steps */
	TOKEN_CHOICES = 'x',	 /* for each unusual choice: steps since the last, and the choice */
	TOKEN_INSTRUCTION = 'i', /* instructions before the interrupt; none for after the body */
};

struct token {
	enum token_kind kind;
	size_t count;
	uint64_t numbers[TOKEN_NUMBERS];
	uint64_t trail;
};

/* Add a number. A token that overflows is not written. */
void token_add(struct token *token, uint64_t number);

/* Put the token of the run that has just failed in its report. */
void token_write(const struct run *run, const struct token *token);

/**
 * Read the token that the search or the environment gives. Its kind is TOKEN_NONE if there is none
 * for this scenario.
 *
 * @return 0, -EINVAL or -ENOENT.
 */
int token_read(const struct run *run, struct token *token);

/* Returns the @result of replaying @token, or -ESTALE if the run was not the one that it names. */
int token_check_replay(const struct run *run, const struct token *token, int result);

#endif
