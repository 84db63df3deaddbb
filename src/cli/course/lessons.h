/*
 * The lessons: their programs in examples/, and their pages in docs/lessons/. Both are compiled
 * into the command, with the other files that a course is made from.
 */
#ifndef CLI_COURSE_LESSONS_H
#define CLI_COURSE_LESSONS_H

#include "examples/lesson.h"

#define MOST_CHOICES 6

struct course_file {
	const char *name; /* without its folder */
	const char *text;
};

/* Part of a page. */
struct excerpt {
	const char *start;
	int length;
};

struct question {
	struct excerpt text, choices[MOST_CHOICES];
	int choice_count;
	int answer; /* an index of choices */
};

/* Each is NULL past the last. Lessons are in the order of their numbers, from 1. */
const struct lesson *lesson_at(size_t index);
const struct course_file *course_file_at(size_t index);

size_t lesson_count(void);

/* The first file whose name starts with @start, or NULL. */
const struct course_file *course_file(const char *start);

const struct course_file *lesson_page(const struct lesson *lesson);

/* question.c: find what @lesson's page asks about @variation, or with NULL about its own run. */
bool question_find(const struct lesson *lesson, const char *variation, struct question *question);

/* Ask it on the terminal, and check the answer. */
void question_ask(const struct lesson *lesson, const char *variation);

#endif
