/*
 * Changing a machine by writing its files: CPUs, the watchdog, and the file of commands.
 */
#include "tests/support/counters.h"
#include "tests/support/rig.h"

#include <string.h>
#include <sys/ioctl.h>

#define SCRIPT "/sys/kernel/perfsim"
#define WATCHDOG "/proc/sys/kernel/nmi_watchdog"
#define CPU_1 "/sys/devices/system/cpu/cpu1/online"

static int write_file(const char *path, const char *text)
{
	return perfsim_file_write(perfsim_current_machine(), path, text);
}

static int counters_on(int cpu)
{
	assert_ok(perfsim_cpu_enter(perfsim_current_machine(), cpu));

	const int count = perfsim_counters_in_use();

	assert_ok(perfsim_cpu_enter(perfsim_current_machine(), 0));
	return count;
}

TEST_LOOP(the_watchdog_holds_a_counter_on_each_cpu_that_is_online, 2)
{
	RIG(.cpus = 2, .profile = _i ? PERFSIM_PROFILE_HYBRID : PERFSIM_PROFILE_DEFAULT);
	assert_ok(write_file(CPU_1, "0\n"));
	ck_assert_str_eq(file_text("/sys/devices/system/cpu/online"), "0\n");
	assert_ok(write_file(WATCHDOG, "1\n"));
	ck_assert_int_eq(counters_on(0), 1);
	assert_ok(write_file(CPU_1, "on"));
	ck_assert_int_eq(counters_on(1), 1);
	ck_assert(write_file(WATCHDOG, "2") == -EINVAL && write_file(CPU_1, "2") == -EINVAL);
	ck_assert_str_eq(file_text(WATCHDOG), "1\n");
	assert_ok(write_file(WATCHDOG, "0"));
	ck_assert_int_eq(counters_on(0) + counters_on(1), 0);
}

TEST(a_write_needs_a_file_that_takes_it_and_the_right_to)
{
	RIG(.cpus = 2, .profile = PERFSIM_PROFILE_NO_PMU);
	ck_assert_int_eq(write_file(WATCHDOG, "1"), -EOPNOTSUPP);
	ck_assert_int_eq(write_file("/sys/devices/system/cpu/online", "0"), -EACCES);
	ck_assert_int_eq(write_file("/proc/sys/kernel/hostname", "x"), -ENOENT);
	assert_ok(perfsim_task_set_credentials(perfsim_current_task(), 1000, 0));
	ck_assert_int_eq(write_file(CPU_1, "0"), -EACCES);
	assert_ok(write_file(SCRIPT, "inject none"));
}

TEST(a_least_period_is_refused_below_and_reached_by_frequency)
{
	struct perfsim_machine *machine = RIG(.least_period = 128);
	struct perfsim_event *event;

	ck_assert_int_eq(perfsim_event_open(machine, PERFSIM_ATTR(.sample_period = 127), 0, -1,
					    NULL, 0, &event),
			 -EINVAL);
	open_self(PERFSIM_ATTR(.freq = 1, .sample_freq = 1));
	event = open_self(PERFSIM_ATTR(.sample_period = 128));
	ck_assert_int_eq(
		perfsim_event_ioctl(event, PERF_EVENT_IOC_PERIOD, (uintptr_t) & (uint64_t){ 1 }),
		-EINVAL);
}

TEST(commands_run_work_and_fire_what_they_define)
{
	struct perfsim_machine *machine = RIG();
	struct perfsim_event *instructions =
		open_self(PERFSIM_ATTR(.config = PERF_COUNT_HW_INSTRUCTIONS));

	assert_ok(write_file(
		SCRIPT, "# a comment\r\n\r\n  run\tinstructions=1000 ip=0x401000 \r\n"
			"define disk:done u8 kind; s64 result; char name[4]; string path\r\n"));
	ck_assert_int_eq(perfsim_event_count(instructions), 1000);

	struct perfsim_event *event = open_self(
		PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT,
			     .config = assert_ok(perfsim_tracepoint_find(machine, "disk:done"))));

	assert_ok(perfsim_event_set_filter(
		event,
		"(kind == 255 && result == -5 && name == \"sda\" && path == \"a b\") || path == \"\""));
	assert_ok(write_file(SCRIPT, "fire disk:done kind=255 result=-5 name=sda path=\"a b\"\n"
				     "fire disk:done path=other\nfire disk:done"));
	ck_assert_int_eq(perfsim_event_count(event), 2);
	assert_ok(write_file(SCRIPT, "inject read:error=EIO"));
	ck_assert_int_eq(perfsim_event_count(event), -EIO);
}

TEST(an_injection_into_every_call_can_be_taken_back)
{
	RIG();
	assert_ok(write_file(SCRIPT, "inject all:error=EIO"));
	ck_assert_int_eq(write_file("/proc/sys/kernel/nmi_watchdog", "0"), -EIO);
	assert_ok(write_file(SCRIPT, "inject none"));
	assert_ok(write_file("/proc/sys/kernel/nmi_watchdog", "0"));
}

static const struct {
	const char *line;
	int error;
	const char *reason;
} mistakes[] = {
	{ "walk", EINVAL, "not 'walk'" },
	{ "run cycles=1\rwalk\r", EINVAL, "not 'walk'" },
	{ "\xff\xfer", EINVAL, "UTF-16" },
	{ "fire a:b name=\"a", EINVAL, "quote is not closed" },
	{ "fire a:b \"\" x=1", EINVAL, "'' is not FIELD=VALUE" },
	{ "run", EINVAL, "needs an amount" },
	{ "run instructions=-1", EINVAL, "needs a number" },
	{ "run miles=1", EINVAL, "not 'miles'" },
	{ "define nameless", EINVAL, "system:name" },
	{ "define a:c float x", EINVAL, "not 'float x'" },
	{ "define a:b", EEXIST, "a:b" },
	{ "fire a:c", ENOENT, "a:c" },
	{ "fire a:b x=256", EINVAL, "not '256'" },
	{ "fire a:b name=long", EINVAL, "fewer than 4" },
	{ "fire a:b common_pid=1", EINVAL, "'common_pid'" },
	{ "fire test:mark", EOPNOTSUPP, "its own function" },
	{ "inject read", EINVAL, "needs an error" },
};

TEST_LOOP(the_file_says_why_a_command_was_refused, ARRAY_SIZE(mistakes))
{
	RIG();
	assert_ok(write_file(SCRIPT, "define a:b u8 x; char name[4]"));
	ck_assert_int_eq(write_file(SCRIPT, mistakes[_i].line), -mistakes[_i].error);
	ck_assert_ptr_nonnull(strstr(strstr(file_text(SCRIPT), "error: "), mistakes[_i].reason));
	assert_ok(write_file(SCRIPT, "\n"));
	ck_assert_ptr_null(strstr(file_text(SCRIPT), "error: "));
}
