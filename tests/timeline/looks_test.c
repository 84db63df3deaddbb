/*
 * The page of every lesson and of every fault, on a phone and on a projector. looks.js is the
 * judge.
 */
#include "tests/support/shell.h"
#include "tests/support/test.h"
#include "tests/timeline/browser.h"

#include <glob.h>
#include <perfsim/perfsim.h>
#include <stdio.h>

static void assert_looks_at(const char *file, const char *screen)
{
	const char *faults =
		browser_ask("%s", test_shell(0, "cat '%s/tests/timeline/looks.js'", SOURCE_DIR));

	ck_assert_msg(!*faults, "%s on a %s: %.1000s", file, screen, faults);
}

/* Light and dark change screens from one page to the next. */
static void assert_looks(const char *file)
{
	static bool is_dark;

	browser_resize(390, 844, is_dark);
	browser_open(file);
	assert_looks_at(file, "phone");
	is_dark = !is_dark;
	browser_resize(853, 480, is_dark);
	browser_await("dispatchEvent(new Event('resize')) && innerWidth", "853");
	assert_looks_at(file, "projector");
}

static void look_at_every_lesson(void)
{
	glob_t runs;

	assert_that(glob("site/*-run.html", 0, NULL, &runs) == 0 && runs.gl_pathc >= 11);
	for (size_t i = 0; i < runs.gl_pathc; i++)
		assert_looks(runs.gl_pathv[i]);
	globfree(&runs);
}

/* It tries each choice in turn, and counts those that open the answer. */
static const char try_every_choice[] =
	"[...document.forms].every(form => [...form.elements.choice].filter(choice => {"
	"  const answer = form.querySelector('details');"
	"  answer.open = false;"
	"  choice.click();"
	"  form.requestSubmit();"
	"  return answer.open;"
	"}).length == 1)";

static void answer_every_question(void)
{
	glob_t pages;

	browser_resize(390, 844, false);
	assert_that(glob("site/[1-9]*.html", 0, NULL, &pages) == 0);
	for (size_t i = 0; i < pages.gl_pathc; i++) {
		const char *file = pages.gl_pathv[i];

		if (strstr(file, "-run"))
			continue;
		browser_open(file);
		ck_assert_msg(
			!*browser_ask("[...document.querySelectorAll('a.run, .language-console')]"
				      ".filter(node => node.checkVisibility())"),
			"%s gives its answer away", file);
		ck_assert_msg(strcmp(browser_ask("%s", try_every_choice), "true") == 0 &&
				      !*browser_ask("[...document.querySelectorAll('main details')]"
						    ".filter(node => !node.closest('form'))"),
			      "%s has a question that cannot be checked", file);
		ck_assert_str_eq(browser_ask("[document.querySelector('a.run').checkVisibility(), "
					     "document.documentElement.scrollWidth <= innerWidth]"),
				 "true,true");
	}
	globfree(&pages);
}

static void look_at_every_fault(void)
{
	const struct perfsim_fault *fault;
	char file[64];

	for (size_t i = 0; (fault = perfsim_fault_at(i)); i++) {
		snprintf(file, sizeof(file), "%s.html", fault->name);
		test_shell(0, "perfsim explore %s --html %s || test -s %s", fault->name, file,
			   file);
		assert_looks(file);
		browser_press("m");
		assert_contains(browser_ask("$('alert').textContent"), "Mistake: ");
	}
}

static void assert_step_shows(int step, const char *id, const char *words)
{
	assert_contains(browser_ask("go(%d) || $('%s').textContent", step - 1, id), words);
}

static void read_the_words(void)
{
	static const char *const words[] = { "ring", "probe",	"sample",	   "context",
					     "NMI",  "softirq", "recursion guard", "RCU" };

	browser_open("site/1-run.html");
	assert_step_shows(7, "detail", "named point hit.begin with 12 (the record's size)");
	assert_step_shows(15, "words", "ring: Memory that the kernel fills");
	assert_step_shows(15, "legend", "taskread sectionthis stepa stepone yet to come");
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		ck_assert_str_eq(browser_ask("termsIn('The %s is here.').length", words[i]), "1");
}

static void read_the_panels(void)
{
	browser_open("site/6-run.html");
	assert_step_shows(7, "event-1-state", "no counter");
	assert_step_shows(31, "event-3-enabled", "3 ms");
	assert_step_shows(31, "event-3-running", "2 ms");
	assert_looks("site/2-run-two-buffers.html");
	assert_step_shows(99, "panels", "hardirq's record, copied by the task");
	assert_looks("site/11-run-lockstep.html"); /* two rings, with many records */
}

/* That changes the address more often than a browser allows. */
static void hold_a_key_down(void)
{
	browser_ask("Array.from({ length: 300 }, writeAddress) && go(4)");
	browser_await("location.hash", "#5");
}

TEST(pages_can_be_read_on_small_screens)
{
	test_enter_scratch_folder();
	browser_start(&chromium);
	test_shell(0, "perfsim course site");
	look_at_every_lesson();
	answer_every_question();
	look_at_every_fault();
	read_the_words();
	read_the_panels();
	hold_a_key_down();
	browser_stop();
}
