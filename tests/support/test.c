/*
 * The main() of every test program, and the checks that surround each test.
 */
#include "tests/support/test.h"

#include "tests/support/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	HANG_SECONDS = 120,
	EXIT_SKIPPED = 77
};

static TCase *tests;
static const char *expected_misuse;
static int *skipped; /* shared with the process of each test */
static long allocations_left;
static char *state_before;

static void (*cleanups[8])(void);
static size_t cleanup_count;

/* What test_setenv() has replaced. A NULL value is a variable that was not set. */
static struct {
	const char *name;
	char *value;
} replaced[32];
static size_t replaced_count;

/* What test_sigaction() has replaced. */
static struct sigaction old_actions[NSIG];
static bool has_old_action[NSIG];

void test_register(const TTest *test, int rounds)
{
	if (!tests)
		tests = tcase_create("all");
	tcase_add_loop_test(tests, test, 0, rounds);
}

long test_assert_ok(long result, const char *call, const char *file, int line)
{
	if (result < 0)
		ck_abort_msg("%s:%d: %s: %s (%s)", file, line, call, strerrorname_np((int)-result),
			     perfsim_error());
	return result;
}

static void on_misuse(const struct perfsim_misuse *misuse, void *data UNUSED)
{
	if (!expected_misuse || strcmp(expected_misuse, misuse->name) != 0)
		ck_abort_msg("misuse %s: %s", misuse->name, misuse->message);
	expected_misuse = NULL;
}

void test_expect_misuse(const char *name)
{
	expected_misuse = name;
}

bool test_saw_misuse(void)
{
	return !expected_misuse;
}

void test_at_end(void (*cleanup)(void))
{
	for (size_t i = 0; i < cleanup_count; i++)
		if (cleanups[i] == cleanup)
			return;
	assert_that(cleanup_count < ARRAY_SIZE(cleanups));
	cleanups[cleanup_count++] = cleanup;
}

static void set_variable(const char *name, const char *value)
{
	assert_that(!(value ? setenv(name, value, true) : unsetenv(name)));
}

static void restore_environment(void)
{
	while (replaced_count) {
		replaced_count--;
		set_variable(replaced[replaced_count].name, replaced[replaced_count].value);
		free(replaced[replaced_count].value);
	}
}

void test_setenv(const char *name, const char *value)
{
	const char *old = getenv(name);

	assert_that(replaced_count < ARRAY_SIZE(replaced));
	replaced[replaced_count].name = name;
	replaced[replaced_count++].value = old ? strdup(old) : NULL;
	set_variable(name, value);
	test_at_end(restore_environment);
}

static void restore_actions(void)
{
	for (int number = 1; number < NSIG; number++) {
		if (has_old_action[number])
			sigaction(number, &old_actions[number], NULL);
		has_old_action[number] = false;
	}
}

void test_sigaction(int number, const struct sigaction *action)
{
	assert_that(
		!sigaction(number, action, has_old_action[number] ? NULL : &old_actions[number]));
	has_old_action[number] = true;
	test_at_end(restore_actions);
}

void test_skip(const char *reason)
{
	printf("SKIPPED %s: %s\n", tcase_name(), reason);
	fflush(stdout);
	++*skipped;
	_exit(EXIT_SUCCESS);
}

static void *allocate_or_fail(size_t bytes, size_t align, int cpu UNUSED, void *data UNUSED)
{
	void *block;

	if (allocations_left-- == 0 || posix_memalign(&block, align, bytes))
		return NULL;
	return memset(block, 0, bytes);
}

static void release(void *block, void *data UNUSED)
{
	free(block);
}

void test_fail_each_allocation(int (*attempt)(void))
{
	assert_ok(perfsim_set_allocator(
		PERFSIM_OPTIONS(allocator, .allocate = allocate_or_fail, .release = release)));
	for (long nth = 0;; nth++) {
		allocations_left = nth;
		const int result = attempt();
		const bool one_failed = allocations_left < 0;

		ck_assert_msg(result == (one_failed ? -ENOMEM : 0), "allocation %ld: %d (%s)", nth,
			      result, perfsim_error());
		ck_assert_msg(!perfsim_live_blocks(), "allocation %ld: a block leaked", nth);
		if (!one_failed) {
			ck_assert_msg(nth > 0, "nothing was allocated");
			break;
		}
	}
	assert_ok(perfsim_set_allocator(NULL));
}

uint64_t test_random(uint64_t *state)
{
	uint64_t value = *state += 0x9e3779b97f4a7c15;

	value = (value ^ value >> 32) * 0xd6e8feb86659fd93;
	value = (value ^ value >> 32) * 0xd6e8feb86659fd93;
	return value ^ value >> 32;
}

static void before_test(void)
{
	perfsim_set_misuse_handler(on_misuse, NULL);
	state_before = process_describe();
}

static void after_test(void)
{
	while (cleanup_count)
		cleanups[--cleanup_count]();

	const char *change = process_change(state_before);

	free(state_before);
	ck_assert_msg(!change, "the test did not put its process back as it was: %s", change);
	ck_assert_msg(!perfsim_live_blocks(), "%zu blocks leaked", perfsim_live_blocks());
}

int main(void)
{
	Suite *suite = suite_create(program_invocation_short_name);

	skipped = mmap(NULL, sizeof(*skipped), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		       -1, 0);
	tcase_add_checked_fixture(tests, before_test, after_test);
	tcase_set_timeout(tests, HANG_SECONDS);
	suite_add_tcase(suite, tests);

	SRunner *runner = srunner_create(suite);

	srunner_run_all(runner, CK_ENV);
	const int failed = srunner_ntests_failed(runner);

	srunner_free(runner);
	if (failed)
		return EXIT_FAILURE;
	return *skipped ? EXIT_SKIPPED : EXIT_SUCCESS;
}
