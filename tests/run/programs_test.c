/*
 * perfsim run on programs that watch themselves. All of them are static.
 */
#include "tests/playback/recordings.h"
#include "tests/run/stage.h"

TEST(exact_counts_are_exact)
{
	stage_enter();
	ck_assert_str_eq(test_shell(0, RUN "./monitor loop"),
			 "20000 more instructions\n100 more branches\n");
}

TEST(fixed_counts_depend_on_system_calls_alone)
{
	stage_enter();
	ck_assert_str_eq(test_shell(0, RUN "--counts fixed ./monitor loop"),
			 "0 more instructions\n0 more branches\n");
}

TEST(counting_leaves_a_handler_for_sigtrap_in_place)
{
	stage_enter();
	ck_assert_str_eq(test_shell(0, RUN "--counts steps ./monitor traps"),
			 "4 traps for 4 periods\n");
	ck_assert_str_eq(test_shell(0, RUN "./monitor traps"), "4 traps for 4 periods\n");
}

TEST(an_overflow_interrupts_a_program_that_only_computes)
{
	stage_enter();
	ck_assert_str_eq(test_shell(0, RUN "./monitor overflow"), "1 signal\n");
	ck_assert_str_eq(test_shell(0, RUN "--counts cpu-time ./monitor overflow"), "1 signal\n");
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
	test_shell(0, "./confine kill ./perfsim run --counts steps ./monitor permissions");
}

TEST(a_machine_can_be_ordered_and_changed)
{
	stage_enter();
	ck_assert_str_eq(
		test_shell(0, RUN
			   "--cpus 6 --offline 2,4-5 sh -c 'cd /sys/devices/system/cpu && "
			   "cat online && taskset -c 3 sh -c \"echo 0 >cpu3/online && nproc\" && "
			   "echo 1 >cpu5/online && cat online && nproc'"),
		"0-1,3\n2\n0-1,5\n3\n");
	test_shell(1, RUN "--cpus 1 test -e /sys/devices/system/cpu/cpu1/online");
	ck_assert_str_eq(test_shell(0, RUN "cat /proc/sys/kernel/perf_event_paranoid"), "-1\n");
	ck_assert_str_eq(test_shell(0, RUN "--paranoid 4 cat /proc/sys/kernel/perf_event_paranoid"),
			 "4\n");
	test_shell(3, RUN "--end-with-first sh -c 'sleep 1000 & exit 3'");
	assert_contains(test_shell(2, RUN "--cpus 2 --offline 2 true"), "there is no CPU 2");
	assert_contains(test_shell(2, RUN "--inject read true"), "needs an error");
}

TEST(only_a_write_that_takes_its_cpu_offline_moves_a_thread)
{
	stage_enter();
	ck_assert_str_eq(
		test_shell(
			0, RUN
			"--cpus 4 --inject write:error=EIO:when=1 taskset -c 3 sh -c '"
			"for v in 0 1 x 0 1; do "
			"echo $v 2>/dev/null >/sys/devices/system/cpu/cpu3/online; nproc; done'"),
		"1\n1\n1\n3\n4\n");
}

#define ON_SCRIPT ":path=/sys/kernel/perfsim"

TEST(a_sweep_of_errors_runs_the_program_once_for_each_call)
{
	stage_enter();
	assert_contains(test_shell(0, RUN "--sweep-errors openat cat /proc/mounts /proc/mounts"),
			"Each of 2 calls");
	assert_contains(
		test_shell(1, RUN "--sweep-errors write" ON_SCRIPT
				  " bash -c 'exec 3>/sys/kernel/perfsim; echo >&3 && exec 3>&-'"),
		"1 more descriptor and 0 more mappings stayed open\nTo see it again, inject write:error=EINVAL:when=1");
}

