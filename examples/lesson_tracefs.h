/*
 * What a shell does with the files of tracefs, for the lessons that use them.
 */
#ifndef EXAMPLES_LESSON_TRACEFS_H
#define EXAMPLES_LESSON_TRACEFS_H

#include "lesson.h"

#define TRACEFS "/sys/kernel/tracing/"

/* Returns 0, or the errno with which the file refuses @text. */
static inline int echo(const char *text, const char *name)
{
	char path[128];

	note("echo '%s' >> %s", text, name);
	snprintf(path, sizeof(path), TRACEFS "%s", name);
	return perfsim_file_append(perfsim_current_machine(), path, text);
}

/* Note each line of the file that has @wanted in it, with one space for each run of them. */
static inline void grep(const char *wanted, const char *name)
{
	char path[128], text[4096], *end = text;

	snprintf(path, sizeof(path), TRACEFS "%s", name);
	must(perfsim_file_read(perfsim_current_machine(), path, text, sizeof(text)));
	for (const char *at = text; *at; at++)
		if (*at != ' ' || (end > text && end[-1] != ' ' && end[-1] != '\n'))
			*end++ = *at;
	*end = '\0';
	for (const char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n"))
		if (strstr(line, wanted))
			note("%s: %s", name, line);
}

#endif
