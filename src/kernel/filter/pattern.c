/*
 * Compiles the patterns of string terms, and matches subjects of any length against them.
 * Linux: filter_parse_regex(), the regex_match_*() functions and glob_match().
 */
#include "src/kernel/filter/pattern.h"

#include <string.h>

#define SET_BYTES (256 / 8)

static void drop_first(struct filter_span *span)
{
	span->start++;
	span->length--;
}

static bool has_wildcard(struct filter_span span)
{
	for (int i = 0; i < span.length; i++)
		if (strchr("*?[\\", span.start[i]))
			return true;
	return false;
}

void pattern_classify(const struct filter_term *term, struct filter_pattern *pattern)
{
	struct filter_span core;
	bool open_start, open_end;

	*pattern = (struct filter_pattern){ .literal = term->value, .inverted = term->op == OP_NE };
	if (term->op != OP_GLOB)
		return;
	/* An empty value starts with its closing quote, so these may look at the first byte. */
	if (*pattern->literal.start == '!') {
		pattern->inverted = true;
		drop_first(&pattern->literal);
	}
	/* The function tracer shares the kernel's code, and to it a leading digit is an index. */
	if (filter_is_digit(*pattern->literal.start))
		return;

	core = pattern->literal;
	open_start = *core.start == '*';
	if (open_start)
		drop_first(&core);
	open_end = core.length && core.start[core.length - 1] == '*';
	core.length -= open_end;

	if (has_wildcard(core)) {
		pattern->shape = PATTERN_GLOB;
		return;
	}
	pattern->literal = core;
	if (open_start)
		pattern->shape = open_end ? PATTERN_INFIX : PATTERN_SUFFIX;
	else if (open_end)
		pattern->shape = PATTERN_PREFIX;
}

/* Read the class after a '['. Returns what follows its ']', or NULL if there is none. */
static const char *read_set(const char *at, const char *end, uint8_t set[SET_BYTES])
{
	const bool complement = at < end && *at == '!';
	const char *first = at + complement;

	/* A ']' that comes first is a member, and so is a '-' that comes last. */
	for (at = first; at < end && (*at != ']' || at == first); at++) {
		unsigned int byte = (uint8_t)*at;

		if (end - at > 2 && at[1] == '-' && at[2] != ']')
			at += 2;
		for (; byte <= (uint8_t)*at; byte++)
			set[byte / 8] |= 1 << byte % 8;
	}
	for (int i = 0; complement && i < SET_BYTES; i++)
		set[i] = ~set[i];
	return at < end ? at + 1 : NULL;
}

static int read_glob(struct filter_pattern *pattern, struct filter_pool *pool)
{
	const char *at = pattern->literal.start, *end = at + pattern->literal.length;

	while (at < end) {
		struct pattern_token token = { .byte = *at++, .after_star = pattern->open_end };
		uint8_t set[SET_BYTES] = { 0 };
		const char *after_set = token.byte == '[' ? read_set(at, end, set) : NULL;

		if (after_set) {
			uint8_t *kept = pool_alloc(pool, sizeof(set));

			if (!kept)
				return -ENOMEM;
			token.set = memcpy(kept, set, sizeof(set));
			token.byte = 0;
			at = after_set;
		} else if (token.byte == '*') {
			pattern->open_end = true;
			continue;
		} else if (token.byte == '?') {
			token.byte = 0;
		} else if (token.byte == '\\') {
			if (at == end)
				break; /* it quotes the terminator, and so means nothing */
			token.byte = *at++;
		}
		pattern->open_end = false;
		pattern->tokens[pattern->token_count++] = token;
	}
	return 0;
}

static void read_literal(struct filter_pattern *pattern)
{
	const enum pattern_shape shape = pattern->shape;
	const bool open_start = shape == PATTERN_SUFFIX || shape == PATTERN_INFIX;

	pattern->token_count = pattern->literal.length;
	for (int i = 0; i < pattern->token_count; i++)
		pattern->tokens[i] = (struct pattern_token){ .byte = pattern->literal.start[i],
							     .after_star = open_start && !i };
	pattern->open_end = shape == PATTERN_PREFIX || shape == PATTERN_INFIX ||
			    (open_start && !pattern->token_count);
}

const struct filter_pattern *pattern_compile(const struct filter_term *term,
					     struct filter_pool *pool)
{
	struct filter_pattern *pattern =
		pool_alloc(pool, sizeof(*pattern) + term->value.length * sizeof(*pattern->tokens));

	if (!pattern)
		return NULL;
	pattern_classify(term, pattern);
	pattern->tokens = (struct pattern_token *)(pattern + 1);
	if (pattern->shape == PATTERN_GLOB)
		return read_glob(pattern, pool) ? NULL : pattern;
	read_literal(pattern);
	return pattern;
}

static bool run_matches(const struct pattern_token *token, size_t count, const char *subject)
{
	for (size_t i = 0; i < count; i++)
		if (!pattern_token_takes(&token[i], subject[i]))
			return false;
	return true;
}

/* The first place from @at to @last where the run matches, or NULL. */
static const char *find_run(const struct pattern_token *run, size_t count, const char *at,
			    const char *last)
{
	for (; at <= last; at++) {
		if (run->byte && (uint8_t)*at != run->byte)
			at = memchr(at, run->byte, last - at + 1);
		if (!at || run_matches(run, count, at))
			return at;
	}
	return NULL;
}

/*
 * Stars cut the pattern into runs of fixed length. The earliest place for each leaves the most room
 * for the rest, so no choice is ever undone, and the time is at most subject times longest run.
 */
static bool match_glob(const struct filter_pattern *pattern, const char *at, const char *end)
{
	const struct pattern_token *run = pattern->tokens, *stop = run + pattern->token_count;

	while (run < stop) {
		size_t count = 1;

		while (run + count < stop && !run[count].after_star)
			count++;
		if (count > (size_t)(end - at))
			return false;
		if (run->after_star && run + count == stop && !pattern->open_end)
			at = end - count;
		at = find_run(run, count, at, run->after_star ? end - count : at);
		if (!at)
			return false;
		at += count;
		run += count;
	}
	return at == end || pattern->open_end;
}

bool pattern_match(const struct filter_pattern *pattern, const char *subject, size_t length)
{
	const char *literal = pattern->literal.start;
	const size_t wanted = pattern->literal.length;

	if (length < (size_t)pattern->token_count)
		return false;
	switch (pattern->shape) {
	case PATTERN_EXACT:
		return length == wanted && !memcmp(subject, literal, wanted);
	case PATTERN_PREFIX:
		return !memcmp(subject, literal, wanted);
	case PATTERN_SUFFIX:
		return !memcmp(subject + length - wanted, literal, wanted);
	default:
		return match_glob(pattern, subject, subject + length);
	}
}
