/*
 * Headless Chromium, driven over its DevTools pipe: real key presses, and a look at the page.
 */
#ifndef TESTS_TIMELINE_BROWSER_H
#define TESTS_TIMELINE_BROWSER_H

#include "sim/compiler.h"

/* Start it, with its profile in the current folder, or skip the test if it is not on the PATH. */
void browser_start(void);
void browser_stop(void);

/* Load @file, of the current folder. */
void browser_open(const char *file);

/* @key is named as in a KeyboardEvent. */
void browser_press(const char *key);

/* A JavaScript expression's value, as a string that lasts until the next call. It has no '"'. */
const char *browser_ask(const char *format, ...) PRINTF(1, 2);

#endif
