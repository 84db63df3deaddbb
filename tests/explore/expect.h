/*
 * Asserting on what a search or a sweep reports.
 */
#ifndef TESTS_EXPLORE_EXPECT_H
#define TESTS_EXPLORE_EXPECT_H

#include "tests/support/shell.h"
#include "tests/support/test.h"

#include <perfsim/perfsim.h>
#include <stdlib.h>

#define SCENARIO(...) PERFSIM_OPTIONS(scenario, __VA_ARGS__)
#define SEARCH(...) PERFSIM_OPTIONS(search, __VA_ARGS__)
#define EXHAUSTIVE(...) SEARCH(.method = PERFSIM_EXHAUSTIVE, __VA_ARGS__)
#define SWEEP(...) PERFSIM_OPTIONS(sweep_options, __VA_ARGS__)

static struct perfsim_report report;

#define assert_result(call, wanted)                                                  \
	do {                                                                         \
		const int result = (call);                                           \
		if (result != (wanted))                                              \
			ck_abort_msg("%d, not %d: %s", result, wanted, report.text); \
	} while (0)

#define assert_passes(call) assert_result(call, 0)

#define assert_fails(call, its_kind, part_of_message)             \
	do {                                                      \
		assert_result(call, 1);                           \
		ck_assert_str_eq(report.kind, its_kind);          \
		assert_contains(report.message, part_of_message); \
	} while (0)

/* The size of a test: docs/exploring.md says how to ask for the long form. */
static inline uint64_t quick_or_full(uint64_t quick, uint64_t full)
{
	return getenv("PERFSIM_TEST_FULL") ? full : quick;
}

/* Skip the test, saying why, if the last sweep could not step through instructions. */
static inline void need_instructions(void)
{
	if (report.method == PERFSIM_POINTS)
		test_skip(
			"no trap flag here: not x86-64, or under ThreadSanitizer, gdb or valgrind");
}

#endif
