/*
 * Shell scripts and stock trace-cmd drive tracefs under perfsim run, without root.
 */
#include "tests/run/stage.h"

#include <glob.h>
#include <string.h>

#define SCRIPTS SOURCE_DIR "/tests/linux/tracefs"
#define SCRIPT_COUNT 26

/* Counting instructions takes most of a shell's time, and only one script looks at how tasks run.
 */
TEST_LOOP(a_script_prints_what_it_did_on_linux, SCRIPT_COUNT)
{
	glob_t found;

	ck_assert(!glob(SCRIPTS "/*.expected", 0, NULL, &found));
	ck_assert_int_eq(found.gl_pathc, SCRIPT_COUNT);

	char *name = strrchr(found.gl_pathv[_i], '/') + 1;

	*strrchr(name, '.') = '\0';
	stage_enter();
	test_setenv("TMPDIR", NULL);
	test_shell(0,
		   "cp '%1$s/common' '%1$s/%2$s'.* . && chmod a+r common %2$s.sh && " RUN
		   "--cpus 2 --counts %3$s bash %2$s.sh 2>&1 | diff -a %2$s.expected -",
		   SCRIPTS, name, strcmp(name, "sched") ? "fixed" : "exact");
	globfree(&found);
}

static void enter_with_trace_cmd(void)
{
	if (!*test_shell(0, "command -v trace-cmd || true"))
		test_skip("trace-cmd is not installed");
	stage_enter();
}

/* There are several pages of them, so trace-cmd gets some by splice() and the rest by read(). */
TEST(trace_cmd_records_and_reports_every_call_that_passes_its_filter)
{
	enter_with_trace_cmd();

	const char *said = test_shell(
		0, RUN
		"--cpus 2 trace-cmd record -e sched_process_exit -e sys_enter_umask -f 'mask != 2' "
		"bash -c 'for ((i = 0; i < 400; i++)); do umask 1; umask 2; done; "
		"echo all done >/sys/kernel/tracing/trace_marker'");

	ck_assert_msg(!strstr(said, "denied"), "%s", said);
	ck_assert_str_eq(
		test_shell(0, "trace-cmd report | sed -En 's/^ *bash-[0-9]+ .*[0-9]{6}: //p' | "
			      "sed 's/ pid=.*//' | uniq -c | tr -s ' '"),
		" 400 sys_enter_umask: mask: 0x00000001\n"
		" 1 print: tracing_mark_write: all done\n"
		" 1 sched_process_exit: comm=bash\n");
}

TEST(trace_cmd_says_that_this_kernel_has_no_function_tracer)
{
	enter_with_trace_cmd();
	assert_contains(test_shell(0, "! " RUN "--counts fixed trace-cmd record -p function true"),
			"Plugin 'function' does not exist");
}

TEST(a_file_that_needs_privilege_is_shown_as_the_users)
{
	stage_enter();
	test_shell(0, RUN "--counts fixed sh -c 'cd /sys/kernel/tracing && test -O tracing_on && "
			  "test $(stat -c %%u available_events) = 0'");
}

/* The host's own working directory is still the one from before the cd. */
TEST(a_relative_path_in_tracefs_never_names_a_file_of_the_folder_before)
{
	stage_enter();
	ck_assert_str_eq(
		test_shell(
			0,
			"mkdir -m 777 own && touch own/trace own/kept && " RUN
			"sh -c 'cd own; back=../../..$PWD; cd /sys/kernel/tracing; exec 2>&-; "
			"mv trace moved; ln trace linked; ln -s trace pointer; mkfifo fifo; rm -f trace; "
			"ln -s anything $back/made; mv $back/kept \"$OLDPWD/renamed\"' && ls own"),
		"made\nrenamed\ntrace\n");
}
