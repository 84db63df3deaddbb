/*
 * The plain evaluator that the fast one must always agree with.
 */
#ifndef TESTS_FILTER_REFERENCE_H
#define TESTS_FILTER_REFERENCE_H

#include <perfsim/filter.h>

/* As perfsim_filter_match(), from what the parser read and nothing that was made from that. */
bool reference_match(const struct perfsim_filter *filter, const uint8_t *record, size_t size,
		     const struct perfsim_filter_env *env);

/* The corpus's records under other declarations, for shapes of field that its event lacks. */
extern const struct perfsim_format odd_format;

#endif
