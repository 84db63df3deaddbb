/*
 * A student's way through a course, which is the same in every browser.
 */
#ifndef TESTS_TIMELINE_SITE_H
#define TESTS_TIMELINE_SITE_H

/* Write a course into the folder "site", and check its questions, links, reload and Back. */
void site_check_moving_about(void);

#endif
