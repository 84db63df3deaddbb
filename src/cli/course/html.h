/*
 * The pieces of a course's pages.
 */
#ifndef CLI_COURSE_HTML_H
#define CLI_COURSE_HTML_H

#include "src/cli/course/lessons.h"

#define STYLE_FILE "perfsim-course.css"
#define SCRIPT_FILE "perfsim-course.js"

struct page_name {
	char text[96];
};

/* The names of pages. @variation may be NULL. */
struct page_name name_of_file(const struct course_file *file);
struct page_name name_of_run(int lesson, const char *variation);

/* @lesson is the one that the page belongs to, or NULL. */
void html_begin(FILE *out, const char *title, const struct lesson *lesson);
void html_end(FILE *out);

void html_text(FILE *out, const char *text);
void html_listing(FILE *out, const char *code);

/* Its links are made to lead to the course's pages, and each run of a lesson gets one. */
void html_markdown(FILE *out, const char *markdown, size_t length);

#endif
