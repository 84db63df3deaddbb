/*
 * The timeline as text and as a file, from a test's own run and from a search, and its commands.
 */
#include "src/user/timeline/timeline.h"
#include "tests/support/shell.h"
#include "tests/support/test.h"

#include <perfsim/perfsim.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

PERFSIM_TRACEPOINT(line, mark, NULL, PERFSIM_INT(int, number));

static struct perfsim_timeline *timeline;
static struct perfsim_machine *machine;

static void start(const struct perfsim_timeline_options *options)
{
	assert_ok(perfsim_timeline_create(options, &timeline));
	assert_ok(perfsim_machine_create(
		PERFSIM_OPTIONS(machine_options, .points = true, .cpus = 3), &machine));
	assert_ok(perfsim_observe(machine, perfsim_timeline_observe, timeline));
}

/* Destroys the timeline. */
static const char *take_text(void)
{
	static char text[1 << 20];
	const ssize_t length = perfsim_timeline_text(timeline, text, sizeof(text));

	ck_assert_int_eq(length, strlen(text));
	ck_assert_int_eq(length, perfsim_timeline_text(timeline, NULL, 0));
	perfsim_timeline_destroy(timeline);
	return text;
}

static const char *finish(void)
{
	assert_ok(perfsim_observe(machine, NULL, NULL));
	assert_ok(perfsim_machine_destroy(machine));
	return take_text();
}

static struct perfsim_event *open_mapped(void)
{
	const int id = assert_ok(perfsim_tracepoint_register(machine, &tracepoint_line_mark));
	struct perfsim_event *event;
	struct perf_event_mmap_page *page;

	assert_ok(perfsim_event_open(machine,
				     PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = id), -1,
				     0, NULL, 0, &event));
	assert_ok(perfsim_event_map(event, 1, &page));
	return event;
}

static void say_hello(void *unused UNUSED)
{
	perfsim_timeline_note(timeline, "Hello, %d.", 42);
}

TEST(text_has_the_focus_and_the_notes_nested)
{
	start(PERFSIM_OPTIONS(timeline_options, .focus = " irq  event.counted hi hit.beg "));
	open_mapped();
	assert_ok(perfsim_inject_at(machine, "record.header", 1, PERFSIM_NMI, say_hello, NULL));
	trace_line_mark(1);
	ck_assert_str_eq(finish(), "   1  cpu0  NMI     | An NMI interrupts the task.\n"
				   "   2  cpu0  NMI     | > Hello, 42.\n"
				   "   3  cpu0  NMI     | The NMI returns, and the task goes on.\n"
				   "   4  cpu0  task    Event 1 counts the hit, which makes 1.\n");
}

TEST(own_points_have_numbered_objects)
{
	int objects[2];

	start(NULL);
	perfsim_pass_point("queue.push", &objects[1], 7, -1);
	perfsim_pass_point("queue.push", &objects[0], 8, 0);
	perfsim_pass_point("queue.{a}", &objects[1], 9, 0);
	perfsim_pass_point("queue.idle", NULL, 0, 0);
	ck_assert_str_eq(finish(),
			 "   1  cpu0  task    The task passes queue.push (7, -1) with object 1.\n"
			 "   2  cpu0  task    The task passes queue.push (8, 0) with object 2.\n"
			 "   3  cpu0  task    The task passes queue.{a} (9, 0) with object 1.\n"
			 "   4  cpu0  task    The task passes queue.idle (0, 0).\n");
}

TEST(own_points_may_have_the_kernels_names)
{
	const char byte = 0;

	start(NULL);
	perfsim_pass_point("lock.acquired", &byte, 1, 2);
	perfsim_pass_point("run.begin", NULL, 0, 0);
	ck_assert_str_eq(
		finish(),
		"   1  cpu0  task    The task passes your lock.acquired (1, 2) with object 1.\n"
		"   2  cpu0  task    The task passes your run.begin (0, 0).\n");
}

TEST(a_ring_at_a_reused_address_is_another_ring)
{
	static const char *const names[] = { "ring.attached", "ring.attached", "ring.detached",
					     "ring.detached", "ring.attached" };

	start(NULL);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		perfsim_timeline_observe(
			&(struct perfsim_point){ names[i], names, i + 1, .b = 4096 }, timeline);

	const char *text = finish();

	assert_contains(text, "Event 2 gets ring 1,");
	assert_contains(text, "Event 5 gets ring 2,");
}

TEST(notes_stay_on_one_line_and_are_cut_between_characters)
{
	char long_note[301] = "x";

	for (int i = 0; i < 149; i++)
		memcpy(long_note + 1 + 2 * i, "\xc3\xa9", 3);
	start(NULL);
	perfsim_timeline_note(timeline, "a\033[2J\nb\xc2\x9b\xc2\xa0");
	perfsim_timeline_note(timeline, "%s", long_note);

	const char *text = finish();

	assert_contains(text, "> a?[2J?b?\xc2\xa0\n");
	assert_contains(text, "\xc3\xa9...\n");
}

