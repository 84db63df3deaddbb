/*
 * Chromium reads commands from descriptor 3 and answers on 4. Each is JSON, ended by a zero byte.
 */
#include "tests/timeline/browser.h"

#include "tests/support/test.h"

#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t browser;
static FILE *commands, *answers;
static char session[96]; /* the member that sends a command to our page */
static char *message;
static size_t message_size;

static void await_message(const char *start)
{
	do
		ck_assert_msg(getdelim(&message, &message_size, '\0', answers) > 0,
			      "Chromium has gone");
	while (strncmp(message, start, strlen(start)) != 0);
}

static void call(const char *method, const char *parameters)
{
	static int id;
	char start[32];

	snprintf(start, sizeof(start), "{\"id\":%d,", ++id);
	fprintf(commands, "%s%s\"method\":\"%s\",\"params\":{%s}}%c", start, session, method,
		parameters, '\0');
	fflush(commands);
	await_message(start);
	ck_assert_msg(!strstr(message, "\"error\":") && !strstr(message, "\"exceptionDetails\":"),
		      "%.500s: %.1000s", parameters, message);
}

/* The string after @prefix in the last answer, which this cuts short. */
static const char *string_after(const char *prefix)
{
	char *start = strstr(message, prefix);

	assert_that(start);
	start += strlen(prefix);
	start[strcspn(start, "\"")] = '\0';
	return start;
}

static void become_browser(int input, int output)
{
	const int quiet = open("/dev/null", O_WRONLY);

	/* Out of the way first, in case either is 3 or 4 already. */
	input = fcntl(input, F_DUPFD_CLOEXEC, 10);
	output = fcntl(output, F_DUPFD_CLOEXEC, 10);
	dup2(quiet, STDOUT_FILENO);
	dup2(quiet, STDERR_FILENO);
	dup2(input, 3);
	dup2(output, 4);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	execlp("chromium", "chromium", "--headless", "--remote-debugging-pipe", "--disable-gpu",
	       "--disable-quic", "--no-first-run", "--disable-background-networking",
	       "--disable-component-update", "--disable-sync", "--user-data-dir=profile",
	       "--window-size=1360,860", geteuid() == 0 ? "--no-sandbox" : NULL, NULL);
	_exit(EXIT_FAILURE);
}

void browser_start(void)
{
	int to[2], from[2];
	char parameters[128];

	if (system("command -v chromium >/dev/null") != 0)
		test_skip("chromium is not on the PATH");
	assert_that(pipe2(to, O_CLOEXEC) == 0 && pipe2(from, O_CLOEXEC) == 0);
	browser = fork();
	assert_that(browser >= 0);
	if (!browser)
		become_browser(to[0], from[1]);
	close(to[0]);
	close(from[1]);
	commands = fdopen(to[1], "w");
	answers = fdopen(from[0], "r");

	call("Target.createTarget", "\"url\":\"about:blank\"");
	snprintf(parameters, sizeof(parameters), "\"flatten\":true,\"targetId\":\"%s\"",
		 string_after("\"targetId\":\""));
	call("Target.attachToTarget", parameters);
	snprintf(session, sizeof(session), "\"sessionId\":\"%s\",",
		 string_after("\"sessionId\":\""));
}

void browser_stop(void)
{
	fclose(commands); /* at which it exits */
	waitpid(browser, NULL, 0);
	fclose(answers);
	free(message);
}

void browser_open(const char *file)
{
	char folder[256], parameters[512];

	assert_that(getcwd(folder, sizeof(folder)));
	snprintf(parameters, sizeof(parameters), "\"url\":\"file://%s/%s\"", folder, file);
	call("Page.navigate", parameters);
	while (strcmp(browser_ask("location.href.endsWith('/%s') && document.readyState", file),
		      "complete") != 0)
		usleep(10000);
}

void browser_press(const char *key)
{
	char parameters[128];

	snprintf(parameters, sizeof(parameters), "\"type\":\"rawKeyDown\",\"key\":\"%s\"", key);
	call("Input.dispatchKeyEvent", parameters);
}

const char *browser_ask(const char *format, ...)
{
	char expression[1024], parameters[1100];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(expression, sizeof(expression), format, arguments);
	va_end(arguments);
	snprintf(parameters, sizeof(parameters), "\"expression\":\"String(%s)\"", expression);
	call("Runtime.evaluate", parameters);
	return string_after("\"value\":\"");
}
