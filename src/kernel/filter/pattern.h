/*
 * The quoted side of a string term, compiled. Linux: struct regex, and lib/glob.c.
 */
#ifndef KERNEL_FILTER_PATTERN_H
#define KERNEL_FILTER_PATTERN_H

#include "src/kernel/filter/syntax.h"

enum pattern_shape {
	PATTERN_EXACT,
	PATTERN_PREFIX,
	PATTERN_SUFFIX,
	PATTERN_INFIX,
	PATTERN_GLOB
};

/* What one byte of the subject must be. */
struct pattern_token {
	const uint8_t *set; /* 256 bits, for [...] */
	uint8_t byte;	    /* 0 for any, or if there is a set */
	bool after_star;
};

struct filter_pattern {
	enum pattern_shape shape;
	bool inverted;		    /* by "!=", or a leading '!' */
	bool open_end;		    /* it ends in a star */
	struct filter_span literal; /* without the stars of its shape */
	struct pattern_token *tokens;
	int token_count;
};

static inline bool pattern_token_takes(const struct pattern_token *token, uint8_t byte)
{
	if (token->byte)
		return token->byte == byte;
	return !token->set || token->set[byte / 8] >> byte % 8 & 1;
}

/* The shape and literal alone, which need no memory. */
void pattern_classify(const struct filter_term *term, struct filter_pattern *pattern);

/* Returns NULL if memory runs out. */
const struct filter_pattern *pattern_compile(const struct filter_term *term,
					     struct filter_pool *pool);

/* Whether the @length bytes at @subject match, before any inversion. A NUL is an ordinary byte. */
bool pattern_match(const struct filter_pattern *pattern, const char *subject, size_t length);

#endif
