/*
 * A headless browser, driven by its own protocol: real key presses, and a look at the page.
 * It is cut off from the network, and opens only files of the current folder.
 */
#ifndef TESTS_TIMELINE_BROWSER_H
#define TESTS_TIMELINE_BROWSER_H

#include "sim/compiler.h"

#include <sys/types.h>

struct browser {
	const char *program;
	pid_t (*start)(void);
	void (*stop)(void);
	void (*navigate)(const char *url);
	void (*press)(const char *key);
	void (*resize)(int width, int height, bool is_dark); /* or NULL */
	/* @expression is escaped for JSON. The caller may write in the answer. */
	char *(*evaluate)(const char *expression);
};

extern const struct browser chromium, firefox;

/* Start it, with its profile in the current folder, or skip the test if it cannot run. */
void browser_start(const struct browser *which);
void browser_stop(void);

/* Load @file, of the current folder, in place of a page of another name. */
void browser_open(const char *file);

/* @key is named as in a KeyboardEvent. */
void browser_press(const char *key);

void browser_resize(int width, int height, bool is_dark);

/* A JavaScript expression's value as a string, up to its first '"', until the next call. */
const char *browser_ask(const char *format, ...) PRINTF(1, 2);

/* Wait until the page has loaded and @expression is @expected, or fail with what it last was. */
void browser_await(const char *expression, const char *expected);

/* Run @statement, which leaves the page, and wait until the next one has loaded. */
void browser_leave(const char *statement);

/* For chromium.c and firefox.c, in the child: run @arguments silently until the test ends. */
void browser_exec(const char *const arguments[]) __attribute__((noreturn));

#endif
