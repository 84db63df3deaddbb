/*
 * The page, in a real browser. What it shows at each step is held against what the machine itself
 * said at that step, through its mapped page and its accounts, and not against the points.
 */
#include "src/kernel/events/kernel.h"
#include "tests/support/shell.h"
#include "tests/support/test.h"
#include "tests/timeline/browser.h"
#include "tests/timeline/site.h"

#include <perfsim/perfsim.h>
#include <stdio.h>
#include <string.h>

PERFSIM_TRACEPOINT(page, mark, NULL, PERFSIM_INT(int, number));

#define HOSTILE "</script><img src=x onerror=alert(1)><!--"

static struct perfsim_timeline *timeline;
static struct perfsim_machine *machine;
static struct perfsim_event *event;
static struct perf_event_mmap_page *page;
static char truths[200][96];
static size_t truth_count;

static const char *shown(const char *id)
{
	return browser_ask("document.getElementById('%s').textContent", id);
}

static void assert_shown(const char *id, const char *expected)
{
	const char *text = shown(id);

	ck_assert_msg(strcmp(text, expected) == 0, "%s shows '%s', not '%s'", id, text, expected);
}

static void assert_number(const char *id, uint64_t expected)
{
	char text[24];

	snprintf(text, sizeof(text), "%llu", (unsigned long long)expected);
	assert_shown(id, text);
}

static void start_on(int cpus, const struct perfsim_timeline_options *options)
{
	assert_ok(perfsim_timeline_create(options, &timeline));
	assert_ok(perfsim_machine_create(
		PERFSIM_OPTIONS(machine_options, .points = true, .cpus = cpus), &machine));
	assert_ok(perfsim_observe(machine, perfsim_timeline_observe, timeline));
}

static void start(const struct perfsim_timeline_options *options)
{
	start_on(1, options);
}

static void open_sampling(void)
{
	const int id = assert_ok(perfsim_tracepoint_register(machine, &tracepoint_page_mark));

	assert_ok(
		perfsim_event_open(machine,
				   PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = id,
						.sample_period = 1, .sample_type = PERF_SAMPLE_RAW),
				   -1, 0, NULL, 0, &event));
	assert_ok(perfsim_event_map(event, 1, &page));
}

static void show(const char *file)
{
	assert_ok(perfsim_timeline_write_html(timeline, file));
	assert_ok(perfsim_machine_destroy(machine));
	perfsim_timeline_destroy(timeline);
	browser_open(file);
}

static void fire(void *unused UNUSED)
{
	trace_page_mark(1);
}

static void keep_truth(const struct perfsim_point *point, void *data)
{
	const bool *guards = this_cpu()->in_hit;
	struct perfsim_hits hits;

	perfsim_timeline_observe(point, data);
	assert_ok(perfsim_event_hits(event, -1, &hits));
	assert_that(truth_count < ARRAY_SIZE(truths));
	snprintf(truths[truth_count++], sizeof(*truths), "%llu,%llu,%d,%d,%s,%s,%s",
		 page->data_head, page->data_tail, (int)hits.counted, (int)hits.filtered,
		 guards[PERFSIM_TASK] ? "taken" : "free",
		 guards[PERFSIM_HARDIRQ] ? "taken" : "free",
		 guards[PERFSIM_NMI] ? "taken" : "free");
}

/* Press the button @id, and hold what the page then shows against the truth of @step. */
static void assert_truth(const char *id, size_t step)
{
	ck_assert_str_eq(
		browser_ask("$('%s').click() || ['ring-1-head', 'ring-1-tail', 'event-1-count', "
			    "'event-1-filtered', 'guard-0-0', 'guard-0-2', 'guard-0-3']"
			    ".map(id => $(id)?.textContent ?? 0)",
			    id),
		truths[step]);
}

