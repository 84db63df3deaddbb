/*
 * The production ring under an interrupt at every instruction, and under a search of schedules.
 */
#include "src/cli/trials/trials.h"
#include "tests/explore/expect.h"

static void assert_holds(const struct trial *trial)
{
	ck_assert_msg(trial_run(trial, NULL, &report) == 0, "%s: %s", trial->name, report.text);
	ck_assert_uint_gt(report.runs, 10);
}

TEST(a_sampled_hit_holds_under_an_nmi)
{
	ck_assert(trial_at(0)->is_sweep && trial_at(0)->is_quick);
	assert_holds(trial_at(0));
}

TEST(a_sampled_hit_holds_under_nmis_and_against_its_reader)
{
	int searched = 0;

	for (size_t i = 0; trial_at(i); i++) {
		if (!trial_at(i)->is_sweep && trial_at(i)->watchers->kind == SAMPLER &&
		    trial_at(i)->interrupts[0] == PERFSIM_NMI && searched++ < 3)
			assert_holds(trial_at(i));
	}
	ck_assert_int_ge(searched, 3);
}

TEST(a_hit_that_tracefs_records_holds_under_an_nmi_and_against_its_reader)
{
	int tried = 0;

	for (size_t i = 0; trial_at(i); i++) {
		if (trial_at(i)->watchers->kind == TRACER && trial_at(i)->overwrite) {
			assert_holds(trial_at(i));
			tried++;
		}
	}
	ck_assert_int_ge(tried, 2);
}
