/*
 * What is the same in every browser. Nothing here sleeps for a set time: it asks until the page
 * is ready, so a slow machine only takes longer.
 */
#include "tests/timeline/browser.h"

#include "tests/support/test.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	MICROSECONDS_BETWEEN_TRIES = 20000,
	MOST_TRIES = 3000,
	LEAST_DESCRIPTORS = 1024,
};

static const struct browser *browser;
static pid_t process;

void browser_exec(const char *const arguments[])
{
	const int quiet = open("/dev/null", O_RDWR);
	char folder[PATH_MAX];

	for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
		dup2(quiet, descriptor);
	/* Its caches go where the test cleans up. */
	if (getcwd(folder, sizeof(folder)))
		setenv("HOME", folder, 1);
	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	execvp(arguments[0], (char *const *)arguments);
	_exit(EXIT_FAILURE);
}

void browser_start(const struct browser *which)
{
	char command[64];
	struct rlimit limit;

	browser = which;
	snprintf(command, sizeof(command), "command -v %s >/dev/null", browser->program);
	if (system(command) != 0)
		test_skip("the browser is not on the PATH");
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_max < LEAST_DESCRIPTORS)
		test_skip("the hard limit on open files is too low for a browser");
	process = browser->start();
}

/* None of its other processes may go on writing in a folder that is about to be removed. */
void browser_stop(void)
{
	browser->stop();
	waitid(P_PID, process, &(siginfo_t){ 0 }, WEXITED | WNOWAIT);
	kill(-process, SIGKILL);
	waitpid(process, NULL, 0);
}

void browser_press(const char *key)
{
	browser->press(key);
}

void browser_resize(int width, int height, bool is_dark)
{
	browser->resize(width, height, is_dark);
}

/* NULL if it has no value, as between two pages. *@answer is then the browser's reason. */
static const char *value_of(const char *expression, const char **answer)
{
	static const char prefix[] = "\"value\":\"";
	char *escaped = malloc(2 * strlen(expression) + 1), *end = escaped;

	assert_that(escaped);
	for (; *expression; expression++) {
		if (strchr("\"\\\n", *expression))
			*end++ = '\\';
		*end++ = (char)(*expression == '\n' ? 'n' : *expression);
	}
	*end = '\0';

	char *whole = browser->evaluate(escaped), *value = strstr(whole, prefix);

	free(escaped);
	*answer = whole;
	if (!value || strstr(whole, "\"exceptionDetails\":"))
		return NULL;
	value += strlen(prefix);
	value[strcspn(value, "\"")] = '\0';
	return value;
}

const char *browser_ask(const char *format, ...)
{
	const char *answer;
	char *expression;
	va_list arguments;

	va_start(arguments, format);
	assert_that(vasprintf(&expression, format, arguments) >= 0);
	va_end(arguments);

	const char *value = value_of(expression, &answer);

	ck_assert_msg(value, "%.500s: %.1000s", expression, answer);
	free(expression);
	return value;
}

void browser_await(const char *expression, const char *expected)
{
	const char *value, *answer;
	char guarded[1024];

	/* Between two pages, Firefox may show a blank one that is complete. */
	snprintf(
		guarded, sizeof(guarded),
		"location.protocol == 'file:' && document.readyState == 'complete' ? (%s) : 'loading'",
		expression);
	for (int tries = 0; !(value = value_of(guarded, &answer)) || strcmp(value, expected) != 0;
	     tries++) {
		ck_assert_msg(tries < MOST_TRIES, "%s is '%.1000s', not '%s'", expression,
			      value ?: answer, expected);
		usleep(MICROSECONDS_BETWEEN_TRIES);
	}
}

void browser_open(const char *file)
{
	char folder[256], url[512], check[256];

	assert_that(getcwd(folder, sizeof(folder)));
	snprintf(url, sizeof(url), "file://%s/%s", folder, file);
	snprintf(check, sizeof(check), "location.href.endsWith('/%s')", file);
	browser->navigate(url);
	browser_await(check, "true");
}

/* The mark is a number of its own each time, since Back may bring an old page with an old one. */
void browser_leave(const char *statement)
{
	static int mark;
	const char *answer;
	char script[512];

	snprintf(script, sizeof(script), "document.documentElement.dataset.left = %d, %s", ++mark,
		 statement);
	value_of(script, &answer); /* which may go with the page */
	snprintf(script, sizeof(script), "document.documentElement.dataset.left == %d", mark);
	browser_await(script, "false");
}
