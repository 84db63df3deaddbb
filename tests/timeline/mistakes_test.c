/*
 * The steps that a timeline marks as mistakes, and the words in which it tells a failure.
 */
#include "tests/support/shell.h"
#include "tests/support/test.h"

#include <perfsim/perfsim.h>
#include <stdio.h>
#include <string.h>

#define MARK "      ^^^ MISTAKE:  "

static struct perfsim_timeline *timeline;

static void start(const char *focus)
{
	assert_ok(perfsim_timeline_create(
		PERFSIM_OPTIONS(timeline_options, .focus = focus, .tells_mistakes = true),
		&timeline));
}

static const char *finish(void)
{
	static char text[1 << 18];

	assert_ok(perfsim_timeline_text(timeline, text, sizeof(text)));
	perfsim_timeline_destroy(timeline);
	return text;
}

/* With no point in focus, only the marked steps and the failure are told. */
static const char *told_of(const char *fault, bool mended)
{
	struct perfsim_report report;

	start("");
	ck_assert_int_eq(
		perfsim_fault_explore(fault, mended,
				      PERFSIM_OPTIONS(search, .replay = "", .runs = mended ? 3 : 0,
						      .observer = perfsim_timeline_observe,
						      .data = timeline),
				      &report),
		!mended);
	perfsim_timeline_conclude(timeline, &report);
	return finish();
}

TEST(each_fault_marks_its_own_mistake_first)
{
	static const char *const firsts[][2] = {
		{ "no-grace-period", "can find it.\n" MARK "A grace period should come next" },
		{ "unlocked-close", "events lock.\n" MARK "The close should take the registry" },
		{ "preempt-leak", "this hit is dropped.\n" MARK "The dropped hit returns early" },
		{ "filter-lock-leak", "takes the registry lock.\n" MARK "The filter is refused" },
		{ "two-buffers-unmasked", "in buffer 1.\n" MARK "The task was still using" },
		{ "nested-publish", ".\n" MARK "The reader can now see the" },
		{ "no-head-recheck", ".\n" MARK "A nested writer has added a record" },
		{ "gated-switch", "to task 1001 (main).\n" MARK "The next task is gated" },
		{ "oprofile-leak", ".\n" MARK "OProfile's start has failed" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(firsts); i++) {
		const char *text = told_of(firsts[i][0], false),
			   *found = strstr(text, firsts[i][1]);

		ck_assert_msg(found && found < strchr(text, '\n'), "%s: %s", firsts[i][0], text);
	}
}

TEST(every_fault_has_a_mark_and_no_mended_kernel_has)
{
	const struct perfsim_fault *fault;

	for (size_t i = 0; (fault = perfsim_fault_at(i)); i++) {
		const char *text = told_of(fault->name, false);

		assert_contains(text, MARK);
		assert_that(!strchr(text, '#'));
		ck_assert_str_eq(told_of(fault->name, true), "");
	}
}

TEST(freed_memory_is_called_by_its_name)
{
	assert_contains(told_of("no-grace-period", false), "the task on CPU 1 uses the buffers (");
	assert_contains(told_of("unlocked-close", false), "the task on CPU 1 uses the lists (");
	start(NULL);
	perfsim_timeline_conclude(
		timeline, &(struct perfsim_report){
				  .kind = "leak",
				  .message = "block #17 (8 bytes) was never freed; 1 in all" });
	ck_assert_str_eq(finish(), "The run fails (leak): a block of memory (8 bytes) was never "
				   "freed; 1 in all\n");
}

static void note_in_passing(void *unused UNUSED)
{
	perfsim_timeline_note(timeline, "In passing.");
}

TEST(a_mark_goes_to_the_last_step_of_its_context)
{
	struct perfsim_machine *machine;

	start("");
	perfsim_timeline_mark(timeline, "There is no step to mark.");
	assert_ok(
		perfsim_machine_create(PERFSIM_OPTIONS(machine_options, .points = true), &machine));
	assert_ok(perfsim_observe(machine, perfsim_timeline_observe, timeline));
	perfsim_pass_point("fault.made", NULL, 1, 2);
	assert_ok(perfsim_interrupt(PERFSIM_NMI, note_in_passing, NULL));
	perfsim_timeline_mark(timeline, "Too %s.", "early");
	perfsim_timeline_mark(timeline, "And\nrude.");
	perfsim_timeline_mark(NULL, "Unheard.");
	assert_ok(perfsim_machine_destroy(machine));
	ck_assert_str_eq(finish(),
			 "   1  cpu0  task    The task passes your fault.made (1, 2).\n" MARK
			 "Too early. And?rude.\n"
			 "   2  cpu0  NMI     | > In passing.\n");
}

TEST(marks_are_limited_and_cleared)
{
	int marks = 0;

	start(NULL);
	note_in_passing(NULL);
	perfsim_timeline_mark(timeline, "Forgotten.");
	perfsim_timeline_clear(timeline);
	for (int i = 0; i < PERFSIM_MAX_MARKS + 5; i++) {
		note_in_passing(NULL);
		perfsim_timeline_mark(timeline, "Wrong.");
	}
	for (const char *at = finish(); (at = strstr(at, MARK "Wrong.\n")); at++)
		marks++;
	ck_assert_int_eq(marks, PERFSIM_MAX_MARKS);
}

/* How many steps a terminal marks in each run of a lesson that has any. */
TEST(lessons_mark_mistakes_and_nothing_else)
{
	ck_assert_str_eq(
		test_shell(
			0,
			"script -qec 'for n in $(seq 11); do "
			"for v in \"\" $(perfsim lesson $n | sed \"1,/^Now try/d; s/^ *//; s/ .*//\"); "
			"do echo \"= $n $v\"; perfsim lesson $n $v --brief; done; done' /dev/null "
			"</dev/null | tr -d '\\r' | awk '/^=/ { run = $2 \" \" $3 } "
			"/MISTAKE/ { print run }' | uniq -c | tr -s ' \\n' ' '"),
		" 4 2 two-buffers 4 3 no-grace 1 4 eager 1 4 no-recheck 1 5 typo 1 5 twice "
		"1 6 burst 1 7 no-guess 1 7 nearly-full 1 9 drop 1 10 1 10 deep 1 10 nmi "
		"1 11 1 11 kernel 1 11 masked 1 11 lockstep ");
}
