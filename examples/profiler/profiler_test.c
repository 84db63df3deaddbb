/*
 * The tests of profiler.c, each aimed at one mistake. Link them with perfsim::intercept and Check.
 */
#include "profiler.h"

#include <check.h>
#include <perfsim/perfsim.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

static struct profiler *profiler;
static struct profile profile;

static void fault(uint64_t page, int times)
{
	while (times--)
		perfsim_software_event(PERF_COUNT_SW_PAGE_FAULTS, 1, page * PERFSIM_PAGE_SIZE);
}

/* Profile some faults on a machine with @options, while @errors, if not NULL, are injected. */
static void profile_faults(const struct perfsim_machine_options *options, const char *errors)
{
	struct perfsim_machine *machine;

	ck_assert_int_eq(perfsim_machine_create(options, &machine), 0);
	ck_assert_int_eq(perfsim_inject_errors(machine, errors), 0);
	ck_assert_int_eq(profiler_open(&profiler), 0);
	ck_assert_int_eq(profiler_start(profiler), 0);
	fault(3, 100);
	ck_assert_int_eq(profiler_close(profiler, &profile), 0);
	ck_assert_uint_eq(profile.faults[3], 100);
	perfsim_machine_destroy(machine);
}

START_TEST(an_interrupted_wait_goes_on)
{
	profile_faults(NULL, "poll:error=EINTR:when=1");
}

START_TEST(an_old_kernel_will_do)
{
	profile_faults(PERFSIM_OPTIONS(machine_options, .linux_version = "5.10"), NULL);
}

START_TEST(offline_cpus_are_left_out)
{
	profile_faults(PERFSIM_OPTIONS(machine_options, .profile = PERFSIM_PROFILE_SPARSE), NULL);
}

static void open_and_close(void *unused __attribute__((unused)))
{
	if (!profiler_open(&profiler))
		profiler_close(profiler, &profile);
}

START_TEST(no_failure_leaves_anything_open)
{
	const struct perfsim_sweep_options *options =
		PERFSIM_OPTIONS(sweep_options, .body = open_and_close,
				.machine = PERFSIM_OPTIONS(machine_options, .cpus = 2));
	struct perfsim_report report;

	ck_assert_msg(perfsim_sweep_errors(options, NULL, &report) == 0, "%s", report.text);
}

static void open_with_faults(void *unused __attribute__((unused)))
{
	PERFSIM_EXPECT(profiler_open(&profiler) == 0);
	fault(1, 3);
}

static void collect(void *unused __attribute__((unused)))
{
	profiler_collect(profiler);
	perfsim_pass_point("collected", NULL, 0, 0); /* for a host that cannot step instructions */
}

static void fill_the_ring(void *unused __attribute__((unused)))
{
	fault(2, 300);
}

static void expect_the_first_faults(void *unused __attribute__((unused)))
{
	profiler_close(profiler, &profile);
	PERFSIM_EXPECT(profile.faults[1] == 3);
}

START_TEST(records_are_read_before_they_are_released)
{
	const struct perfsim_sweep_options *options =
		PERFSIM_OPTIONS(sweep_options, .setup = open_with_faults, .body = collect,
				.handler = fill_the_ring, .check = expect_the_first_faults);
	struct perfsim_report report;

	ck_assert_msg(perfsim_sweep(options, &report) == 0, "%s", report.text);
}

static bool is_done;

/* No wait comes between, since a wakeup orders memory too and would hide the mistake. */
static void *collect_until_done(void *unused __attribute__((unused)))
{
	for (bool is_last = false; !is_last; sched_yield()) {
		is_last = __atomic_load_n(&is_done, __ATOMIC_RELAXED);
		profiler_collect(profiler);
	}
	return NULL;
}

/* It finds its mistake only when it is built with -fsanitize=thread. */
START_TEST(another_thread_sees_whole_records)
{
	struct perfsim_machine *machine;
	pthread_t reader;

	ck_assert_int_eq(perfsim_machine_create(NULL, &machine), 0);
	ck_assert_int_eq(profiler_open(&profiler), 0);
	ck_assert_int_eq(pthread_create(&reader, NULL, collect_until_done, NULL), 0);
	fault(5, 200);
	__atomic_store_n(&is_done, true, __ATOMIC_RELAXED);
	pthread_join(reader, NULL);
	profiler_close(profiler, &profile);
	ck_assert_uint_eq(profile.faults[5], 200);
	perfsim_machine_destroy(machine);
}

int main(void)
{
	const TTest *const tests[] = { an_interrupted_wait_goes_on,
				       an_old_kernel_will_do,
				       offline_cpus_are_left_out,
				       no_failure_leaves_anything_open,
				       records_are_read_before_they_are_released,
				       another_thread_sees_whole_records };
	Suite *suite = suite_create("profiler");
	SRunner *runner = srunner_create(suite);

	for (size_t i = 0; i < sizeof(tests) / sizeof(tests[0]); i++) {
		TCase *each = tcase_create(tests[i]->name);

		tcase_add_test(each, tests[i]);
		tcase_set_timeout(each, 60);
		suite_add_tcase(suite, each);
	}
	srunner_run_all(runner, CK_ENV);

	const int failed = srunner_ntests_failed(runner);

	srunner_free(runner);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
