/*
 * The searches: which schedules they try, and replaying one from its token.
 */
#include "tests/explore/expect.h"

#include <stdio.h>
#include <string.h>

static char order[16], orders[64][sizeof(order)];
static size_t order_count;
static int counter;

static void reset(void *data UNUSED)
{
	memset(order, 0, sizeof(order));
	counter = 0;
}

static void note(char letter)
{
	order[strlen(order)] = letter;
}

/* Three stretches, with a point between each and the next. */
static void three_steps(void *data UNUSED)
{
	for (int i = 0; i < 3; i++) {
		if (i)
			perfsim_pass_point("test.step", NULL, i, 0);
		note((char)('a' + perfsim_current_cpu()));
	}
}

static void keep_order(void *data UNUSED)
{
	for (size_t i = 0; i < order_count; i++)
		if (!strcmp(orders[i], order))
			return;
	PERFSIM_EXPECT(order_count < ARRAY_SIZE(orders));
	memcpy(orders[order_count++], order, sizeof(order));
}

#define INTERLEAVING \
	SCENARIO(.setup = reset, .bodies = { three_steps, three_steps }, .check = keep_order)

/* Orders of aaa and bbb in 2, 3, 4, 5 and 6 runs of a letter number 2, 4, 8, 4 and 2. */
TEST_LOOP(exhaustive_search_tries_each_order_once, 6)
{
	static const size_t within_bound[] = { 2, 6, 14, 18, 20, 20 };

	assert_passes(perfsim_explore(INTERLEAVING, EXHAUSTIVE(.preemptions = _i ?: -1), &report));
	ck_assert_uint_eq(order_count, within_bound[_i]);
	ck_assert_uint_eq(report.runs, order_count);
	ck_assert(report.complete);
}

TEST(pct_reaches_every_order)
{
	assert_passes(
		perfsim_explore(INTERLEAVING, SEARCH(.preemptions = 6, .runs = 3000), &report));
	ck_assert_uint_eq(order_count, 20);
	ck_assert(!report.complete);
	ck_assert_str_eq(report.text, "no failure in 3000 runs of PCT from seed 0\n");
}

static void note_context(void *data UNUSED)
{
	note("tsin"[perfsim_current_context()]);
}

static void masked_steps(void *data)
{
	perfsim_irq_disable();
	three_steps(data);
	perfsim_irq_enable();
	note('z');
}

TEST(an_nmi_lands_at_each_point_and_an_irq_waits_for_the_mask)
{
	struct perfsim_scenario *scenario =
		SCENARIO(.setup = reset, .bodies = { masked_steps }, .check = keep_order,
			 .interrupts = { { note_context, PERFSIM_NMI, 0 } });

	assert_passes(perfsim_explore(scenario, EXHAUSTIVE(), &report));
	scenario->interrupts[0].context = PERFSIM_HARDIRQ;
	assert_passes(perfsim_explore(scenario, EXHAUSTIVE(), &report));

	static const char *const expected[] = { "aaazn", "aanaz", "anaaz", "naaaz",
						"aaazi", "aaaiz", "iaaaz" };

	ck_assert_uint_eq(order_count, ARRAY_SIZE(expected));
	for (size_t i = 0; i < order_count; i++)
		ck_assert_str_eq(orders[i], expected[i]);
}

static void racy_add(void *data UNUSED)
{
	const int seen = counter;

	perfsim_pass_point("test.loaded", NULL, seen, 0);
	counter = seen + 1;
}

static void two_were_added(void *data UNUSED)
{
	PERFSIM_EXPECT(counter == 2);
}

#define LOST_UPDATE                                                                       \
	SCENARIO(.name = "lost update", .setup = reset, .bodies = { racy_add, racy_add }, \
		 .check = two_were_added)

TEST(a_report_tells_the_steps)
{
	char expected[1024];

	assert_fails(perfsim_explore(LOST_UPDATE, EXHAUSTIVE(), &report), "check-failed", "== 2");
	snprintf(expected, sizeof(expected),
		 "check-failed: two_were_added() expected counter == 2\n"
		 "in run 2 of an exhaustive search with a preemption bound of 2\n"
		 "     1  cpu0  task     body.begin\n"
		 "     2  cpu0  task     test.loaded  <- preempted\n"
		 "     3  cpu1  task     body.begin (1, 0)\n"
		 "     4  cpu1  task     test.loaded\n"
		 "     5  cpu1  task     body.end (1, 0)\n"
		 "     6  cpu1  task     exit\n"
		 "     7  cpu0  task     body.end\n"
		 "to repeat it: PERFSIM_REPLAY=%s\n",
		 report.token);
	ck_assert_str_eq(report.text, expected);
}

TEST_LOOP(a_token_replays_from_the_environment, 2)
{
	char token[PERFSIM_TOKEN_SIZE + 8];

	assert_result(perfsim_explore(LOST_UPDATE, SEARCH(.method = _i), &report), 1);
	ck_assert_uint_lt(strlen(report.token), 30);
	snprintf(token, sizeof(token), " %s\r\n", report.token);
	test_setenv("PERFSIM_REPLAY", token);
	assert_fails(perfsim_explore(LOST_UPDATE, NULL, &report), "check-failed", "== 2");
	assert_contains(report.text, "in run 1 of a replay\n");
	assert_contains(token, report.token);

	/* The program's other scenarios are searched as usual. */
	assert_passes(perfsim_explore(INTERLEAVING, EXHAUSTIVE(), &report));
	ck_assert_uint_eq(report.runs, 14);
	assert_result(perfsim_explore(INTERLEAVING, SEARCH(.replay = token), &report), -ENOENT);
}

