/*
 * Words that one CPU changes, from any of its contexts. Each change is a single instruction, so
 * an interrupt cannot split it, and on x86 it needs no lock prefix. Linux: asm/local.h.
 */
#ifndef SIM_LOCAL_H
#define SIM_LOCAL_H

#include "sim/compiler.h"

#ifdef __x86_64__

ALWAYS_INLINE void local_add(uint64_t *word, uint64_t amount)
{
	__asm__ volatile("addq %1, %0" : "+m"(*word) : "er"(amount));
}

ALWAYS_INLINE uint64_t local_add_return(uint64_t *word, uint64_t amount)
{
	uint64_t before = amount;

	__asm__ volatile("xaddq %1, %0" : "+m"(*word), "+r"(before) : : "memory");
	return before + amount;
}

/* Store @value if the word is still *@expected; otherwise update *@expected. */
ALWAYS_INLINE bool local_try_cmpxchg(uint64_t *word, uint64_t *expected, uint64_t value)
{
	uint64_t found = *expected;
	bool stored;

	__asm__ volatile("cmpxchgq %3, %1"
			 : "=@ccz"(stored), "+m"(*word), "+a"(found)
			 : "r"(value)
			 : "memory");
	if (unlikely(!stored)) /* so that success does not wait for the result */
		*expected = found;
	return stored;
}

#else

ALWAYS_INLINE uint64_t local_add_return(uint64_t *word, uint64_t amount)
{
	barrier();
	const uint64_t after = __atomic_add_fetch(word, amount, __ATOMIC_RELAXED);

	barrier();
	return after;
}

ALWAYS_INLINE void local_add(uint64_t *word, uint64_t amount)
{
	__atomic_add_fetch(word, amount, __ATOMIC_RELAXED);
}

ALWAYS_INLINE bool local_try_cmpxchg(uint64_t *word, uint64_t *expected, uint64_t value)
{
	barrier();
	const bool stored = __atomic_compare_exchange_n(word, expected, value, false,
							__ATOMIC_RELAXED, __ATOMIC_RELAXED);

	barrier();
	return stored;
}

#endif

ALWAYS_INLINE uint64_t local_xchg(uint64_t *word, uint64_t value)
{
	uint64_t before = READ_ONCE(*word);

	while (!local_try_cmpxchg(word, &before, value))
		continue;
	return before;
}

#endif
