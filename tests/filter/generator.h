/*
 * Seeded random filters, with values taken from real records so that terms go both ways.
 */
#ifndef TESTS_FILTER_GENERATOR_H
#define TESTS_FILTER_GENERATOR_H

#include "tests/filter/corpus.h"

#define GENERATED_SIZE 4200 /* a little over the limit */

struct generator {
	uint64_t state;
	const struct corpus *corpus;
	const struct perfsim_format *format; /* the corpus's, or another view of its records */
};

/* A number below @limit. */
uint32_t generator_below(struct generator *generator, uint32_t limit);

/* A filter that is meant to be valid. */
void generate_filter(struct generator *generator, char text[GENERATED_SIZE]);

/* Make a few typing mistakes in @text. */
void generate_damage(struct generator *generator, char text[GENERATED_SIZE]);

#endif