static void add_with_another_step(void *data)
{
	perfsim_pass_point("test.new", NULL, 0, 0);
	racy_add(data);
}

TEST(a_replay_says_when_it_diverges)
{
	struct perfsim_scenario *scenario = LOST_UPDATE;
	struct perfsim_report found;

	ck_assert_int_eq(perfsim_explore(scenario, EXHAUSTIVE(), &found), 1);
	scenario->bodies[0] = add_with_another_step;
	assert_result(perfsim_explore(scenario, SEARCH(.replay = found.token), &report), -ESTALE);
	assert_contains(report.text, "diverged from its token, and passed");
}

static void fewer_steps_each_time(void *data UNUSED)
{
	static int steps = 5;

	for (int i = steps--; i > 0; i--)
		perfsim_pass_point("test.step", NULL, 0, 0);
}

TEST(an_exhaustive_search_refuses_runs_that_do_not_repeat)
{
	assert_result(perfsim_explore(SCENARIO(.bodies = { fewer_steps_each_time, racy_add }),
				      EXHAUSTIVE(), &report),
		      -ESTALE);
}

TEST(a_range_of_seeds_can_be_split)
{
	struct perfsim_report whole;
	char range[64];

	ck_assert_int_eq(perfsim_explore(LOST_UPDATE, SEARCH(.seed = 40), &whole), 1);
	snprintf(range, sizeof(range), "%lu-%lu", 39 + whole.runs, 39 + whole.runs);
	test_setenv("PERFSIM_SEEDS", range);
	assert_result(perfsim_explore(LOST_UPDATE, NULL, &report), 1);
	ck_assert_str_eq(report.token, whole.token);

	test_setenv("PERFSIM_SEEDS", "10-29");
	assert_passes(perfsim_explore(INTERLEAVING, NULL, &report));
	ck_assert_uint_eq(report.runs, 20);
	test_setenv("PERFSIM_SEEDS", "29-10");
	assert_result(perfsim_explore(INTERLEAVING, NULL, &report), -EINVAL);
}

static bool stop_at_three(uint64_t runs, void *data UNUSED)
{
	return runs < 3;
}

TEST(a_search_that_is_cut_short_says_so)
{
	assert_passes(
		perfsim_explore(INTERLEAVING, EXHAUSTIVE(.progress = stop_at_three), &report));
	ck_assert(!report.complete);
	assert_contains(report.text, "3 runs of an unfinished");
}

TEST(bad_tokens_are_refused)
{
	static const char *const tokens[] = {
		"x",
		"1-",
		"1-x",
		"1-x1-1",
		"1-q-1",
		"1-p1.2-1",
		"1-p1.2.0-1",
		"1-p1.z.1-1",
		"1-x-1 1",
		"1-x1..2-1",
		"1-i1.2-1",
		"-1-x-1",
		"1-izzzzzzzzzzzzzzzzzzzz-1",
	};

	for (size_t i = 0; i < ARRAY_SIZE(tokens); i++)
		assert_result(perfsim_explore(LOST_UPDATE, SEARCH(.replay = tokens[i]), &report),
			      -EINVAL);
}

TEST(bad_options_are_refused)
{
	const struct perfsim_scenario *const scenarios[] = {
		NULL,
		SCENARIO(.setup = reset),
		SCENARIO(.bodies = { reset }, .interrupts = { { reset, PERFSIM_TASK, 0 } }),
		SCENARIO(.bodies = { reset }, .interrupts = { { reset, PERFSIM_NMI, 8 } }),
		SCENARIO(.bodies = { reset, reset },
			 .machine = PERFSIM_OPTIONS(machine_options, .cpus = 1)),
		SCENARIO(.bodies = { reset },
			 .machine = PERFSIM_OPTIONS(machine_options, .hz = -1)),
	};
	const struct perfsim_search *const searches[] = { SEARCH(.method = PERFSIM_POINTS),
							  SEARCH(.preemptions = 17),
							  EXHAUSTIVE(.seed = 1),
							  SEARCH(.max_steps = UINT32_MAX) };
	struct perfsim_machine *machine;

	for (size_t i = 0; i < ARRAY_SIZE(scenarios); i++)
		assert_result(perfsim_explore(scenarios[i], NULL, &report), -EINVAL);
	for (size_t i = 0; i < ARRAY_SIZE(searches); i++)
		assert_result(perfsim_explore(LOST_UPDATE, searches[i], &report), -EINVAL);
	assert_ok(perfsim_machine_create(NULL, &machine));
	assert_result(perfsim_explore(LOST_UPDATE, NULL, &report), -EBUSY);
	assert_contains(report.text, "perfsim_cpu_leave()");
	assert_ok(perfsim_machine_destroy(machine));
}

static int explore_once(void)
{
	return perfsim_explore(INTERLEAVING, SEARCH(.runs = 1), &report);
}

TEST(memory_can_run_out_anywhere)
{
	test_fail_each_allocation(explore_once);
}
