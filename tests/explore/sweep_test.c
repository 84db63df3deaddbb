/*
 * Sweeps of a user's own code, and the traps of the trap flag.
 */
#include "tests/explore/expect.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static volatile int counter;
static int handled;

static void reset(void *data UNUSED)
{
	counter = 0;
}

static NOINLINE void racy_add(void *data UNUSED)
{
	const int seen = counter;

	counter = seen + 1;
}

static void add_with_a_point(void *data UNUSED)
{
	const int seen = counter;

	perfsim_pass_point("test.loaded", NULL, 0, 0);
	counter = seen + 1;
}

static void masked_add(void *data)
{
	perfsim_irq_disable();
	racy_add(data);
	perfsim_irq_enable();
}

static void two_were_added(void *data UNUSED)
{
	PERFSIM_EXPECT(counter == 2);
}

#define ADDING(...) SWEEP(.setup = reset, .handler = racy_add, .check = two_were_added, __VA_ARGS__)

TEST_LOOP(a_failure_names_its_step_and_function_and_replays, 2)
{
	const int found = perfsim_sweep(ADDING(.body = racy_add, .fork = _i), &report);
	const struct perfsim_report first = report;

	need_instructions();
	assert_fails(found, "check-failed", "counter == 2");
	assert_contains(report.text, "a sweep of instructions, with the interrupt at step ");
	assert_contains(report.text, ", in racy_add+0x");
	for (int i = 0; i < 10; i++) {
		assert_result(
			perfsim_sweep(ADDING(.body = racy_add, .replay = first.token), &report), 1);
		ck_assert_str_eq(strstr(report.text, ", with"), strstr(first.text, ", with"));
	}
	assert_result(perfsim_sweep(ADDING(.body = masked_add, .replay = first.token), &report),
		      -ESTALE);
}

TEST(masking_keeps_out_an_irq_but_not_an_nmi)
{
	const int found = perfsim_sweep(ADDING(.body = masked_add), &report);

	need_instructions();
	assert_fails(found, "check-failed", "counter == 2");
	assert_passes(
		perfsim_sweep(ADDING(.body = masked_add, .context = PERFSIM_HARDIRQ), &report));
	ck_assert(report.complete);
}

static void count(void *data UNUSED)
{
	handled++;
}

static void nothing(void *data UNUSED)
{
}

#ifdef __x86_64__
static void ten_more_instructions(void *data UNUSED)
{
	__asm__ volatile(".rept 10; nop; .endr");
}

static void long_copy(void *data UNUSED)
{
	static char bytes[1000];
	void *to = bytes;
	size_t left = sizeof(bytes);

	__asm__ volatile("rep stosb" : "+D"(to), "+c"(left) : "a"(0) : "memory");
}

TEST(each_instruction_gets_one_run)
{
	perfsim_sweep(SWEEP(.body = nothing, .handler = nothing), &report);
	need_instructions();

	const uint64_t base = report.runs;

	assert_passes(
		perfsim_sweep(SWEEP(.body = ten_more_instructions, .handler = count), &report));
	ck_assert_uint_eq(report.runs, base + 10);
	ck_assert_uint_ge(handled, report.runs);
	assert_passes(perfsim_sweep(
		SWEEP(.body = ten_more_instructions, .handler = count, .fork = true), &report));
	ck_assert_uint_eq(report.runs, base + 10);
	assert_passes(perfsim_sweep(SWEEP(.body = long_copy, .handler = count), &report));
	ck_assert_uint_lt(report.runs, base + 30);
	assert_passes(perfsim_sweep(
		SWEEP(.body = ten_more_instructions, .handler = count, .stride = 1000), &report));
	ck_assert(report.runs == 2 && !report.complete);
	assert_result(
		perfsim_sweep(SWEEP(.body = nothing, .handler = count, .first = 1000), &report),
		-ENODATA);
}
#endif

static void go_through_one(void *data UNUSED)
{
	counter = 1;
	perfsim_pass_point("test.odd", NULL, 0, 0);
	counter = 2;
}