TEST(a_long_run_is_cut_but_not_its_failure)
{
	start(PERFSIM_OPTIONS(timeline_options, .max_steps = 1));
	for (int i = 0; i < 3; i++)
		say_hello(NULL);
	perfsim_timeline_conclude(timeline,
				  &(struct perfsim_report){ .kind = "leak", .message = "why" });
	ck_assert_str_eq(finish(), "   1  cpu0  task    > Hello, 42.\n"
				   "The timeline is cut at its limit of 1 steps: the run had 3.\n"
				   "The run fails (leak): why\n");
}

TEST(every_pattern_is_filled_in)
{
	for (const struct phrase *phrase = timeline_phrases; phrase->point; phrase++) {
		const struct timeline_step step = { .phrase = phrase, .a = 3, .b = 1 };
		const bool has_number = phrase->role >= ROLE_HANDLE;
		char sentence[SENTENCE_SIZE];
		struct text text = text_start(sentence, sizeof(sentence));

		/* An unknown word between braces would come out as the object's number. */
		sentence_write(&text,
			       &(struct scene){ .step = &step, .number = 777, .subject = "it" });
		ck_assert_msg(!strpbrk(sentence, "{|}") && sentence[text.length - 1] == '.' &&
				      (has_number || !strstr(sentence, "777")),
			      "%s: %s", phrase->point, sentence);
	}
}

TEST(a_search_leaves_the_run_that_its_token_replays)
{
	const struct perfsim_fault *fault;

	for (size_t i = 0; (fault = perfsim_fault_at(i)); i++) {
		static char searched[1 << 20];
		struct perfsim_report found, again;

		assert_ok(perfsim_timeline_create(NULL, &timeline));

		struct perfsim_search *search =
			PERFSIM_OPTIONS(search, .replay = "", .observer = perfsim_timeline_observe,
					.data = timeline);

		ck_assert_int_eq(perfsim_fault_explore(fault->name, false, search, &found), 1);
		assert_ok(perfsim_timeline_text(timeline, searched, sizeof(searched)));
		search->replay = found.token;
		ck_assert_int_eq(perfsim_fault_explore(fault->name, false, search, &again), 1);
		assert_that(strcmp(searched, take_text()) == 0);
		assert_contains(searched, "Body 0 of the scenario begins.");
	}
}

static bool in_body;

static void watch_afresh(void *unused UNUSED)
{
	in_body = false;
	perfsim_timeline_clear(timeline);
	PERFSIM_EXPECT_OK(
		perfsim_observe(perfsim_current_machine(), perfsim_timeline_observe, timeline));
}

static void pass_in_body(void *unused UNUSED)
{
	WRITE_ONCE(in_body, true);
	perfsim_pass_point("door.open", NULL, 0, 0);
	WRITE_ONCE(in_body, false);
}

static void fail_in_body(void *unused UNUSED)
{
	if (READ_ONCE(in_body))
		perfsim_fail("caught \033[31mafter step 1");
}

static const char *sweep_told(struct perfsim_sweep_options *options, struct perfsim_report *report)
{
	options->setup = watch_afresh;
	options->body = pass_in_body;
	options->handler = fail_in_body;
	assert_ok(perfsim_timeline_create(NULL, &timeline));
	assert_ok(perfsim_sweep(options, report));
	perfsim_timeline_conclude(timeline, report);
	return take_text();
}

TEST(a_sweep_leaves_the_run_that_its_token_replays)
{
	static const char told[] = "   1  cpu0  task    Body 0 of the scenario begins.\n"
				   "   2  cpu0  task    The task passes door.open (0, 0).\n"
				   "   3  cpu0  NMI     | An NMI interrupts the task.\n"
				   "The run fails (check-failed): caught ?[31mafter step 1\n";
	struct perfsim_sweep_options *options = PERFSIM_OPTIONS(sweep_options, .points = true);
	struct perfsim_report report;

	ck_assert_str_eq(sweep_told(options, &report), told);
	assert_that(report.runs > 1);
	test_setenv("PERFSIM_REPLAY", report.token);
	ck_assert_str_eq(sweep_told(options, &report), told);
	assert_that(report.runs == 1);
}

/* The observer is most of this body's instructions, and a failure in it never returns to it. */
TEST(a_run_may_fail_half_way_through_adding_a_step)
{
	for (uint32_t first = 100; first < 1000; first += 100) {
		struct perfsim_report report;

		assert_contains(
			sweep_told(PERFSIM_OPTIONS(sweep_options, .first = first,
						   .machine = PERFSIM_OPTIONS(machine_options,
									      .points = true)),
				   &report),
			"The run fails (check-failed)");
	}
}

TEST(a_fault_is_told_in_the_steps_of_its_page)
{
	const char *story = test_shell(0, "perfsim explore --runs 50 no-grace-period");

	assert_that(!strstr(story, "A run begins") && !strstr(story, "   1  cpu0"));
	assert_contains(story, "cpu0  task    Body 0 of the scenario begins.\n");
	/* The report's own number for the step of the free would name another step here. */
	assert_contains(story, "which CPU 0 freed\n");
}

