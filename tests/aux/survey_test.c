/*
 * Scoring wrap rules, and the table of scores in docs/aux.md.
 */
#include "tests/support/shell.h"
#include "tests/support/test.h"

#include <perfsim/snapshot.h>
#include <stdio.h>

static const struct rule {
	const char *name;
	enum perfsim_wrap_rule rule;
	bool running_head;
} rules[] = {
	{ "search (BTS)", PERFSIM_WRAP_SEARCH, false },
	{ "reference (PT)", PERFSIM_WRAP_PT, false },
	{ "SPE", PERFSIM_WRAP_SPE, false },
	{ "none (CoreSight)", PERFSIM_WRAP_NONE, true },
};

TEST_LOOP(the_documented_scores_are_the_real_ones, ARRAY_SIZE(rules))
{
	const char *page = test_shell(0, "cat '%s/docs/aux.md'", SOURCE_DIR);
	struct perfsim_aux_score score;
	char row[256], totals[128];
	int used = snprintf(row, sizeof(row), "| %s |", rules[_i].name);

	for (int pattern = 0; pattern <= PERFSIM_PATTERN_ZEROS; pattern++) {
		assert_ok(perfsim_aux_survey(
			PERFSIM_OPTIONS(aux_survey_options, .pattern = pattern,
					.running_head = rules[_i].running_head,
					.reader = PERFSIM_OPTIONS(aux_reader_options,
								  .rule = rules[_i].rule)),
			&score));
		used += snprintf(row + used, sizeof(row) - used, " %lu / %lu |",
				 score.false_positives, score.false_negatives);
	}
	snprintf(totals, sizeof(totals), "%lu had never wrapped, and %lu were wholly new",
		 score.unwrapped, score.lapped);
	ck_assert_msg(strstr(page, row) && strstr(page, totals),
		      "docs/aux.md should say \"%s\" and \"%s\"", row, totals);
}

static int always(int index UNUSED, const void *bytes UNUSED, size_t length UNUSED,
		  uint64_t head UNUSED, void *data)
{
	return *(int *)data;
}

TEST(a_constant_answer_is_always_wrong_one_way)
{
	int answer = 1;
	struct perfsim_aux_score score;
	const struct perfsim_aux_survey_options *options =
		PERFSIM_OPTIONS(aux_survey_options, .length = 1000,
				.reader = PERFSIM_OPTIONS(aux_reader_options, .has_wrapped = always,
							  .data = &answer));

	assert_ok(perfsim_aux_survey(options, &score));
	ck_assert(score.unwrapped && score.false_positives == score.unwrapped);
	ck_assert_uint_eq(score.false_negatives, 0);
	answer = 0;
	assert_ok(perfsim_aux_survey(options, &score));
	ck_assert(score.lapped && score.false_negatives == score.lapped);
	ck_assert_uint_eq(score.false_positives, 0);
	answer = -EIO;
	ck_assert_int_eq(perfsim_aux_survey(options, &score), -EIO);
}
