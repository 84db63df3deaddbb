/*
 * A program that traces its child. linux/abi-more/process-ptrace.c has what Linux answers.
 */
#include "tests/run/stage.h"

TEST(holding_a_child_again_and_again_changes_no_count)
{
	stage_enter();
	ck_assert_str_eq(test_shell(0, RUN "./tracer hold"), "20000\n6000000\n6000000\n");
}

TEST(a_tracers_breakpoint_stops_each_call_and_changes_no_count)
{
	stage_enter();
	ck_assert_str_eq(test_shell(0, RUN "./tracer break"), "300 0\n");
}

TEST(what_goes_beyond_holding_is_refused_by_name_and_changes_nothing)
{
	stage_enter();
	ck_assert_str_eq(test_shell(0, RUN "./tracer too-much 2>&1 | "
					   "sed -E 's/(simulated):.*/\\1/; s/pid [0-9]+/it/'"),
			 "perfsim run: ptrace request 0xd is not simulated\n"
			 "EIO\n"
			 "perfsim run: ptrace POKEUSER at offset 0x80 is not simulated\n"
			 "EIO\n"
			 "perfsim run: ptrace request 0x9 is not simulated\n"
			 "EIO\n"
			 "EIO\n"
			 "perfsim run: ptrace option 0x2 is not simulated\n"
			 "EINVAL\n"
			 "perfsim run: it cannot be traced by its parent, which is not part of the "
			 "program\n"
			 "EPERM\n"
			 "done\n"
			 "done\n");
}
