/*
 * Firefox listens for Marionette on a loopback port, which it chooses and writes into its profile.
 * Each message is its length, a colon, and JSON.
 */
#include "tests/support/test.h"
#include "tests/timeline/browser.h"

#include <arpa/inet.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const preferences[] = {
	"\"marionette.port\", 0",
	/* With --offline, these keep it from every host. */
	"\"network.dns.disabled\", true",
	"\"network.proxy.type\", 0",
	"\"network.manage-offline-status\", false",
	/* Or it would drop the keys that come just after a page has loaded. */
	"\"dom.input_events.security.minNumTicks\", 0",
	"\"dom.input_events.security.minTimeElapsedInMS\", 0",
	/* These only save time. */
	"\"browser.startup.page\", 0",
	"\"browser.newtab.preload\", false",
	"\"dom.ipc.processPrelaunch.enabled\", false",
	"\"toolkit.cosmeticAnimations.enabled\", false",
	"\"layout.frame_rate\", 10",
};

static pid_t process;
static int connection;
static FILE *answers;
static char *message;

static char *receive(void)
{
	size_t size = 0;

	ck_assert_msg(getdelim(&message, &size, ':', answers) > 0, "Firefox has gone");
	size = strtoul(message, NULL, 10);
	free(message);
	message = calloc(1, size + 1);
	assert_that(message && fread(message, 1, size, answers) == size);
	return message;
}

PRINTF(2, 3) static char *call(const char *command, const char *format, ...)
{
	static int id;
	char *parameters, *text;
	va_list arguments;

	va_start(arguments, format);
	assert_that(vasprintf(&parameters, format, arguments) >= 0);
	va_end(arguments);
	assert_that(asprintf(&text, "[0,%d,\"%s\",{%s}]", ++id, command, parameters) >= 0);
	assert_that(dprintf(connection, "%zu:%s", strlen(text), text) > 0);
	free(text);
	free(parameters);
	free(message);
	message = NULL;
	return receive();
}

static void assert_done(const char *answer)
{
	ck_assert_msg(!strstr(answer, "{\"error\":"), "%.1000s", answer);
}

static void make_profile(void)
{
	assert_that(mkdir("profile", 0700) == 0);

	FILE *file = fopen("profile/user.js", "we");

	assert_that(file);
	for (size_t i = 0; i < ARRAY_SIZE(preferences); i++)
		fprintf(file, "user_pref(%s);\n", preferences[i]);
	assert_that(fclose(file) == 0);
}

static uint16_t await_port(void)
{
	char text[16] = "";

	while (!*text) {
		FILE *file = fopen("profile/MarionetteActivePort", "re");

		if (file && !fgets(text, sizeof(text), file))
			*text = '\0';
		if (file)
			fclose(file);
		ck_assert_msg(waitpid(process, NULL, WNOHANG) == 0, "Firefox did not start");
		usleep(20000);
	}
	return (uint16_t)strtoul(text, NULL, 10);
}

static pid_t start(void)
{
	make_profile();
	process = fork();
	assert_that(process >= 0);
	if (!process)
		browser_exec((const char *[]){ firefox.program, "--headless", "--marionette",
					       "--offline", "--no-remote", "--profile", "profile",
					       NULL });

	const struct sockaddr_in address = { .sin_family = AF_INET,
					     .sin_port = htons(await_port()),
					     .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };

	connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	assert_that(connect(connection, (const struct sockaddr *)&address, sizeof(address)) == 0);
	answers = fdopen(connection, "r");
	assert_that(answers && strstr(receive(), "marionetteProtocol"));
	assert_done(call("WebDriver:NewSession", "\"timeouts\":{\"script\":100000}"));
	return process;
}

/* Nothing in the profile is worth the time that a clean exit takes. */
static void stop(void)
{
	kill(process, SIGKILL);
	fclose(answers);
	free(message);
}

static void navigate(const char *url)
{
	assert_done(call("WebDriver:Navigate", "\"url\":\"%s\"", url));
}

static void press(const char *key)
{
	static const char *const codes[][2] = {
		{ "End", "\\uE010" },
		{ "ArrowLeft", "\\uE012" },
		{ "ArrowRight", "\\uE014" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(codes); i++)
		if (strcmp(key, codes[i][0]) == 0)
			key = codes[i][1];
	assert_done(call("WebDriver:PerformActions",
			 "\"actions\":[{\"type\":\"key\",\"id\":\"keys\",\"actions\":["
			 "{\"type\":\"keyDown\",\"value\":\"%s\"},"
			 "{\"type\":\"keyUp\",\"value\":\"%s\"}]}]",
			 key, key));
}

/* This sees the document, but not the variables of its scripts. */
static char *evaluate(const char *expression)
{
	return call("WebDriver:ExecuteScript", "\"script\":\"return String(%s)\",\"args\":[]",
		    expression);
}

const struct browser firefox = {
	.program = "firefox-esr",
	.start = start,
	.stop = stop,
	.navigate = navigate,
	.press = press,
	.evaluate = evaluate,
};
