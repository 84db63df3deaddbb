/*
 * perfsim run on programs that watch themselves. All of them are static.
 */
#include "tests/run/stage.h"

TEST(exact_counts_are_exact)
{
	stage_enter();
	ck_assert_str_eq(test_shell(0, RUN "--counts exact ./monitor loop"),
			 "20000 more instructions\n100 more branches\n");
}

TEST(fixed_counts_depend_on_system_calls_alone)
{
	stage_enter();
	ck_assert_str_eq(test_shell(0, RUN "--counts fixed ./monitor loop"),
			 "0 more instructions\n0 more branches\n");
}

TEST(stepping_leaves_a_handler_for_sigtrap_in_place)
{
	stage_enter();
	ck_assert_str_eq(test_shell(0, RUN "--counts exact ./monitor traps"),
			 "4 traps for 4 periods\n");
}

TEST(an_overflow_interrupts_a_program_that_only_computes)
{
	stage_enter();
	ck_assert_str_eq(test_shell(0, RUN "./monitor overflow"), "1 signal\n");
}

TEST(a_program_may_do_anything_unless_a_paranoid_level_is_given)
{
	stage_enter();
	ck_assert_str_eq(test_shell(0, "./confine refuse ./monitor permissions"),
			 "user: EPERM\nkernel: EPERM\ncpu: EPERM\n");
	ck_assert_str_eq(test_shell(0, RUN "./monitor permissions"),
			 "user: ok\nkernel: ok\ncpu: ok\n");
	ck_assert_str_eq(test_shell(0, RUN "--paranoid 2 ./monitor permissions"),
			 "user: ok\nkernel: EACCES\ncpu: EACCES\n");
}

/* Each of the four CPUs that are online adds 516 KiB to what a user may lock. */
TEST(a_program_without_privilege_meets_its_own_limit_on_locked_memory)
{
	stage_enter();
	ck_assert_str_eq(test_shell(0, RUN "--machine sparse --paranoid 2 ./monitor lock-limit"),
			 "4 MiB: EPERM\n2 MiB: ok\n");
}

TEST(no_call_reaches_the_host)
{
	stage_enter();
	ck_assert_str_eq(test_shell(0, "./confine kill ./perfsim run ./monitor other-ways"),
			 "x32: ENOSYS\nuntraced child: ok\n");
	test_shell(0, "./confine kill ./perfsim run --counts exact ./monitor permissions");
}

#define MAX_STACK "/proc/sys/kernel/perf_event_max_stack"

TEST(the_machines_files_are_there_for_ordinary_tools)
{
	stage_enter();
	ck_assert_str_eq(test_shell(0, RUN "--machine sparse cat /sys/devices/system/cpu/online"),
			 "0-1,4-5\n");
	ck_assert_str_eq(test_shell(0, RUN "sh -c 'cd /sys/kernel/debug/tracing/events && "
					   "find . -path \"*enter_lseek/id\"'"),
			 "./syscalls/sys_enter_lseek/id\n");
	assert_contains(test_shell(0, RUN "grep tracefs /proc/mounts"), " /sys/kernel/tracing ");
	ck_assert_str_eq(test_shell(0, RUN "sh -c 'echo 99 >" MAX_STACK " && cat " MAX_STACK "'"),
			 "99\n");
	assert_contains(test_shell(1, RUN "--paranoid 2 tee " MAX_STACK " </dev/null"),
			"Permission denied");
}
