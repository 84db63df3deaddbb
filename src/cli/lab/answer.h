/*
 * The student's answer as a program: building it, loading it, and the names of its parts.
 *
 * gcc compiles it with ThreadSanitizer's calls before each access, but without that library. Each
 * function that it leaves undefined, and for which the command has a GIVEN(), is linked to that.
 */
#ifndef CLI_LAB_ANSWER_H
#define CLI_LAB_ANSWER_H

#include "src/cli/lab/verdict.h"

/* A variable or a function. Addresses count from the start of the library. */
struct answer_symbol {
	char name[64];
	size_t start, size;
	bool is_variable; /* and not a constant */
};

struct answer {
	char *source; /* or NULL, if it could not be read */
	int library;  /* a descriptor */
	struct answer_symbol *symbols;
	size_t symbol_count;
	size_t code_start, code_size;
	int *lines; /* for each byte of the code */
};

extern struct answer answer;

/* build.c: fill in the answer from @folder, or give a verdict and return false. */
bool answer_build(const struct lab *lab, const char *folder);

/* process.c: run @lab's checker in a process of its own. After it, there is a verdict. */
void answer_check(const struct lab *lab, const char *page);

/* load.c, in that process */

/* Returns false with a verdict. */
bool answer_load(void);

/* Give every variable its first value again. */
void answer_reset(void);

/* Whether all these bytes are in the library. */
bool answer_holds(const void *start, size_t size);

/* The variable that holds the byte at @address, with that byte's offset, or NULL. */
const struct answer_symbol *answer_variable(const void *address, size_t *offset);

/* @address as an offset in the code, which is not below code_size if it is elsewhere. */
size_t answer_code_offset(const void *address);

#endif