static void is_even(void *data UNUSED)
{
	PERFSIM_EXPECT(counter % 2 == 0);
}

TEST_LOOP(a_check_can_run_as_the_handler_returns, 2)
{
	struct perfsim_sweep_options *options =
		SWEEP(.setup = reset, .body = go_through_one, .handler = nothing, .check = is_even,
		      .points = _i);

	assert_passes(perfsim_sweep(options, &report));
	options->after_handler = is_even;
	assert_fails(perfsim_sweep(options, &report), "check-failed", "counter % 2");
	assert_passes(perfsim_sweep(SWEEP(.body = go_through_one, .handler = nothing), &report));
}

static void die_if_odd(void *data UNUSED)
{
	if (counter % 2)
		kill(getpid(), SIGKILL);
}

TEST(a_sweep_that_forks_outlives_a_crash)
{
	perfsim_sweep(SWEEP(.body = nothing, .handler = nothing), &report);
	need_instructions();
	assert_fails(perfsim_sweep(SWEEP(.setup = reset, .body = go_through_one,
					 .handler = die_if_odd, .fork = true),
				   &report),
		     "crash", "SIGKILL");
	assert_contains(report.text, "in go_through_one+0x");
}

TEST(points_can_be_swept_and_there_must_be_some)
{
	assert_result(perfsim_sweep(ADDING(.body = add_with_a_point, .points = true), &report), 1);
	ck_assert_int_eq(report.method, PERFSIM_POINTS);
	assert_contains(report.text, "test.loaded  <- nmi");

	const struct perfsim_report first = report;

	assert_result(
		perfsim_sweep(ADDING(.body = add_with_a_point, .replay = first.token), &report), 1);
	assert_result(perfsim_sweep(ADDING(.body = racy_add, .points = true), &report), -ENODATA);
	assert_result(perfsim_sweep(ADDING(.body = NULL), &report), -EINVAL);
}

TEST(points_take_none_of_the_options_for_instructions)
{
	const struct perfsim_sweep_options *const bad[] = {
		ADDING(.body = add_with_a_point, .points = true, .first = 1),
		ADDING(.body = add_with_a_point, .points = true, .stride = 2),
		ADDING(.body = add_with_a_point, .points = true, .fork = true),
	};

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_result(perfsim_sweep(bad[i], &report), -EINVAL);
}

static void *thread_main(void *data)
{
	return data;
}

static void block_signals_and_start_a_thread(void *data UNUSED)
{
	sigset_t all, before, during;
	pthread_t thread;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pthread_sigmask(SIG_SETMASK, &before, &during);
	PERFSIM_EXPECT(sigismember(&during, SIGUSR1) && !sigismember(&before, SIGUSR1));
	PERFSIM_EXPECT(!pthread_create(&thread, NULL, thread_main, NULL));
	pthread_join(thread, NULL);
}

TEST(a_body_may_block_signals_and_the_callers_are_restored)
{
	struct sigaction action;
	sigset_t trap, before;

	test_sigaction(SIGTRAP, &(struct sigaction){ .sa_handler = SIG_IGN });
	sigemptyset(&trap);
	sigaddset(&trap, SIGTRAP);
	pthread_sigmask(SIG_BLOCK, &trap, &before);

	const int swept = perfsim_sweep(
		SWEEP(.body = block_signals_and_start_a_thread, .handler = count, .stride = 997),
		&report);

	need_instructions();
	if (swept == -E2BIG)
		test_skip("a sanitizer makes pthread_create() too long to step through");
	assert_passes(swept);
	sigaction(SIGTRAP, NULL, &action);
	pthread_sigmask(SIG_SETMASK, &before, &trap);
	ck_assert(action.sa_handler == SIG_IGN && sigismember(&trap, SIGTRAP));
}

static void long_loop(void *data UNUSED)
{
	for (counter = 0; counter < PERFSIM_MAX_SWEEP_STEPS;)
		counter++;
}

TEST(a_long_body_is_refused)
{
	const int swept = perfsim_sweep(SWEEP(.body = long_loop, .handler = count), &report);

	need_instructions();
	assert_result(swept, -E2BIG);
}
