/*
 * OProfile on in-kernel counters: its files, its samples, and what it holds and releases.
 */
#include "src/kernel/events/kernel.h"
#include "src/kernel/oprofile/oprofile.h"
#include "tests/support/counters.h"

#include <stdio.h>

enum {
	X86_CYCLES = 0x3c,
	X86_INSTRUCTIONS = 0xc0,
	COUNTERS = 4,
};

static struct perfsim_machine *machine;
static struct perfsim_oprofile_sample sample;

static void write_file(int counter, const char *name, uint64_t value)
{
	char path[32];

	snprintf(path, sizeof(path), "%d/%s", counter, name);
	assert_ok(perfsim_oprofile_write(machine, path, value));
}

static void enable(int counter, uint64_t event, uint64_t count)
{
	write_file(counter, "enabled", 1);
	write_file(counter, "event", event);
	write_file(counter, "count", count);
}

static uint64_t read_file(const char *path)
{
	uint64_t value;

	assert_ok(perfsim_oprofile_read(machine, path, &value));
	return value;
}

static void set_up_and_start(void)
{
	assert_ok(perfsim_oprofile_setup(machine));
	assert_ok(perfsim_oprofile_start(machine));
}

static int count_samples(void)
{
	int count = 0;

	while (assert_ok(perfsim_oprofile_next(machine, &sample)))
		count++;
	return count;
}

static int count_events(void)
{
	const struct cds_list_head *node;
	int count = 0;

	cds_list_for_each(node, &kernel_of(machine)->events) count++;
	return count;
}

TEST(a_sample_has_its_counter_place_and_callers)
{
	static const uint64_t callers[] = { 10, 20, 30 };

	machine = RIG(.cpus = 2);
	ck_assert_int_eq(perfsim_oprofile_counters(machine), COUNTERS);
	enable(2, X86_INSTRUCTIONS, 1000);
	write_file(2, "user", 0);
	write_file(2, "unit_mask", 0x41);
	write_file(2, "kernel", 1);
	assert_ok(perfsim_oprofile_write(machine, "backtrace_depth", 2));
	set_up_and_start();

	assert_ok(perfsim_task_migrate(1));
	RUN(.instructions = 1500, .ip_step = 1,
	    .frame = PERFSIM_OPTIONS(frame, .ip = 5000, .callers = callers, .caller_count = 3));
	assert_ok(perfsim_oprofile_stop(machine));
	RUN(.instructions = 5000);

	ck_assert_int_eq(count_samples(), 1);
	ck_assert_uint_eq(sample.ip, 5999);
	assert_that(sample.counter == 2 && sample.cpu == 1 && !sample.kernel);
	assert_that(sample.pid == PERFSIM_FIRST_PID && sample.tid == PERFSIM_FIRST_PID);
	assert_that(sample.depth == 2 && sample.callers[0] == 10 && sample.callers[1] == 20);
	ck_assert_uint_eq(read_file("2/unit_mask"), 0x41);
}

TEST(a_full_buffer_counts_its_losses)
{
	machine = RIG();
	enable(0, X86_CYCLES, 100000);
	assert_ok(perfsim_oprofile_write(machine, "cpu_buffer_size", 3));
	ck_assert_uint_eq(read_file("stats/cpu0/sample_received"), 0);
	set_up_and_start();
	RUN(.instructions = 500000);
	ck_assert_int_eq(count_samples(), 3);
	RUN(.instructions = 200000);
	ck_assert_int_eq(count_samples(), 2);
	ck_assert_uint_eq(read_file("stats/cpu0/sample_received"), 7);
	ck_assert_uint_eq(read_file("stats/cpu0/sample_lost_overflow"), 2);
}

TEST(start_is_busy_while_pinned_events_hold_the_counters)
{
	struct perfsim_event *hogs[COUNTERS - 1];

	machine = RIG(.cpus = 2);
	for (size_t i = 0; i < ARRAY_SIZE(hogs); i++)
		hogs[i] = open_on(CYCLES(.pinned = 1), -1, 1);
	enable(0, X86_CYCLES, 100000);
	enable(3, X86_INSTRUCTIONS, 100000);
	assert_ok(perfsim_oprofile_setup(machine));
	ck_assert_int_eq(perfsim_oprofile_start(machine), -EBUSY);
	ck_assert_str_eq(perfsim_error(), "CPU 1 has no counter free for OProfile's counter 3");
	ck_assert_int_eq(count_events(), ARRAY_SIZE(hogs));
	RUN(.instructions = 100000);
	ck_assert_int_eq(count_samples(), 0);

	assert_ok(perfsim_event_close(hogs[0]));
	assert_ok(perfsim_oprofile_start(machine));
	RUN(.instructions = 100000);
	ck_assert_int_eq(count_samples(), 2);
}

