/*
 * The table of labs, and their files.
 */
#include "src/cli/lab/labs.h"

#include "src/cli/lab/check.h"

#include <string.h>

static const struct lab table[] = {
	{ .number = 1,
	  .lesson = 2,
	  .title = "A recursion guard and its buffers",
	  .check = lab1_check },
	{ .number = 2,
	  .lesson = 4,
	  .title = "A ring writer that survives an NMI",
	  .check = lab2_check },
	{ .number = 3, .lesson = 3, .title = "Closing an event under RCU", .check = lab3_check },
	{ .number = 4,
	  .lesson = 4,
	  .title = "A reader that survives wrap, LOST and early release",
	  .check = lab4_check },
	{ .number = 5, .lesson = 5, .title = "A filter evaluator", .check = lab5_check },
	{ .number = 6, .lesson = 7, .title = "Has the AUX area wrapped?", .check = lab6_check },
};

static const struct {
	const char *name, *text;
} files[] = {
#include "lab_files.inc" /* made by cmake/labs.cmake */
};

static const char *file_called(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		if (strcmp(files[i].name, name) == 0)
			return files[i].text;
	cli_fail("this build has no labs/%s", name);
}

const struct lab *lab_at(size_t index)
{
	return index < ARRAY_SIZE(table) ? &table[index] : NULL;
}

const char *lab_file(const struct lab *lab, const char *extension)
{
	char name[32];

	snprintf(name, sizeof(name), "lab%d.%s", lab->number, extension);
	return file_called(name);
}

const char *lab_task(const struct lab *lab)
{
	return lab_file(lab, "md");
}

const char *lab_common_header(void)
{
	return file_called("lab.h");
}