static void step_through_nested_hits(void)
{
	start(NULL);
	open_sampling();
	assert_ok(perfsim_event_set_filter(event, "number == 1"));
	assert_ok(perfsim_observe(machine, keep_truth, timeline));
	assert_ok(perfsim_inject_at(machine, "record.header", 1, PERFSIM_HARDIRQ, fire, NULL));
	assert_ok(perfsim_inject_at(machine, "ring.reserved", 1, PERFSIM_NMI, fire, NULL));
	fire(NULL);
	page->data_tail = page->data_head;
	perfsim_pass_point("reader.tail", event, page->data_tail, 0);
	trace_page_mark(2);

	const size_t count = truth_count;

	assert_that(count > 50 && page->data_head == 72);
	assert_ok(perfsim_observe(machine, NULL, NULL));
	show("nested.html");

	browser_ask("document.body.style.opacity = 0"); /* painting would double the time */
	assert_truth("last", count - 1);
	for (size_t step = count - 1; step--;)
		assert_truth("back", step);
	assert_shown("list-0-page:mark", "event 1");
	for (size_t step = 1; step < count; step++)
		assert_truth("forward", step);
	browser_press("ArrowLeft");
	assert_shown("sentence", "The task leaves the read section.");

	browser_press("Home");
	assert_contains(shown("position"), "1 of ");
	for (int i = 0; i < 2; i++)
		browser_press("n");
	assert_shown("sentence", "A hardirq interrupts the task.");
	assert_shown("buffer-0-0", "1: half built");
	browser_press("PageUp");
	assert_shown("sentence", "The tracepoint page:mark fires.");
	browser_ask("document.querySelector('#story [aria-current] + li').click()");
	assert_contains(shown("sentence"), "RCU read section");
}

static void show_counters_and_aux(void)
{
	const struct perfsim_op jump = {
		.ip = 64, .target = 64, .length = 2, .kind = PERFSIM_OP_JUMP
	};
	struct perfsim_event *counter;
	struct perfsim_aux_buffer buffer;
	struct perfsim_aux_truth truth;

	start(NULL);

	const int type = assert_ok(perfsim_trace_unit_add(machine, PERFSIM_INTEL_BTS));

	assert_ok(perfsim_event_open(machine, PERFSIM_ATTR(.type = PERF_TYPE_HARDWARE), 0, -1, NULL,
				     0, &counter));
	assert_ok(perfsim_event_open(machine, PERFSIM_ATTR(.type = type, .disabled = 1), 0, -1,
				     NULL, 0, &event));
	assert_ok(perfsim_event_map(event, 1, &page));
	assert_ok(perfsim_event_map_aux(event, 2, true, &buffer));
	assert_ok(perfsim_event_enable(event));
	for (int i = 0; i < 500; i++)
		assert_ok(perfsim_execute(&jump, 1));
	assert_ok(perfsim_event_disable(event));
	assert_ok(perfsim_event_aux_truth(event, &truth));

	const uint64_t cycles = assert_ok(perfsim_event_count(counter)), head = page->aux_head;

	assert_that(cycles && head && truth.written > head);
	show("aux.html");
	browser_press("End");
	assert_number("event-1-count", cycles);
	assert_shown("event-1-state", "on counter 0");
	assert_number("aux-1-head", head);
	assert_number("aux-1-written", truth.written);
}

static void keep_names_as_text(void)
{
	start(PERFSIM_OPTIONS(timeline_options, .title = HOSTILE, .intro = HOSTILE, .focus = "task",
			      .parent = "javascript:alert(1)//"));
	assert_ok(perfsim_task_set_comm("<script>"));
	open_sampling();
	perfsim_timeline_note(timeline, "%s", HOSTILE);
	show("names.html");

	assert_shown("position", "1 of 1");
	assert_shown("where", "CPU 0, task <script>");
	assert_contains(shown("lanes"), "<script>");
	assert_shown("title", HOSTILE);
	assert_shown("intro", HOSTILE);
	ck_assert_str_eq(browser_ask("$('parent').protocol"), "file:");
	assert_shown("sentence", HOSTILE);
	browser_press("a");
	assert_that(strcmp(shown("position"), "1 of 1") != 0);
	assert_shown("sentence", HOSTILE);
	ck_assert_str_eq(browser_ask("[document.scripts.length, document.images.length]"), "2,0");
}

