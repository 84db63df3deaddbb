/*
 * What every test program uses. A test fails if it leaks a block, causes a misuse that it did not
 * expect, or leaves the state of its process changed (process.c has the list).
 */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include "sim/compiler.h"

#include <check.h>
#include <errno.h>
#include <perfsim/base.h>
#include <signal.h>

void test_register(const TTest *test, int rounds);

/* Define a test that runs @rounds times, each in its own process, with _i counting from 0. */
#define TEST_LOOP(name, rounds)                                                \
	static void name(int _i);                                              \
	__attribute__((constructor)) static void register_##name(void)         \
	{                                                                      \
		static const TTest test = { #name, name, __FILE__, __LINE__ }; \
		test_register(&test, rounds);                                  \
	}                                                                      \
	static void name(int _i UNUSED)

#define TEST(name) TEST_LOOP(name, 1)

/* Check's own assertions write to a pipe even when they pass; these are for long loops too. */
#define assert_ok(call) test_assert_ok((call), #call, __FILE__, __LINE__)
#define assert_that(condition) ((condition) ? (void)0 : ck_abort_msg("%s", #condition))

/* Run @statement, which must cause exactly one misuse, called @name. */
#define assert_misuse(name, statement)                                           \
	do {                                                                     \
		test_expect_misuse(name);                                        \
		statement;                                                       \
		ck_assert_msg(test_saw_misuse(), "no misuse in %s", #statement); \
	} while (0)

/* Returns @result, unless it is negative: then the test fails with perfsim_error(). */
long test_assert_ok(long result, const char *call, const char *file, int line);
void test_expect_misuse(const char *name);
bool test_saw_misuse(void);

/* Call @cleanup when this test has passed, before it is checked. The newest is called first. */
void test_at_end(void (*cleanup)(void));

/* Set the variable @name until this test ends, or unset it if @value is NULL. */
void test_setenv(const char *name, const char *value);

/* Give the signal @number this @action until this test ends. */
void test_sigaction(int number, const struct sigaction *action);

/* End this test as skipped. The program's status then tells CTest so. */
void test_skip(const char *reason) __attribute__((noreturn));

/**
 * Call @attempt with its first allocation failing, then its second, until it succeeds.
 * It must return -ENOMEM each time, having released everything.
 */
void test_fail_each_allocation(int (*attempt)(void));

/* The next number of a seeded sequence. */
uint64_t test_random(uint64_t *state);

#endif
