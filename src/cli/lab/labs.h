/*
 * The labs, and the files of labs/ that a student gets. They are compiled into the command.
 */
#ifndef CLI_LAB_LABS_H
#define CLI_LAB_LABS_H

#include <stddef.h>

struct lab {
	int number;
	int lesson; /* the one to read first */
	const char *title;
	void (*check)(void); /* see check.h */
};

/* NULL past the last. */
const struct lab *lab_at(size_t index);

/* The text of @lab's file that has @extension: "c" is its skeleton, and "h" its interface. */
const char *lab_file(const struct lab *lab, const char *extension);

/* Markdown, without a heading. */
const char *lab_task(const struct lab *lab);

/* The text of lab.h, which all labs share. */
const char *lab_common_header(void);

#endif
