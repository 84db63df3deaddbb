/*
 * Looking for a word that is not zero. The usual answer is no, so whole blocks are ORed together
 * and tested once. Linux: intel_bts_first_wrap() in tools/perf/arch/x86/util/intel-bts.c.
 */
#include "sim/compiler.h"
#include "src/user/aux/reader.h"

typedef uint64_t loose_word __attribute__((aligned(1), may_alias));

bool aux_any_word_scalar(const void *words, size_t count)
{
	const loose_word *word = words;

	for (size_t i = 0; i < count; i++)
		if (word[i])
			return true;
	return false;
}

enum {
	BLOCK_VECTORS = 16
};

/* The body of a search with vectors of @width bytes. */
#define SEARCH_BLOCKS(width, words, count)                                                  \
	typedef uint64_t vector __attribute__((vector_size(width), aligned(1), may_alias)); \
	const size_t lanes = (width) / sizeof(uint64_t);                                    \
	const vector *block = (words);                                                      \
	size_t left = (count);                                                              \
                                                                                            \
	for (; left >= BLOCK_VECTORS * lanes; left -= BLOCK_VECTORS * lanes) {              \
		vector even = block[0], odd = block[1];                                     \
                                                                                            \
		_Pragma("GCC unroll 8") for (size_t i = 2; i < BLOCK_VECTORS; i += 2)       \
		{                                                                           \
			even |= block[i];                                                   \
			odd |= block[i + 1];                                                \
		}                                                                           \
		if (any_lane_##width(even | odd))                                           \
			return true;                                                        \
		block += BLOCK_VECTORS;                                                     \
	}                                                                                   \
	return aux_any_word_scalar(block, left)

#define any_lane_16(all) ((all)[0] | (all)[1])

bool aux_any_word_vector(const void *words, size_t count)
{
	SEARCH_BLOCKS(16, words, count);
}

#ifdef __x86_64__
#include <immintrin.h>

#define any_lane_32(all) (!_mm256_testz_si256((__m256i)(all), (__m256i)(all)))

__attribute__((target("avx2"))) static bool any_word_avx2(const void *words, size_t count)
{
	SEARCH_BLOCKS(32, words, count);
}
#endif

bool aux_any_word(const void *words, size_t count)
{
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx2"))
		return any_word_avx2(words, count);
#endif
	return aux_any_word_vector(words, count);
}
