/*
 * Matches a short pattern against a string that may lie anywhere in a record, and have any length.
 * Linux: filter_pred_strloc() and filter_pred_strrelloc(), which go a byte at a time.
 *
 * The string is seen through a window of 16 bytes. Near the record's end the window starts before
 * the string, so that nothing past the end is read. strings.c has the same rules, plainly.
 */
#include "src/kernel/filter/name.h"

struct window {
	name_vector bytes;
	uint32_t skip; /* those before the place that was asked for */
};

ALWAYS_INLINE struct window window_at(const uint8_t *record, size_t size, size_t start)
{
	const size_t from = min_u64(start, size - NAME_SIZE);

	return (struct window){ name_load(record + from), start - from };
}

/* A bit for each byte of the pattern's head that is not in @bytes, if it starts at @place. */
ALWAYS_INLINE uint32_t head_misses(const struct filter_name_test *test, name_vector bytes,
				   uint32_t place)
{
	const name_vector head =
		name_load((const char *)test + offsetof(struct filter_name_test, head) - place);

	return ~name_bits((name_vector)(bytes == head)) >> place & test->head_bits;
}

/* A bit for each of the first @count bytes of a window. */
ALWAYS_INLINE uint32_t first_bits(size_t count)
{
	return (1u << min_u64(count, NAME_SIZE)) - 1;
}

/* Each of these returns whether the string matches, or this if a window is too small to tell. */
#define UNDECIDED (-1)

/* A string that fills its room has no terminator to agree. */
ALWAYS_INLINE int match_start(const struct filter_name_test *test, const uint8_t *record,
			      size_t size, struct string_place place)
{
	const struct window window = window_at(record, size, place.start);

	return (place.length >= test->head_length) &
	       !(head_misses(test, window.bytes, window.skip) & first_bits(place.length));
}

/* The last byte is taken for the terminator. The pattern is not empty. */
ALWAYS_INLINE int match_end(const struct filter_name_test *test, const uint8_t *record, size_t size,
			    struct string_place place)
{
	if (place.length <= test->head_length)
		return false;

	const struct window window =
		window_at(record, size, place.start + place.length - 1 - test->head_length);

	return !head_misses(test, window.bytes, window.skip);
}

/* The whole pattern, which is not empty, is tried only where its first and last bytes fit. */
ALWAYS_INLINE int match_inside(const struct filter_name_test *test, const uint8_t *record,
			       size_t size, struct string_place place)
{
	const uint32_t last = test->head_length - 1;

	for (;;) {
		const struct window window = window_at(record, size, place.start);
		const uint32_t lasts =
			name_bits((name_vector)(window.bytes == test->probes[last].low));
		uint32_t fits = name_bits((name_vector)(window.bytes == test->probes[0].low));

		fits &= ((lasts >> window.skip & first_bits(place.length)) >> last) << window.skip;
		for (; fits; fits &= fits - 1)
			if (!head_misses(test, window.bytes, __builtin_ctz(fits)))
				return true;
		if (likely(place.length <= NAME_SIZE))
			return false;
		place.start += NAME_SIZE - last;
		place.length -= NAME_SIZE - last;
	}
}

/* Any pattern, if the string ends in its first window. */
ALWAYS_INLINE int match_short(const struct filter_name_test *test, const uint8_t *record,
			      size_t size, struct string_place place)
{
	const struct window window = window_at(record, size, place.start);
	uint32_t ends = nul_ends(test, window.bytes) >> window.skip;

	if (likely(place.length <= NAME_SIZE))
		ends |= 1u << place.length;
	else if (!ends)
		return UNDECIDED;
	return match_within(test, window.bytes, window.skip, ends << window.skip);
}

#define IN_DYNAMIC dynamic_place(pred, record, size, pred->name->base)
#define IN_ARRAY array_place(pred, size)

#define DEFINE_TEST(function, match, place)                                                     \
	static int function(const struct filter_pred *pred, const uint8_t *record, size_t size, \
			    const struct perfsim_filter_env *env)                               \
	{                                                                                       \
		const int result = likely(size >= NAME_SIZE)                                    \
					   ? match(pred->name, record, size, place)             \
					   : UNDECIDED;                                         \
                                                                                                \
		if (unlikely(result == UNDECIDED))                                              \
			return pred->name->otherwise(pred, record, size, env);                  \
		return result ^ pred->name->negate;                                             \
	}
DEFINE_TEST(test_dynamic_start, match_start, IN_DYNAMIC)
DEFINE_TEST(test_dynamic_end, match_end, IN_DYNAMIC)
DEFINE_TEST(test_dynamic_inside, match_inside, IN_DYNAMIC)
DEFINE_TEST(test_dynamic_short, match_short, IN_DYNAMIC)
DEFINE_TEST(test_array_start, match_start, IN_ARRAY)
DEFINE_TEST(test_array_inside, match_inside, IN_ARRAY)
DEFINE_TEST(test_array_short, match_short, IN_ARRAY)

filter_test_fn *window_bind(struct filter_name_test *test, const struct filter_pred *pred,
			    const struct filter_field *field)
{
	const enum pattern_shape shape = pred->pattern->shape;
	const bool is_dynamic = field->kind != FIELD_ARRAY;

	test->otherwise = pred->test;
	test->base = field->kind == FIELD_REL_LOC ? field->offset + field->size : 0;
	test->nul_bits = UINT32_MAX;
	if (shape == PATTERN_EXACT || shape == PATTERN_PREFIX)
		return is_dynamic ? test_dynamic_start : test_array_start;
	/* These two look past a NUL. Without a byte to look for, they match whatever they see. */
	if (shape == PATTERN_SUFFIX && test->head_length && is_dynamic)
		return test_dynamic_end;
	if (shape == PATTERN_INFIX && test->head_length && (is_dynamic || field->size))
		return is_dynamic ? test_dynamic_inside : test_array_inside;
	return is_dynamic ? test_dynamic_short : test_array_short;
}
