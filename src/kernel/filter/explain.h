/*
 * How the pieces of a filter are written, in its program and in warnings.
 */
#ifndef KERNEL_FILTER_EXPLAIN_H
#define KERNEL_FILTER_EXPLAIN_H

#include "sim/text.h"
#include "src/kernel/filter/syntax.h"

/* Control characters are escaped, so that a test or a warning stays on its line. */
void explain_span(struct text *out, struct filter_span span);

/* @value has the width of @term's field, and is shown with its sign. */
void explain_number(struct text *out, const struct filter_term *term, uint64_t value);

#endif
