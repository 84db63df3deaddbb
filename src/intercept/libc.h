/*
 * Defining a call of libc, and reaching the definition that ours hides. The library is for 64-bit
 * systems, where each NAME64 call is NAME under another name.
 */
#ifndef INTERCEPT_LIBC_H
#define INTERCEPT_LIBC_H

#include "sim/compiler.h"

#include <errno.h>
#include <perfsim/base.h>

_Static_assert(sizeof(long) == 8, "perfsim::intercept needs a 64-bit system");

/* Every argument of the calls here is a word in a register, so one type serves for all of them. */
typedef long libc_fn(long first, ...);

struct libc_symbol {
	const char *name;
	libc_fn *function;
};

libc_fn *libc_find(struct libc_symbol *symbol);

/* Call libc's own @name. The linker gathers the symbols, so that all can be found at start-up. */
#define REAL(name, first, ...)                                                                     \
	({                                                                                         \
		static struct libc_symbol symbol = { #name, NULL };                                \
		static struct libc_symbol *listed __attribute__((section("libc_symbols"), used)) = \
			&symbol;                                                                   \
		libc_find (&symbol)((long)(first), ##__VA_ARGS__);                                 \
	})

/* The C name is our own, so that libc's attributes, such as nonnull, do not apply to it. */
#define INTERCEPT(type, name, ...)                               \
	PERFSIM_API type our_##name(__VA_ARGS__) __asm__(#name); \
	type our_##name(__VA_ARGS__)

#define ALIAS(name, same_as)                                            \
	PERFSIM_API __typeof__(our_##same_as) our_##name __asm__(#name) \
		__attribute__((alias(#same_as)))

/* What glibc calls when _FORTIFY_SOURCE finds a buffer too small. */
void __chk_fail(void) __attribute__((noreturn));

/* Turn a result or a negative errno into what libc returns, and back. */
static inline long libc_result(long result)
{
	if (result >= 0 || result <= -4096)
		return result;
	errno = (int)-result;
	return -1;
}

static inline long kernel_result(long result)
{
	return result == -1 ? -errno : result;
}

#endif
