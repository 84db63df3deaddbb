/*
 * What is counted. An instruction is at most one of each class, however many accesses it makes.
 */
#ifndef RUN_TRANSLATE_CLASSES_H
#define RUN_TRANSLATE_CLASSES_H

#include <stdint.h>

enum count_class {
	INSTRUCTIONS,
	CONDITIONALS,
	JUMPS, /* every other branch, with calls and returns */
	LOADS,
	STORES,
	CLASSES,
};

struct tally {
	uint64_t of[CLASSES];
};

#endif
