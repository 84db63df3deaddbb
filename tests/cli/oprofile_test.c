/*
 * perfsim oprofile.
 */
#include "tests/support/shell.h"
#include "tests/support/test.h"

#include <stdlib.h>

static double share_of(const char *options, const char *symbols)
{
	return strtod(test_shell(0,
				 "perfsim oprofile %s hot-cold | awk '/[0-9] +%s$/ { print $2 }'",
				 options, symbols),
		      NULL);
}

TEST_LOOP(hot_has_three_quarters_of_the_cycles, 4)
{
	static const char *const options[] = { "--event cycles:100000", "--machine arm",
					       "--machine arm -e armv8_pmuv3_0/event=0x11/:100000",
					       "--machine sparse -e r3c:0x20000" };

	ck_assert_double_eq_tol(share_of(options[_i], "hot"), 75, 1);
	ck_assert_double_eq_tol(share_of(options[_i], "cold"), 25, 1);
}

TEST(callers_and_several_counters_are_told_apart)
{
	ck_assert_double_eq_tol(share_of("--callgraph 2", "cold <- tidy <- main"), 25, 1);
	ck_assert_str_eq(
		test_shell(0, "perfsim oprofile -e instructions:100000 -e LLC-loads:9 regions"),
		"Counted instructions events, with a count of 100000\n"
		"samples  %        symbol name\n"
		"50       62.50    set_up\n"
		"20       25.00    tear_down\n"
		"10       12.50    region\n"
		"\n"
		"Counted LLC-loads events, with a count of 9\n"
		"samples  %        symbol name\n");
}

TEST(code_that_is_assembled_has_its_symbols)
{
	ck_assert_str_eq(
		test_shell(0, "perfsim oprofile -e cycles:1009 branches | "
			      "awk 'NR > 2 && $3 != \"[kernel]\" { print $3 }' | sort | xargs"),
		"alpha beta gamma main\n");
}

TEST(what_it_cannot_do_is_refused_with_the_cause)
{
	static const struct {
		const char *options, *cause;
		int status;
	} cases[] = {
		{ "-e cycles", "EVENT:COUNT", 2 },
		{ "-e cycles:0", "COUNT of --event", 2 },
		{ "-e cycles:u:1000", "without modifiers", 2 },
		{ "-e cycles:1000:0:1:1", "a unit mask or modes", 2 },
		{ "-e intel_pt//:1000", "not one hardware event", 2 },
		{ "-e cpu-clock:1000", "not one hardware event", 2 },
		{ "-e cycles,branches:1000", "not one hardware event", 2 },
		{ "-e r1:9 -e r2:9 -e r3:9 -e r4:9 -e r5:9", "has 4 counters", 2 },
		{ "--machine no-pmu", "has none", 1 },
		{ "--machine hybrid", "is hybrid", 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_contains(test_shell(cases[i].status, "perfsim oprofile %s regions",
					   cases[i].options),
				cases[i].cause);
}