TEST(it_takes_counters_from_events_that_are_not_pinned)
{
	machine = RIG(.counters = 1);

	struct perfsim_event *event = open_on(INSTRUCTIONS(), -1, 0);

	enable(0, X86_CYCLES, 100000);
	set_up_and_start();
	RUN(.instructions = 100000);
	assert_count(event, 0);
	ck_assert_int_eq(count_samples(), 1);
}

TEST(other_errors_pass_through)
{
	machine = RIG(.profile = PERFSIM_PROFILE_HYBRID);
	enable(0, X86_CYCLES, 100000);
	assert_ok(perfsim_oprofile_setup(machine));
	ck_assert_int_eq(perfsim_oprofile_start(machine), -ENOENT);
	ck_assert_int_eq(count_events(), 0);
}

TEST(starting_again_covers_cpus_that_were_plugged_in)
{
	machine = RIG(.cpus = 3);
	assert_ok(perfsim_cpu_set_online(machine, 2, false));
	enable(0, X86_CYCLES, 100000);
	set_up_and_start();
	ck_assert_int_eq(count_events(), 2);
	RUN(.instructions = 60000);

	assert_ok(perfsim_cpu_set_online(machine, 1, false));
	assert_ok(perfsim_cpu_set_online(machine, 1, true));
	assert_ok(perfsim_cpu_set_online(machine, 2, true));
	assert_ok(perfsim_oprofile_start(machine));
	ck_assert_int_eq(count_events(), 3);
	RUN(.instructions = 40000); /* CPU 0 kept its counter, and so its period */
	for (int cpu = 1; cpu <= 2; cpu++) {
		assert_ok(perfsim_task_migrate(cpu));
		RUN(.instructions = 100000);
	}
	ck_assert_int_eq(count_samples(), 3);
}

TEST_LOOP(stop_releases_the_counters_of_offline_cpus, 2)
{
	machine = RIG(.cpus = 2, .fault = _i ? "oprofile-leak" : NULL);
	enable(0, X86_CYCLES, 100000);
	set_up_and_start();
	assert_ok(perfsim_cpu_set_online(machine, 1, false));
	assert_ok(perfsim_oprofile_stop(machine));
	ck_assert_int_eq(count_events(), _i);
}

TEST(an_overflow_of_no_counter_is_reported)
{
	struct perfsim_event *stranger;

	machine = RIG();
	set_up_and_start();
	assert_ok(perfsim_counter_create(machine, CYCLES(.sample_period = 100), NULL, 0,
					 backend_overflow, kernel_of(machine)->oprofile->backend,
					 &stranger));
	assert_misuse("stray-overflow", RUN(.instructions = 100));
	ck_assert_int_eq(count_samples(), 0);
}

TEST(bad_paths_values_and_orders_are_refused)
{
	static const char *const absent[] = {
		"",
		"0",
		"0/",
		"4/count",
		"00/count",
		"-1/count",
		"0/count/",
		"4294967296/count",
		"stats/cpu1/sample_received",
		"stats/cpu0/count",
		NULL,
	};

	machine = RIG();
	for (size_t i = 0; i < ARRAY_SIZE(absent); i++)
		ck_assert_int_eq(perfsim_oprofile_write(machine, absent[i], 1), -ENOENT);
	ck_assert_int_eq(perfsim_oprofile_write(machine, "stats/cpu0/sample_received", 1), -EACCES);
	ck_assert_int_eq(perfsim_oprofile_write(machine, "backtrace_depth", 33), -EINVAL);
	ck_assert_int_eq(perfsim_oprofile_write(machine, "cpu_buffer_size", 0), -EINVAL);

	ck_assert_int_eq(count_samples(), 0);
	assert_ok(perfsim_oprofile_stop(machine));
	ck_assert_int_eq(perfsim_oprofile_start(machine), -EINVAL);
	enable(1, X86_CYCLES, 0);
	ck_assert_int_eq(perfsim_oprofile_setup(machine), -EINVAL);
	write_file(1, "count", 100000);
	set_up_and_start();
	ck_assert_int_eq(perfsim_oprofile_setup(machine), -EBUSY);

	machine = RIG(.profile = PERFSIM_PROFILE_NO_PMU);
	ck_assert_int_eq(perfsim_oprofile_setup(machine), -ENODEV);
}

static int start_on_two_cpus(void)
{
	int error = perfsim_machine_create(PERFSIM_OPTIONS(machine_options, .cpus = 2), &machine);

	if (error)
		return error;
	enable(0, X86_CYCLES, 100000);
	enable(1, X86_CYCLES, 100000);
	error = perfsim_oprofile_setup(machine) ?: perfsim_oprofile_start(machine);
	ck_assert_int_eq(count_events(), error ? 0 : 4);
	assert_ok(perfsim_machine_destroy(machine));
	return error;
}

TEST(a_start_that_runs_out_of_memory_releases_everything)
{
	test_fail_each_allocation(start_on_two_cpus);
}
