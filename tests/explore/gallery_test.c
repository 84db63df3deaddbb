/*
 * Every fault of the gallery is found, replays, and is absent from today's kernel.
 */
#include "tests/explore/expect.h"

#include <string.h>

#define for_each_fault(fault)              \
	const struct perfsim_fault *fault; \
	for (size_t nth = 0; ((fault) = perfsim_fault_at(nth)); nth++)

static const char *steps_of(const struct perfsim_report *told)
{
	return strchr(strchr(told->text, '\n') + 1, '\n');
}

TEST(each_is_found_from_any_seed_and_replays)
{
	for_each_fault(fault)
	{
		for (uint64_t start = 0; start < quick_or_full(3, 20); start++) {
			struct perfsim_report found;

			ck_assert_msg(
				perfsim_fault_explore(fault->name, false,
						      SEARCH(.seed = 1000 * start, .runs = 1000),
						      &found) == 1,
				"%s: %s", fault->name, found.text);
			for (uint64_t i = 0; i < quick_or_full(3, 100); i++) {
				assert_result(perfsim_fault_explore(fault->name, false,
								    SEARCH(.replay = found.token),
								    &report),
					      1);
				assert_that(!strcmp(report.message, found.message));
				assert_that(!strcmp(steps_of(&report), steps_of(&found)));
			}
		}
	}
}

TEST(each_fails_for_its_own_reason)
{
	static const char *const reasons[][3] = {
		{ "no-grace-period", "use-after-free", "which CPU 0 freed" },
		{ "unlocked-close", "use-after-free", "which CPU 0 freed" },
		{ "preempt-leak", "unbalanced", "preemption" },
		{ "filter-lock-leak", "lock-held", "registry" },
		{ "two-buffers-unmasked", "check-failed", "sees 0, 2 and 1" },
		{ "nested-publish", "check-failed", "not written yet" },
		{ "no-head-recheck", "check-failed", "sees 1, 1 and 0" },
		{ "gated-switch", "check-failed", "counted 1100" },
		{ "oprofile-leak", "check-failed", "still holds the counter" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
		assert_fails(perfsim_fault_explore(reasons[i][0], false, EXHAUSTIVE(), &report),
			     reasons[i][1], reasons[i][2]);
}

TEST(no_scenario_fails_without_its_fault)
{
	for_each_fault(fault)
	{
		assert_passes(perfsim_fault_explore(
			fault->name, true, SEARCH(.runs = quick_or_full(100, 10000)), &report));
		assert_passes(perfsim_fault_explore(fault->name, true,
						    EXHAUSTIVE(.preemptions = quick_or_full(1, 2)),
						    &report));
	}
}

TEST(an_unknown_fault_is_refused)
{
	struct perfsim_machine *machine;

	assert_result(perfsim_fault_explore("none", false, NULL, &report), -EINVAL);
	assert_contains(report.text, "no fault called 'none'");
	ck_assert_int_eq(
		perfsim_machine_create(PERFSIM_OPTIONS(machine_options, .fault = "none"), &machine),
		-EINVAL);
}
