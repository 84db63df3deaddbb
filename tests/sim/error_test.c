/*
 * Options structs of other versions, and the reasons for failures.
 */
#include "sim/error.h"
#include "sim/options.h"
#include "tests/support/test.h"

struct old_options {
	size_t size;
	uint64_t first;
};

struct new_options {
	size_t size;
	uint64_t first, second;
};

TEST(a_reason_can_quote_the_one_before)
{
	ck_assert_int_eq(refuse(ENOENT, "no field %s", "x"), -ENOENT);
	ck_assert_int_eq(refuse(EINVAL, "line %d: %s", 3, perfsim_error()), -EINVAL);
	ck_assert_str_eq(perfsim_error(), "line 3: no field x");
}

TEST(misuse_is_counted_without_a_handler)
{
	perfsim_set_misuse_handler(NULL, NULL);
	ck_assert_int_eq(misuse(EPERM, "test", "on purpose"), -EPERM);
	ck_assert_uint_eq(perfsim_misuse_count(), 1);
	ck_assert_str_eq(perfsim_error(), "on purpose");
}

TEST(an_older_caller_gets_defaults_for_newer_options)
{
	const struct old_options given = { sizeof(given), 7 };
	struct new_options taken = { .second = 9 };

	assert_ok(options_copy(&taken, sizeof(taken), &given));
	ck_assert_uint_eq(taken.first, 7);
	ck_assert_uint_eq(taken.second, 0);
}

TEST(an_unknown_option_is_refused_only_when_set)
{
	struct new_options given = { sizeof(given), 7, 0 };
	struct old_options taken;

	assert_ok(options_copy(&taken, sizeof(taken), &given));
	given.second = 1;
	ck_assert_int_eq(options_copy(&taken, sizeof(taken), &given), -E2BIG);
	given.size = 0;
	ck_assert_int_eq(options_copy(&taken, sizeof(taken), &given), -EINVAL);
}
