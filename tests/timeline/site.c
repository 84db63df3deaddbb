/*
 * A student answers lesson 2's question, steps through its runs, and goes on to its lab.
 */
#include "tests/timeline/site.h"

#include "tests/support/shell.h"
#include "tests/support/test.h"
#include "tests/timeline/browser.h"

#include <stdio.h>
#include <string.h>

#define FIND(selector) "document.querySelector(`" selector "`)"
#define FILE_NAME "location.pathname.split('/').pop()"

/* All that must agree on a timeline. */
static const char place[] = "[location.hash, document.getElementById('position').textContent, "
			    "document.getElementById('slider').value, "
			    "document.getElementById('slider').max, "
			    "document.getElementById('every').checked]";

/* The first question's choice and verdict, and whether its answer and the steps can be seen. */
static const char question[] = "[document.forms[0].elements.choice.value, "
			       "document.querySelector('output').textContent, "
			       "document.querySelector('details').open, "
			       "document.querySelector('pre').checkVisibility()]";

static void answer(char letter)
{
	browser_ask(FIND("input[value=%c]") ".click() || " FIND("button") ".click()", letter);
}

static void answer_the_question(void)
{
	browser_open("site/index.html");
	browser_leave(FIND("a[href^='2-']") ".click()");
	browser_await(question, ",,false,false");
	answer('A');
	browser_await(question, "A,Not A. Try again.,false,false");
	answer('C');
	browser_await(question, "C,Right.,true,true");
	browser_leave("location.reload()");
	browser_await(question, "C,Right.,true,true");
}

static void step_and_come_back(void)
{
	browser_leave(FIND("a.run") ".click()");
	browser_await(place, ",1 of 27,1,27,false");
	browser_ask(FIND("#story [data-position='10']") ".click()");
	browser_press("ArrowRight");
	browser_await(place, "#12,12 of 27,12,27,false");
	browser_leave("location.reload()");
	browser_await(place, "#12,12 of 27,12,27,false");

	char every[64];

	browser_press("a");
	browser_await(FIND("#every") ".checked && location.hash.endsWith('&all')", "true");
	snprintf(every, sizeof(every), "%s", browser_ask("%s", place));
	assert_that(!strstr(every, " of 27,"));
	browser_leave("location.reload()");
	browser_await(place, every);
	browser_await(FIND("#sentence") ".textContent", "An NMI interrupts the hardirq.");

	/* To another page and back, and then to another step and back. */
	browser_leave(FIND("#parent") ".click()");
	browser_await(FILE_NAME, "2-contexts.html");
	browser_await(question, "C,Right.,true,true");
	browser_leave("history.back()");
	browser_await(place, every);
	browser_ask("location.hash = '#3'");
	browser_await(place, "#3,3 of 27,3,27,false");
	browser_ask("history.back()");
	browser_await(place, every);
}

static void reach_a_mistake(void)
{
	browser_leave("history.back()");
	browser_await(question, "C,Right.,true,true");
	browser_leave(FIND("a[href$='two-buffers.html']") ".click()");
	browser_press("m");
	browser_await(FIND("#alert") ".textContent",
		      "Mistake: The task was still using buffer 1. Its record is overwritten.");
	browser_ask(FIND("#sentence .term") ".click()");
	browser_await(FIND("#meaning") ".checkVisibility() && " FIND("#meaning b") ".textContent",
		      "hit: ");
}

static void visit_a_lab(void)
{
	browser_leave("history.back()");
	browser_leave(FIND("a[href^='lab-']") ".click()");
	browser_await(FIND("h1") ".textContent.split(':')[0]", "Lab 1");
	browser_leave(FIND("nav a") ".click()");
	browser_await(FILE_NAME, "index.html");
}

void site_check_moving_about(void)
{
	test_shell(0, "perfsim course site");
	answer_the_question();
	step_and_come_back();
	reach_a_mistake();
	visit_a_lab();
}
