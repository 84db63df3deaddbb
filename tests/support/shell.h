/*
 * Running programs, such as stock perf, from a test.
 */
#ifndef TESTS_SUPPORT_SHELL_H
#define TESTS_SUPPORT_SHELL_H

#include "sim/compiler.h"

/* Move to a new, empty folder until the test ends. It is removed then, if the test has passed. */
void test_enter_scratch_folder(void);

/* Skip the test unless stock perf is installed. */
void test_need_perf(void);

/**
 * Run a shell command, which must exit with @status. The build's programs are on its PATH.
 *
 * @return its standard output and error together, until the next call.
 */
const char *test_shell(int status, const char *format, ...) PRINTF(2, 3);

void test_assert_contains(const char *text, const char *part, const char *file, int line);
#define assert_contains(text, part) test_assert_contains((text), (part), __FILE__, __LINE__)

#endif
