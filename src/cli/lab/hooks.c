/*
 * The calls that gcc puts into an answer: one for each basic block, one before each access, and one
 * in place of each atomic operation. Only one thread runs at a time, so those need no atomics here.
 */
#include "src/cli/lab/run.h"

#include <string.h>

GIVEN(void, __sanitizer_cov_trace_pc, (void))
{
	GIVEN_ENTER();
}

GIVEN(void, __tsan_init, (void))
{
}

GIVEN(void, __tsan_func_entry, (void *caller UNUSED))
{
}

GIVEN(void, __tsan_func_exit, (void))
{
}

static void access_plainly(const void *address, size_t size, bool writes)
{
	call_access(&(struct access){ .address = address,
				      .size = size,
				      .reads = !writes,
				      .writes = writes,
				      .is_bytes = size & (size - 1) });
}

#define PLAIN_HOOKS(suffix, parameters, size)         \
	GIVEN(void, __tsan_read##suffix, parameters)  \
	{                                             \
		GIVEN_ENTER();                        \
		access_plainly(address, size, false); \
	}                                             \
	GIVEN(void, __tsan_write##suffix, parameters) \
	{                                             \
		GIVEN_ENTER();                        \
		access_plainly(address, size, true);  \
	}

PLAIN_HOOKS(1, (void *address), 1)
PLAIN_HOOKS(2, (void *address), 2)
PLAIN_HOOKS(4, (void *address), 4)
PLAIN_HOOKS(8, (void *address), 8)
PLAIN_HOOKS(16, (void *address), 16)
PLAIN_HOOKS(_range, (void *address, size_t size), size)

typedef unsigned __int128 word;

struct atomic {
	struct access access;
	bool is_shared;
	word found;
};

static void set_order(struct access *access, int order)
{
	order &= 0xff; /* the rest are gcc's flags */
	access->acquires = order != __ATOMIC_RELAXED && order != __ATOMIC_RELEASE;
	access->releases = order >= __ATOMIC_RELEASE;
}

/* Take the step, and look at what is there. */
static struct atomic atomic_begin(void *address, size_t size, bool reads, bool writes)
{
	struct atomic atomic = { .access = { .address = address,
					     .size = size,
					     .reads = reads,
					     .writes = writes,
					     .is_atomic = true } };

	atomic.is_shared = call_prepare(&atomic.access);
	memcpy(&atomic.found, address, size);
	return atomic;
}

/* Store @value, if the operation writes. Returns what was there. */
static word atomic_end(struct atomic *atomic, word value, int order)
{
	struct access *access = &atomic->access;

	if (access->writes)
		memcpy((void *)access->address, &value, access->size);
	set_order(access, order);
	access->acquires &= access->reads;
	access->releases &= access->writes;
	if (atomic->is_shared) {
		call_report(access, atomic->found);
	} else if (access->acquires && access->releases) {
		call_report(&(struct access){ .acquires = true, .releases = true }, 0);
	}
	return atomic->found;
}

static bool compare_exchange(void *address, size_t size, void *expected, word value, int order,
			     int failure_order)
{
	struct atomic atomic = atomic_begin(address, size, true, true);
	const bool matches = memcmp(address, expected, size) == 0;

	atomic.access.writes = matches;
	memcpy(expected, &atomic.found, size);
	atomic_end(&atomic, value, matches ? order : failure_order);
	return matches;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): some arguments are types */
#define UPDATE_HOOK(bits, type, name, result)                                             \
	GIVEN(type, __tsan_atomic##bits##_##name, (void *address, type value, int order)) \
	{                                                                                 \
		GIVEN_ENTER();                                                            \
		struct atomic atomic = atomic_begin(address, sizeof(type), true, true);   \
		return atomic_end(&atomic, result, order);                                \
	}

#define EXCHANGE_HOOK(bits, type, name)                                                  \
	GIVEN(bool, __tsan_atomic##bits##_compare_exchange_##name,                       \
	      (void *address, void *expected, type value, int order, int failure_order)) \
	{                                                                                \
		GIVEN_ENTER();                                                           \
		return compare_exchange(address, sizeof(type), expected, value, order,   \
					failure_order);                                  \
	}

#define ATOMIC_HOOKS(bits, type)                                                         \
	GIVEN(type, __tsan_atomic##bits##_load, (void *address, int order))              \
	{                                                                                \
		GIVEN_ENTER();                                                           \
		struct atomic atomic = atomic_begin(address, sizeof(type), true, false); \
		return atomic_end(&atomic, 0, order);                                    \
	}                                                                                \
	GIVEN(void, __tsan_atomic##bits##_store, (void *address, type value, int order)) \
	{                                                                                \
		GIVEN_ENTER();                                                           \
		struct atomic atomic = atomic_begin(address, sizeof(type), false, true); \
		atomic_end(&atomic, value, order);                                       \
	}                                                                                \
	UPDATE_HOOK(bits, type, exchange, value)                                         \
	UPDATE_HOOK(bits, type, fetch_add, atomic.found + value)                         \
	UPDATE_HOOK(bits, type, fetch_sub, atomic.found - value)                         \
	UPDATE_HOOK(bits, type, fetch_and, (atomic.found & value))                       \
	UPDATE_HOOK(bits, type, fetch_or, atomic.found | value)                          \
	UPDATE_HOOK(bits, type, fetch_xor, atomic.found ^ value)                         \
	UPDATE_HOOK(bits, type, fetch_nand, ~(atomic.found & value))                     \
	EXCHANGE_HOOK(bits, type, strong)                                                \
	EXCHANGE_HOOK(bits, type, weak)
/* NOLINTEND(bugprone-macro-parentheses) */

ATOMIC_HOOKS(8, uint8_t)
ATOMIC_HOOKS(16, uint16_t)
ATOMIC_HOOKS(32, uint32_t)
ATOMIC_HOOKS(64, uint64_t)
ATOMIC_HOOKS(128, word)

GIVEN(void, __tsan_atomic_thread_fence, (int order))
{
	struct access fence = { 0 };

	GIVEN_ENTER();
	set_order(&fence, order);
	lab_note("Line %d is a fence.", lab_line());
	call_report(&fence, 0);
}

GIVEN(void, __tsan_atomic_signal_fence, (int order UNUSED))
{
}