TEST(null_is_no_timeline)
{
	start(NULL);
	assert_ok(perfsim_observe(machine, perfsim_timeline_observe, NULL));
	perfsim_pass_point("run.begin", NULL, 0, 0);
	perfsim_timeline_note(NULL, "unheard");
	perfsim_timeline_conclude(NULL, NULL);
	perfsim_timeline_conclude(timeline, NULL);
	ck_assert_int_eq(perfsim_timeline_create(NULL, NULL), -EINVAL);
	ck_assert_int_eq(perfsim_timeline_text(NULL, NULL, 0), -EINVAL);
	ck_assert_int_eq(perfsim_timeline_write_html(NULL, "page.html"), -EINVAL);
	ck_assert_str_eq(finish(), "");
}

static void *pass_many(void *cpu)
{
	assert_ok(perfsim_cpu_enter(machine, *(int *)cpu));
	for (int i = 0; i < 3000; i++)
		perfsim_pass_point("thread.step", NULL, i, 0);
	return NULL;
}

TEST(threads_lose_no_step)
{
	pthread_t threads[2];
	int cpus[] = { 1, 2 }, lines = 0;

	start(PERFSIM_OPTIONS(timeline_options, .focus = "thread"));
	for (int i = 0; i < 2; i++)
		assert_that(pthread_create(&threads[i], NULL, pass_many, &cpus[i]) == 0);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	for (const char *text = finish(); *text; text++)
		lines += *text == '\n';
	ck_assert_int_eq(lines, 6000);
}

static int write_a_page(void)
{
	int error = perfsim_timeline_create(PERFSIM_OPTIONS(timeline_options, .focus = "hit"),
					    &timeline);

	if (error)
		return error;
	error = perfsim_timeline_write_html(timeline, "page.html");
	ck_assert_str_eq(test_shell(0, "ls -A"), error ? "" : "page.html\n");
	perfsim_timeline_destroy(timeline);
	return error;
}

TEST(a_page_is_utf8_whatever_bytes_it_is_given)
{
	/* Whole characters; then Latin-1, one cut short, one too long, a surrogate and one too
	 * high. */
	const char *whole = "\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80";
	const char *broken = "\xe9 \xe2\x82 \xc0\xbc \xed\xa0\x80 \xf4\x90\x80\x80";

	test_enter_scratch_folder();
	start(PERFSIM_OPTIONS(timeline_options, .title = whole, .intro = broken));
	perfsim_timeline_note(timeline, "%s", broken);
	perfsim_pass_point(broken, NULL, 0, 0);
	assert_ok(perfsim_timeline_write_html(timeline, "page.html"));
	finish();

	const char *page =
		test_shell(0, "iconv -f UTF-8 -t UTF-16 page.html >/dev/null && cat page.html");

	assert_contains(page, whole);
	assert_contains(page,
			"\"intro\":\"\\ufffd \\ufffd\\ufffd \\ufffd\\ufffd \\ufffd\\ufffd\\ufffd "
			"\\ufffd\\ufffd\\ufffd\\ufffd\"");
}

TEST(failures_leave_nothing_behind)
{
	test_enter_scratch_folder();
	test_fail_each_allocation(write_a_page);
	ck_assert_int_eq(perfsim_timeline_create(
				 PERFSIM_OPTIONS(timeline_options,
						 .max_steps = PERFSIM_MAX_TIMELINE_STEPS + 1),
				 &timeline),
			 -EINVAL);
	start(NULL);
	ck_assert_int_eq(perfsim_timeline_write_html(timeline, "no/such.html"), -ENOENT);
	ck_assert_int_eq(perfsim_timeline_write_html(timeline, NULL), -EINVAL);
	finish();
}

TEST(pages_have_the_same_bytes_on_every_run)
{
	test_enter_scratch_folder();
	test_shell(
		0,
		"for run in lesson\\ 1 lesson\\ 2 lesson\\ 3 lesson\\ 4 lesson\\ 5 lesson\\ 6 "
		"lesson\\ 7 lesson\\ 8 explore\\ nested-publish; do "
		"perfsim $run --html a.html && perfsim $run --html b.html && cmp a.html b.html || exit 1; done");
	test_shell(1, "grep -E 'https?://' a.html | grep -v www.w3.org/2000/svg");
}

TEST(a_page_is_as_readable_as_the_umask_allows)
{
	test_enter_scratch_folder();
	test_shell(0, "umask 027 && perfsim lesson 1 --html a.html");
	ck_assert_str_eq(test_shell(0, "stat -c %%a a.html"), "640\n");
}

TEST(commands_refuse_what_they_cannot_do)
{
	assert_contains(test_shell(2, "perfsim lesson 99"), "from 1 to ");
	assert_contains(test_shell(2, "perfsim lesson 1 nothing"), "no variation 'nothing'");
	assert_contains(test_shell(2, "perfsim lesson --html a.html"), "give a lesson's number");
	assert_contains(test_shell(2, "perfsim lesson 1 --all --brief"), "not both");
	assert_contains(test_shell(2, "perfsim explore --html a.html"), "name a fault");
	assert_contains(test_shell(1, "perfsim lesson 1 --html /no/such.html"), "cannot write");
	assert_contains(test_shell(0, "perfsim lesson 1 --all"), "takes the events lock");
}
