/*
 * Measuring the rate of the host's cycle counter. Linux: native_calibrate_tsc() and
 * set_cyc2ns_scale().
 */
#include "sim/cycles.h"
#include "sim/cancel.h"
#include "sim/clock.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define CALIBRATION_NS 2000000
#define READINGS 64
#define MOST_SHIFT 31 /* so that a reader's arithmetic on the page's fields fits in 64 bits */

static struct cycle_scale rate; /* with no zero */

uint64_t cycles_read_ordered(void)
{
#if defined(__x86_64__)
	__builtin_ia32_lfence();
#elif defined(__aarch64__)
	__asm__ volatile("isb" ::: "memory");
#endif
	return cycles_read();
}

/* The host keeps time by the counter only if it has one rate, and is the same on every CPU. */
static bool host_trusts_counter(void)
{
	FILE *file =
		fopen("/sys/devices/system/clocksource/clocksource0/current_clocksource", "re");
	char name[32] = "";

	if (!file)
		return false;

	const bool is_read = fgets(name, sizeof(name), file);

	fclose(file);
	return is_read && (strcmp(name, "tsc\n") == 0 || strcmp(name, "arch_sys_counter\n") == 0);
}

struct instant {
	uint64_t cycles, ns;
};

/* Both clocks at once: of many readings, the one that took least time. */
static struct instant read_both(void)
{
	struct instant best = { 0 };
	uint64_t shortest = UINT64_MAX;

	for (int i = 0; i < READINGS; i++) {
		const uint64_t before = cycles_read_ordered();
		const uint64_t ns = host_clock(CLOCK_MONOTONIC);
		const uint64_t taken = cycles_read_ordered() - before;

		if (taken < shortest) {
			shortest = taken;
			best = (struct instant){ before + taken / 2, ns };
		}
	}
	return best;
}

static void calibrate(void)
{
	CANCEL_HELD();

	if (!host_trusts_counter())
		return;

	const struct instant first = read_both();
	struct instant last = first;

	while (last.ns - first.ns < CALIBRATION_NS)
		last = read_both();
	if (last.cycles <= first.cycles)
		return;

	uint64_t mult = mul_div(last.ns - first.ns, 1ULL << MOST_SHIFT, last.cycles - first.cycles);
	uint16_t shift = MOST_SHIFT;

	for (; mult > UINT32_MAX; mult >>= 1)
		shift--;
	rate = (struct cycle_scale){ .factor = mult << (32 - shift), .mult = mult, .shift = shift };
}

struct cycle_scale cycle_scale_now(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, calibrate);

	struct cycle_scale scale = rate;

	if (scale.factor) {
		const struct instant now = read_both();

		scale.zero = now.ns - cycles_to_ns(&rate, now.cycles);
	}
	return scale;
}
