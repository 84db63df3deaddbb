/*
 * The table of lessons, and of the files that cmake/command.cmake compiles in.
 */
#include "src/cli/course/lessons.h"

#include "src/cli/cli.h"

extern const struct lesson lesson_1, lesson_2, lesson_3, lesson_4, lesson_5, lesson_6, lesson_7,
	lesson_8, lesson_9, lesson_10, lesson_11;

static const struct lesson *const lessons[] = {
	&lesson_1, &lesson_2, &lesson_3, &lesson_4,  &lesson_5,	 &lesson_6,
	&lesson_7, &lesson_8, &lesson_9, &lesson_10, &lesson_11,
};

static const struct course_file files[] = {
#include "course_files.inc"
};

const struct lesson *lesson_at(size_t index)
{
	return index < ARRAY_SIZE(lessons) ? lessons[index] : NULL;
}

size_t lesson_count(void)
{
	return ARRAY_SIZE(lessons);
}

const struct course_file *course_file_at(size_t index)
{
	return index < ARRAY_SIZE(files) ? &files[index] : NULL;
}

const struct course_file *course_file(const char *start)
{
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		if (strncmp(files[i].name, start, strlen(start)) == 0)
			return &files[i];
	return NULL;
}

const struct course_file *lesson_page(const struct lesson *lesson)
{
	char start[16];

	snprintf(start, sizeof(start), "%d-", lesson->number);

	const struct course_file *page = course_file(start);

	if (!page)
		cli_fail("lesson %d was built without its page", lesson->number);
	return page;
}
