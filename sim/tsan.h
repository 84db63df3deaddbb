/*
 * Telling ThreadSanitizer what it cannot see. The installed library is not built with it, but a
 * user's test may be, so its functions are weak: they are NULL in any other process.
 */
#ifndef SIM_TSAN_H
#define SIM_TSAN_H

#include "sim/compiler.h"

extern void __tsan_acquire(void *address) __attribute__((weak));
extern void __tsan_release(void *address) __attribute__((weak));
extern void __tsan_write_range(void *address, unsigned long size) __attribute__((weak));

static inline bool tsan_is_watching(void)
{
	return unlikely(__tsan_acquire != NULL);
}

/* What came before a release of @address comes before what follows a later acquire of it. */
static inline void tsan_acquire(const void *address)
{
	if (tsan_is_watching())
		__tsan_acquire((void *)address);
}

static inline void tsan_release(const void *address)
{
	if (tsan_is_watching())
		__tsan_release((void *)address);
}

/* Whether the process has it, and it cannot see the library's own accesses. */
static inline bool tsan_is_blind(void)
{
#ifdef PERFSIM_TSAN
	return false;
#else
	return tsan_is_watching();
#endif
}

#endif
