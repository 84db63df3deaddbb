/*
 * Patterns on names: strings of up to 16 bytes, which fit in one vector.
 */
#ifndef KERNEL_FILTER_NAME_H
#define KERNEL_FILTER_NAME_H

#include "src/kernel/filter/filter.h"
#include "src/kernel/filter/pattern.h"

#define NAME_SIZE 16

typedef uint8_t name_vector __attribute__((vector_size(NAME_SIZE)));

/* Bit i is set if byte i of @flags, which is 0 or 0xff, is. */
static inline uint32_t name_bits_portable(name_vector flags)
{
	const name_vector weights = { 1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128 };
	const uint64_t add_bytes = UINT64_MAX / 0xff;
	uint64_t halves[2];

	flags &= weights;
	memcpy(halves, &flags, sizeof(halves));
	return halves[0] * add_bytes >> 56 | halves[1] * add_bytes >> 56 << 8;
}

ALWAYS_INLINE uint32_t name_bits(name_vector flags)
{
#ifdef __SSE2__
	return __builtin_ia32_pmovmskb128((char __attribute__((vector_size(NAME_SIZE))))flags);
#else
	return name_bits_portable(flags);
#endif
}

/*
 * @step is on the task's name if @is_comm; otherwise NAME_SIZE bytes from its field are readable.
 * @pattern has at most NAME_SIZE tokens.
 */
int name_bind(struct filter_step *step, const struct filter_pattern *pattern, bool is_comm,
	      struct filter_pool *pool);

#endif
