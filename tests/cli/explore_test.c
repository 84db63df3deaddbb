/*
 * perfsim explore, and what a replay and a sweep do under a debugger and under valgrind.
 */
#include "tests/explore/expect.h"

#include <string.h>

static void need_tool(const char *name)
{
#ifdef EMULATED
	test_skip("the host's debuggers cannot run an emulated program");
#endif
	if (!*test_shell(0, "command -v %s || true", name))
		test_skip("gdb and valgrind are needed, and one is not installed");
	if (*test_shell(0, "nm \"$(command -v perfsim)\" | grep ' __[at]san_init$' || true"))
		test_skip("a program with a sanitizer does not run under gdb or valgrind");
}

TEST(the_gallery_has_a_row_of_five_columns_for_each_fault)
{
	const char *rows = test_shell(
		0, "perfsim explore --runs 200 | awk 'NF == 5 && $3 > 0 { print $1, $2, $5 }'");
	const struct perfsim_fault *fault;

	for (size_t i = 0; (fault = perfsim_fault_at(i)); i++) {
		ck_assert_msg(!strncmp(rows, fault->name, strlen(fault->name)), "%s", rows);
		rows += strlen(fault->name);
		ck_assert_msg(!strncmp(rows, " found clean\n", 13), "%s", rows);
		rows += 13;
	}
	ck_assert_str_eq(rows, "");
	assert_contains(test_shell(1, "perfsim explore --exhaustive --preemptions 0"), " missed ");
}

TEST(a_story_is_told_and_replayed)
{
	const char *story = test_shell(0, "perfsim explore --runs 50 no-grace-period");

	assert_contains(story, "cpu0  task    The lists of gallery:mark are being freed.");
	assert_contains(story, "Failure:   use-after-free\n");
	assert_contains(story, "Mended:    clean");
	test_enter_scratch_folder();
	test_shell(0,
		   "perfsim explore --runs 50 no-grace-period >told && "
		   "eval \"$(sed -n 's/^Replay: *//p' told)\" >replayed && "
		   "grep -v '^Search:\\|^Mended:' told | cmp - replayed && "
		   "perfsim explore --replay \"$(sed -n 's/.*REPLAY=\\([^ ]*\\).*/\\1/p' told)\" | "
		   "cmp - replayed");
}

TEST(mistakes_are_named)
{
	assert_contains(test_shell(2, "perfsim explore nothing"), "no fault 'nothing'");
	assert_contains(test_shell(2, "perfsim explore --exhaustive --seed 1"), "takes no --seed");
	assert_contains(test_shell(1, "perfsim explore --replay junk"), "not a replay token");
	assert_contains(test_shell(1, "perfsim explore --replay 1-x-1"), "belongs to no fault");
}

TEST(a_wrong_token_tells_no_story)
{
	test_enter_scratch_folder();
	test_shell(0,
		   "perfsim explore --runs 5 preempt-leak | grep -o 'PERFSIM_REPLAY=[^ ]*' >set");
	assert_contains(test_shell(1, "env $(cat set) perfsim explore nested-publish 2>&1 >>told"),
			"belongs to preempt-leak, not to nested-publish");
	assert_contains(test_shell(2, "env $(cat set) perfsim explore --runs 9 2>&1 >>told"),
			"no options of a search");
	test_shell(1, "PERFSIM_REPLAY=junk perfsim explore >>told");
	ck_assert_str_eq(test_shell(0, "cat told"), "");
	assert_contains(test_shell(1, "env $(cat set)0 perfsim explore"), "diverged");
}

static void fail_at_once(void *data UNUSED)
{
	perfsim_fail("as the mended kernel might");
}

/* The mended kernel never fails, so the token comes from a scenario with the same name and CPUs. */
TEST(a_token_from_the_mended_kernel_is_replayed_there)
{
	assert_result(perfsim_explore(SCENARIO(.name = "close against a hit",
					       .bodies = { fail_at_once, fail_at_once }),
				      NULL, &report),
		      1);
	assert_contains(
		test_shell(1, "perfsim explore --replay %s", report.token),
		"on the mended kernel: error: the replay diverged from its token, and passed");
}

TEST(under_gdb_a_token_replays_and_a_sweep_takes_points)
{
	need_tool("gdb");
	test_enter_scratch_folder();
	test_shell(0, "perfsim explore --runs 50 no-grace-period >told");

	const char *output =
		test_shell(0, "eval \"export $(grep -o 'PERFSIM_REPLAY=[^ ]*' told)\"; "
			      "gdb -nx -q -batch -ex run --args perfsim explore || true");

	if (strstr(output, "ptrace"))
		test_skip("this host does not let gdb trace a process");
	assert_contains(output, "Failure:   use-after-free\n");
	assert_contains(output, "exited normally");
	assert_contains(test_shell(0, "gdb -nx -q -batch -ex run " BUILD_DIR "/examples/own_ring"),
			"named points, since instructions cannot be stepped under a debugger");
}

TEST(under_valgrind_a_sweep_takes_points)
{
	need_tool("valgrind");
	assert_contains(test_shell(0, "valgrind -q --tool=none " BUILD_DIR "/examples/own_ring"),
			"named points, since instructions cannot be stepped under valgrind");
}
