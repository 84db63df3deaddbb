/*
 * Compiler hints and small arithmetic. Linux: include/linux/compiler.h, minmax.h and math64.h.
 */
#ifndef SIM_COMPILER_H
#define SIM_COMPILER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define COLD __attribute__((cold, noinline))
#define assume(condition) ((condition) ? (void)0 : __builtin_unreachable())
#define UNUSED __attribute__((unused))
#define PRINTF(string, first) __attribute__((format(printf, string, first)))

/* Whether ThreadSanitizer is on, as gcc and then clang say it. */
#if defined(__SANITIZE_THREAD__)
#define PERFSIM_TSAN
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define PERFSIM_TSAN
#endif
#endif

/* For a function that can run before ThreadSanitizer has started, or has set its thread up. */
#if defined(PERFSIM_TSAN) && defined(__clang__)
#define BEFORE_TSAN __attribute__((disable_sanitizer_instrumentation))
#else
#define BEFORE_TSAN __attribute__((no_sanitize("thread")))
#endif

#define CACHE_LINE 64
#define SIM_PAGE_SIZE 4096UL /* the simulated machine's, whatever the host's is */

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* Orders this thread's accesses as an interrupt on the same CPU sees them. It emits no code. */
#define barrier() __atomic_signal_fence(__ATOMIC_SEQ_CST)

/* Hide where @variable's value came from, so that no work on it is hoisted above here. */
#define opaque(variable) __asm__ volatile("" : "+r"(variable))

/*
 * On x86 every load acquires and every store releases, so these only have to restrain the compiler,
 * as Linux's do. GCC makes longer code of the atomic builtins: it keeps each address in a register.
 * add_release() is for a word that only this thread writes.
 */
#if defined(__x86_64__) && !defined(PERFSIM_TSAN)
#define READ_ONCE(place) (*(const volatile __typeof__(place) *)&(place))
#define WRITE_ONCE(place, value) ((void)(*(volatile __typeof__(place) *)&(place) = (value)))
#define load_acquire(place)                                  \
	({                                                   \
		const __auto_type loaded = READ_ONCE(place); \
		barrier();                                   \
		loaded;                                      \
	})
#define store_release(place, value) (barrier(), WRITE_ONCE(place, value))
#define add_release(place, amount) (barrier(), (place) += (amount), barrier())
#else
#define READ_ONCE(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define WRITE_ONCE(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELAXED)
#define load_acquire(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define store_release(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELEASE)
#define add_release(place, amount) store_release(place, READ_ONCE(place) + (amount))
#endif

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

/* @unit is a power of two. */
static inline uint64_t round_up(uint64_t value, uint64_t unit)
{
	return (value + unit - 1) & ~(unit - 1);
}

static inline bool is_power_of_2(uint64_t value)
{
	return value && !(value & (value - 1));
}

/* a * b / c, with no overflow on the way. */
static inline uint64_t mul_div(uint64_t a, uint64_t b, uint64_t c)
{
	return (uint64_t)((unsigned __int128)a * b / c);
}

#endif