/* Every other way in which a user's words reach the page. */
static void keep_other_words_as_text(void)
{
	struct perfsim_lock lock = { .name = HOSTILE };

	start(NULL);
	assert_ok(perfsim_mutex_lock(&lock));
	perfsim_pass_point(HOSTILE, NULL, 0, 0);
	perfsim_pass_point("__proto__", NULL, 0, 0);
	perfsim_timeline_note(timeline, "%s\\\"\xff", HOSTILE);
	perfsim_timeline_conclude(timeline,
				  &(struct perfsim_report){ .kind = "<img>", .message = HOSTILE });
	assert_ok(perfsim_observe(machine, NULL, NULL));
	assert_ok(perfsim_mutex_unlock(&lock));
	show("words.html");

	browser_press("End");
	assert_shown("sentence", "The run fails (<img>): " HOSTILE);
	assert_contains(shown("last-note"), HOSTILE);
	assert_contains(shown("panels"), "holds the " HOSTILE " lock");
	assert_contains(shown("story"), "passes " HOSTILE " (0, 0).");
	assert_contains(shown("lanes"), HOSTILE);
	ck_assert_str_eq(browser_ask("[document.scripts.length, document.images.length]"), "2,0");
}

static void follow_the_step_on_a_large_machine(void)
{
	start_on(64, PERFSIM_OPTIONS(timeline_options, .focus = "record.filled"));

	const int id = assert_ok(perfsim_tracepoint_register(machine, &tracepoint_page_mark));

	for (int cpu = 0; cpu < 64; cpu++)
		assert_ok(perfsim_event_open(
			machine, PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = id), -1, cpu,
			NULL, 0, &event));
	for (int cpu = 0; cpu < 64; cpu++) {
		assert_ok(perfsim_cpu_enter(machine, cpu));
		fire(NULL);
	}
	show("large.html");

	for (int i = 0; i < 5; i++)
		browser_press("ArrowRight");
	ck_assert_str_eq(
		browser_ask("[...document.querySelectorAll('.cpu')].map(e => e.textContent)"),
		"CPU 4,CPU 5,CPU 6,61 other CPUs");
	browser_press("a");
	assert_shown("guard-5-0", "taken");
	assert_shown("list-5-page:mark", "event 6");
	assert_contains(shown("panels"), "Showing 8 of 64 events.");
}

static void cut_a_long_run(void)
{
	start(NULL);
	open_sampling();
	for (int i = 0; i < 1000; i++)
		fire(NULL);
	show("long.html");

	assert_contains(shown("cut"), "cut at its limit of 10000 steps");
	browser_press("End");
	assert_shown("position", "10000 of 10000");
	ck_assert_str_eq(
		browser_ask("[5000, 5003, 4990].map(at => go(at) || "
			    "[...$('story').children].every((item, nth) => "
			    "item.firstChild.textContent == at - 27 + nth && "
			    "item.matches('.ahead') == nth > 28) && $('story').children.length)"),
		"56,56,56");
	/* What makes it quick: only the steps nearby are in the document. */
	ck_assert_str_eq(browser_ask("document.querySelectorAll('*').length < 1500"), "true");
}

static void show_a_fault(void)
{
	test_shell(
		0,
		"perfsim explore no-grace-period --html fault.html; perfsim lesson 3 --html rcu.html");
	browser_open("fault.html");
	assert_contains(shown("sentence"), "of the scenario begins");
	browser_press("m");
	assert_contains(shown("alert"), "A grace period should come next");
	browser_press("End");
	assert_contains(shown("sentence"), "The run fails (use-after-free)");
	browser_press("PageUp");
	assert_contains(shown("alert"), "use after free");

	browser_open("rcu.html");
	ck_assert_str_eq(browser_ask("$('mistake').checkVisibility()"), "false");
	for (int i = 0; i < 20 && !strstr(shown("sentence"), "grace period begins"); i++)
		browser_press("PageDown");
	assert_shown("grace-0", "waits for CPU 1");
	assert_shown("reader-1", "reading");
	assert_shown("list-1-timer:expire", "empty");
}

/* One test, since the browser takes longer to start than all of this does. */
TEST(the_page_shows_the_run)
{
	test_enter_scratch_folder();
	browser_start(&chromium);
	step_through_nested_hits();
	show_counters_and_aux();
	keep_names_as_text();
	keep_other_words_as_text();
	follow_the_step_on_a_large_machine();
	cut_a_long_run();
	show_a_fault();
	site_check_moving_about();
	browser_stop();
}
