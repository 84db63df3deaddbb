/*
 * The host's cycle counter, scaled to nanoseconds. Linux: native_sched_clock() and cyc2ns.
 */
#ifndef SIM_CYCLES_H
#define SIM_CYCLES_H

#include "sim/compiler.h"

/* Nanoseconds are zero + cycles * mult / 2^shift, as in the mapped page. All 0 if there is none. */
struct cycle_scale {
	uint64_t factor; /* the same rate, in 2^-32 ns */
	uint64_t zero;
	uint32_t mult;
	uint16_t shift;
};

/*
 * A scale that shows CLOCK_MONOTONIC's time now, or none if the host's kernel does not trust the
 * counter. The first call of a process spins for 2 ms, to measure the rate.
 */
struct cycle_scale cycle_scale_now(void);

/* The processor may read it a few instructions early or late. */
ALWAYS_INLINE uint64_t cycles_read(void)
{
#if defined(__x86_64__)
	return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
	uint64_t cycles;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(cycles));
	return cycles;
#else
	return 0;
#endif
}

/* Read it once all earlier instructions have run, so that it follows what another thread read. */
uint64_t cycles_read_ordered(void);

ALWAYS_INLINE uint64_t cycles_to_ns(const struct cycle_scale *scale, uint64_t cycles)
{
	return scale->zero + (uint64_t)((unsigned __int128)cycles * scale->factor >> 32);
}

#endif
