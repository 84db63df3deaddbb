/*
 * Chromium reads commands from descriptor 3 and answers on 4. Each is JSON, ended by a zero byte.
 */
#include "tests/support/test.h"
#include "tests/timeline/browser.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static FILE *commands, *answers;
static char session[96]; /* the member that sends a command to our page */
static char *message;
static size_t message_size;

PRINTF(2, 3) static char *call(const char *method, const char *parameters, ...)
{
	static int id;
	char start[32];
	va_list arguments;

	snprintf(start, sizeof(start), "{\"id\":%d,", ++id);
	fprintf(commands, "%s%s\"method\":\"%s\",\"params\":{", start, session, method);
	va_start(arguments, parameters);
	vfprintf(commands, parameters, arguments);
	va_end(arguments);
	fprintf(commands, "}}%c", '\0');
	fflush(commands);
	do
		ck_assert_msg(getdelim(&message, &message_size, '\0', answers) > 0,
			      "Chromium has gone");
	while (strncmp(message, start, strlen(start)) != 0);
	return message;
}

static void assert_done(const char *answer)
{
	ck_assert_msg(!strstr(answer, "\"error\":"), "%.1000s", answer);
}

/* The string after @prefix in @answer, which this cuts short. */
static const char *string_after(char *answer, const char *prefix)
{
	char *start = strstr(answer, prefix);

	ck_assert_msg(start, "%.1000s", answer);
	start += strlen(prefix);
	start[strcspn(start, "\"")] = '\0';
	return start;
}

static void become_browser(int input, int output)
{
	/* Out of the way first, in case either is 3 or 4 already. */
	input = fcntl(input, F_DUPFD_CLOEXEC, 10);
	output = fcntl(output, F_DUPFD_CLOEXEC, 10);
	dup2(input, 3);
	dup2(output, 4);
	browser_exec((const char *[]){
		chromium.program, "--headless", "--remote-debugging-pipe", "--disable-gpu",
		"--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--disable-extensions",
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND", "--no-startup-window",
		"--allow-pre-commit-input", "--user-data-dir=profile", "--window-size=1360,860",
		geteuid() == 0 ? "--no-sandbox" : NULL, NULL });
}

static pid_t start(void)
{
	int to[2], from[2];

	assert_that(pipe2(to, O_CLOEXEC) == 0 && pipe2(from, O_CLOEXEC) == 0);

	const pid_t process = fork();

	assert_that(process >= 0);
	if (!process)
		become_browser(to[0], from[1]);
	close(to[0]);
	close(from[1]);
	commands = fdopen(to[1], "w");
	answers = fdopen(from[0], "r");

	char *answer = call("Target.createTarget", "\"url\":\"about:blank\"");

	answer = call("Target.attachToTarget", "\"flatten\":true,\"targetId\":\"%s\"",
		      string_after(answer, "\"targetId\":\""));
	snprintf(session, sizeof(session), "\"sessionId\":\"%s\",",
		 string_after(answer, "\"sessionId\":\""));
	return process;
}

static void stop(void)
{
	fclose(commands); /* at which it exits */
	fclose(answers);
	free(message);
}

static void navigate(const char *url)
{
	assert_done(call("Page.navigate", "\"url\":\"%s\"", url));
}

static void press(const char *key)
{
	assert_done(call("Input.dispatchKeyEvent", "\"type\":\"rawKeyDown\",\"key\":\"%s\"", key));
}

static void resize(int width, int height, bool is_dark)
{
	assert_done(call("Emulation.setDeviceMetricsOverride",
			 "\"width\":%d,\"height\":%d,\"deviceScaleFactor\":1,\"mobile\":false",
			 width, height));
	assert_done(call("Emulation.setEmulatedMedia",
			 "\"features\":[{\"name\":\"prefers-color-scheme\",\"value\":\"%s\"}]",
			 is_dark ? "dark" : "light"));
}

static char *evaluate(const char *expression)
{
	return call("Runtime.evaluate", "\"expression\":\"String(%s)\"", expression);
}

const struct browser chromium = {
	.program = "chromium",
	.start = start,
	.stop = stop,
	.navigate = navigate,
	.press = press,
	.resize = resize,
	.evaluate = evaluate,
};
