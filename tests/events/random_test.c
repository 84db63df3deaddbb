/*
 * Seeded random sequences of calls keep every rule that model.c checks.
 */
#include "tests/events/model.h"
#include "tests/support/test.h"

enum {
	SEQUENCES = 100,
	CHOICES = 3000,
};

TEST_LOOP(random_calls_conserve_counts_and_leak_nothing, 4)
{
	struct model_totals totals = { 0 };
	uint64_t seed = _i;
	uint8_t choices[CHOICES];

	for (int sequence = 0; sequence < SEQUENCES; sequence++) {
		for (size_t i = 0; i < sizeof(choices); i++)
			choices[i] = test_random(&seed);
		model_run(choices, sizeof(choices), &totals);
	}
	ck_assert_uint_gt(totals.opened, 10 * SEQUENCES);
	ck_assert_uint_gt(totals.counted, 10 * SEQUENCES);
	ck_assert_uint_gt(totals.records, 10 * SEQUENCES);
	ck_assert_uint_gt(totals.forks, SEQUENCES);
	ck_assert_uint_gt(totals.exits, SEQUENCES);
	ck_assert_uint_gt(totals.multiplexed, SEQUENCES);
}
