/*
 * A course in Firefox. page_test.c has the same walk, and much else, in Chromium.
 */
#include "tests/support/shell.h"
#include "tests/support/test.h"
#include "tests/timeline/browser.h"
#include "tests/timeline/site.h"

TEST(a_student_moves_about_the_course)
{
	test_enter_scratch_folder();
	browser_start(&firefox);
	site_check_moving_about();
	browser_stop();
}