TEST(a_sweep_of_errors_names_the_call_after_which_a_program_crashes_or_hangs)
{
	stage_enter();
	assert_contains(test_shell(1, RUN "--sweep-errors write" ON_SCRIPT " sh -c "
					  "'echo >/sys/kernel/perfsim || kill -TERM $$'"),
			"crash: after write failed, the program died of SIGTERM");
	assert_contains(test_shell(1, RUN "--sweep-errors write" ON_SCRIPT " sh -c "
					  "'echo >/sys/kernel/perfsim || exec sleep 1000'"),
			"hang: after write failed, the program had not ended in");
}

TEST(the_folder_of_cpus_lists_those_of_the_machine)
{
	stage_enter();
	ck_assert_str_eq(
		test_shell(0, RUN "--cpus 3 sh -c 'cd /sys/devices/system/cpu; echo cpu*'"),
		"cpu0 cpu1 cpu2\n");
	ck_assert_str_eq(test_shell(0, RUN "--cpus 1000 ls /sys/devices/system/cpu/cpu999"),
			 "online\ntopology\n");
}

#define SCRIPT "perf script -f -G --ns -F comm,tid,cpu,time,period,ip 2>/dev/null -i "

TEST(perf_records_again_what_a_recording_has)
{
	test_need_perf();
	stage_enter();
	test_shell(0, "install -m 644 '" WIDE "' wide.data");
	test_shell(0,
		   RUN "--recording wide.data perf record -q -a -g -m 256 -o again.data "
		       "-e cpu-clock,sched:sched_switch,sched:sched_process_exec "
		       "-e syscalls:sys_enter_openat sh -c 'echo play all >/sys/kernel/perfsim'");
	test_shell(0, SCRIPT "wide.data >first.txt; " SCRIPT "again.data >again.txt");
	ck_assert_str_eq(test_shell(0, "diff first.txt again.txt; wc -l <again.txt"), "282\n");
	assert_contains(test_shell(0, RUN "--recording wide.data sh -c 'F=/sys/kernel/perfsim; "
					  "while echo play 100 >$F; do :; done; cat $F'"),
			"error: the recording has ended");
	assert_contains(test_shell(2, RUN "--recording first.txt true"), "first.txt: ");
}

TEST(a_recording_can_come_through_a_pipe)
{
	stage_enter();
	assert_contains(test_shell(0, "cat '" WIDE "' | { chmod a+r /dev/stdin && " RUN
				      "--recording /dev/stdin --sweep-errors openat" ON_SCRIPT
				      " sh -c 'echo play all >/sys/kernel/perfsim'; }"),
			"Each of 1 calls");
}

TEST(playing_fails_at_a_record_whose_cpu_is_offline)
{
	stage_enter();
	test_shell(0, "install -m 644 '" WIDE "' wide.data");
	assert_contains(test_shell(0, RUN "--recording wide.data --offline 1 sh -c "
					  "'F=/sys/kernel/perfsim; echo play all >$F || cat $F'"),
			"error: CPU 1 is offline");
}

#define COPY RUN "dd if=commands of=/sys/kernel/perfsim conv=notrunc status=none bs="

TEST(a_command_that_a_full_buffer_cuts_in_two_is_taken_whole)
{
	stage_enter();
	test_shell(0, "yes 'run instructions=1000' | head -n 800 >commands");
	test_shell(0, COPY "4096 && " COPY "8192");
	test_shell(0, "yes \"run $(printf %%3900s) cycles=1\" | head -n 8 >commands; " COPY "4096");
	test_shell(0, "printf '\\nrun cycles=1 %%5000s\\n' cycles=2 >commands");
	assert_contains(test_shell(1, COPY "4096"), "Argument list too long");
	assert_contains(test_shell(1, COPY "6000"), "Argument list too long");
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

TEST(no_stop_is_missed_among_many_threads)
{
	stage_enter();
	ck_assert_str_eq(test_shell(0, RUN "./crowd join"), "joined\n");
	ck_assert_str_eq(test_shell(0, RUN "./crowd exec"), "joined\n");
	ck_assert_str_eq(test_shell(7, RUN "./crowd exit"), "");
}
