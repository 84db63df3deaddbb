/*
 * A recording that is played and written again reads the same to stock perf.
 */
#include "tests/playback/recordings.h"
#include "tests/support/shell.h"
#include "tests/support/test.h"

#include <perfsim/perfsim.h>

/*
 * Neither the host's files nor its kernel may lend perf a symbol. A tracepoint's fields are named
 * because perf leaves symoff and dso out when it reads the pipe form.
 */
#define SCRIPT                                                                               \
	"perf --buildid-dir . script -f --ns --symfs . --kallsyms '" RECORDINGS "kallsyms' " \
	"-F trace:comm,tid,cpu,time,period,event,trace,ip,sym,symoff,dso "

static const struct {
	const char *name, *samples, *part;
} recordings[] = {
	{ "wide.data", "282 samples\n", "load_elf_binary+0x38f ([kernel.kallsyms])" },
	{ "task.pipe", "130 samples\n", "(/job/workload)" },
	{ "release-0.1.data", "23 samples\n", "irq:softirq_entry: vec=" },
};

TEST_LOOP(perf_script_prints_the_same, ARRAY_SIZE(recordings))
{
	const char *name = recordings[_i].name;

#ifdef EMULATED
	test_skip("the shell cannot start an emulated program");
#endif
	test_need_perf();
	test_enter_scratch_folder();
	ck_assert_str_eq(
		test_shell(0, BUILD_DIR "/playback-rewrite '" RECORDINGS "%s' again.data", name),
		recordings[_i].samples);
	test_shell(0, SCRIPT "-i '" RECORDINGS "%s' >first.txt 2>/dev/null", name);
	test_shell(0, SCRIPT "-i again.data >again.txt 2>/dev/null");
	test_shell(0, "grep -qF '%s' first.txt", recordings[_i].part);
	ck_assert_str_eq(test_shell(0, "diff first.txt again.txt | head -n 20"), "");
}

TEST(a_recording_of_hardware_trace_plays_without_its_trace)
{
	struct perfsim_machine *machine;

	assert_ok(perfsim_machine_create(
		PERFSIM_OPTIONS(machine_options, .recording = RECORDINGS "release-0.1-aux.data"),
		&machine));
	ck_assert_int_gt(perfsim_pmu_find(machine, "armv8_pmuv3_0"), 0);
	ck_assert_int_gt(perfsim_playback_play(machine, SIZE_MAX), 0);
	ck_assert_int_eq(perfsim_playback_play(machine, SIZE_MAX), 0);
	assert_ok(perfsim_machine_destroy(machine));
}
