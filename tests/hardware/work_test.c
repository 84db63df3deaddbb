/*
 * Work on the counters: what is counted, and where overflows and timers land in it.
 */
#include "tests/support/counters.h"

#include <signal.h>

#define CODE 0x401000
#define KERNEL_CODE 0xffffffff81000100
#define USER_FRAME PERFSIM_OPTIONS(frame, .ip = CODE)
#define KERNEL_FRAME PERFSIM_OPTIONS(frame, .ip = KERNEL_CODE, .kernel = true)
#define WHERE (PERF_SAMPLE_IP | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD)

static const struct perfsim_sample *expect_sample(uint64_t ip, uint64_t ns)
{
	const struct perfsim_sample *sample = next_record();

	assert_that(sample && sample->header.type == PERF_RECORD_SAMPLE);
	ck_assert_uint_eq(sample->ip, ip);
	ck_assert_uint_eq(sample->time - PERFSIM_BOOT_TIME, ns);
	return sample;
}

TEST(time_follows_from_cycles_and_cycles_from_time)
{
	RIG(.mhz = 3000);
	struct perfsim_event *cycles = open_self(CYCLES());
	struct perfsim_event *reference =
		open_self(COUNTER(.config = PERF_COUNT_HW_REF_CPU_CYCLES));

	for (int i = 0; i < 30; i++)
		RUN(.instructions = 1);
	assert_reading(cycles, 30, 10, 10);
	RUN(.ns = 100);
	assert_reading(cycles, 330, 110, 110);
	RUN(.cycles = 1000, .ns = 100);
	assert_reading(cycles, 1330, 210, 210);
	assert_count(reference, 630);
}

TEST(modes_are_counted_apart)
{
	RIG();
	struct perfsim_event *user = open_self(INSTRUCTIONS(.exclude_kernel = 1));
	struct perfsim_event *kernel = open_self(INSTRUCTIONS(.exclude_user = 1));

	RUN(.instructions = 7, .frame = KERNEL_FRAME);
	RUN(.instructions = 100); /* back in user mode */
	assert_count(user, 100);
	assert_count(kernel, 7);
}

TEST(an_overflow_lands_on_its_instruction)
{
	RIG();
	open_sampler(INSTRUCTIONS(.sample_period = 400, .sample_type = WHERE));
	RUN(.instructions = 1000, .cycles = 3000, .frame = USER_FRAME, .ip_step = 4);
	ck_assert_uint_eq(expect_sample(CODE + 4 * 399, 1200)->period, 400);
	ck_assert_uint_eq(expect_sample(CODE + 4 * 799, 2400)->header.misc, PERF_RECORD_MISC_USER);
	ck_assert_ptr_null(next_record());
	RUN(.instructions = 200, .frame = USER_FRAME, .ip_step = 1, .loop_length = 16);
	expect_sample(CODE + 199 % 16, 3200);
}

TEST(on_arm_a_period_of_one_samples_every_instruction)
{
	RIG(.profile = PERFSIM_PROFILE_ARM);
	open_sampler(INSTRUCTIONS(.sample_period = 1, .sample_type = WHERE));
	RUN(.instructions = 5, .frame = USER_FRAME, .ip_step = 1);
	for (int i = 0; i < 5; i++)
		expect_sample(CODE + i, i + 1);
}

TEST(a_timer_lands_inside_the_work)
{
	RIG();
	open_sampler(COUNTER(.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK,
			     .sample_period = 30000, .sample_type = WHERE));
	RUN(.instructions = 100, .ns = 100000, .frame = USER_FRAME, .ip_step = 1);
	for (uint64_t i = 1; i <= 3; i++)
		expect_sample(CODE + 30 * i - 1, 30000 * i);
}

TEST(masking_hides_work_from_a_timer_but_not_from_an_nmi)
{
	RIG();
	open_sampler(CYCLES(.sample_period = 30000, .sample_type = WHERE));
	assert_ok(perfsim_irq_disable());
	RUN(.cycles = 100000);
	ck_assert_uint_eq(count_records(PERF_RECORD_SAMPLE), 3);
	assert_ok(perfsim_irq_enable());

	open_sampler(COUNTER(.type = PERF_TYPE_SOFTWARE, .sample_period = 30000));
	assert_ok(perfsim_irq_disable());
	RUN(.cycles = 100000);
	ck_assert_ptr_null(next_record());
	assert_ok(perfsim_irq_enable());
	ck_assert_uint_eq(count_records(PERF_RECORD_SAMPLE), 1);
}

TEST_LOOP(skid_delays_a_sample_unless_it_is_precise, 2)
{
	const uint64_t skid = _i ? 0 : 7;

	RIG(.skid = 7);
	open_sampler(
		INSTRUCTIONS(.sample_period = 100, .sample_type = WHERE, .precise_ip = 2 * _i));
	RUN(.instructions = 250, .frame = USER_FRAME, .ip_step = 1);
	expect_sample(CODE + 99 + skid, 100 + skid);
	ck_assert_uint_eq(expect_sample(CODE + 199 + skid, 200 + skid)->header.misc,
			  PERF_RECORD_MISC_USER | (_i ? PERF_RECORD_MISC_EXACT_IP : 0));
}

TEST(skid_counts_from_the_instruction_that_was_under_way)
{
	RIG(.skid = 2);
	open_sampler(CYCLES(.sample_period = 55, .sample_type = WHERE));
	RUN(.instructions = 10, .cycles = 100, .frame = USER_FRAME, .ip_step = 1);
	expect_sample(CODE + 5 + 2, 80);
}

TEST(a_user_event_can_skid_into_the_kernel_and_over_a_switch)
{
	RIG(.skid = 5);
	struct perfsim_task *self = perfsim_current_task();

	open_sampler(INSTRUCTIONS(.sample_period = 100, .sample_type = WHERE, .exclude_kernel = 1));
	RUN(.instructions = 102);
	assert_ok(perfsim_task_switch(NULL));
	assert_ok(perfsim_task_switch(self));
	RUN(.instructions = 10, .frame = KERNEL_FRAME, .ip_step = 1);
	ck_assert_uint_eq(expect_sample(KERNEL_CODE + 2, 105)->header.misc,
			  PERF_RECORD_MISC_KERNEL);
}

TEST(a_period_longer_than_the_counter_takes_several_overflows)
{
	RIG(.counter_bits = 8);
	struct perfsim_event *event =
		open_sampler(INSTRUCTIONS(.sample_period = 1000, .sample_type = WHERE));

	RUN(.instructions = 2500, .frame = USER_FRAME, .ip_step = 1);
	expect_sample(CODE + 999, 1000);
	expect_sample(CODE + 1999, 2000);
	ck_assert_ptr_null(next_record());
	assert_count(event, 2500);
}

TEST_LOOP(huge_work_costs_only_its_overflows, 2)
{
	const uint64_t many = (1ULL << 61) + 12345;

	RIG(.counter_bits = _i ? 64 : 48);
	struct perfsim_event *event = open_self(INSTRUCTIONS());

	RUN(.instructions = many, .cycles = many / 3);
	assert_reading(event, many, many / 3, many / 3);
}

static void count_overflow(struct perfsim_event *event UNUSED,
			   const struct perfsim_overflow *overflow UNUSED, void *count)
{
	assert_that(perfsim_current_context() == PERFSIM_NMI);
	++*(uint64_t *)count;
}

static struct perfsim_event *count_overflows(struct perf_event_attr *attr, uint64_t *count)
{
	struct perfsim_event *event;

	assert_ok(
		perfsim_machine_set(perfsim_current_machine(), PERFSIM_MAX_SAMPLE_RATE, INT32_MAX));
	assert_ok(perfsim_counter_create(perfsim_current_machine(), attr, perfsim_current_task(),
					 -1, count_overflow, count, &event));
	return event;
}

TEST_LOOP(counts_and_samples_are_conserved_however_the_work_is_cut, 8)
{
	uint64_t seed = _i + 1, instructions = 0, misses = 0, by_instructions = 0, by_misses = 0;
	const uint64_t period = 500 + test_random(&seed) % 3000;

	RIG(.cpus = 2, .counter_bits = 8 + 3 * _i, .skid = _i % 2 * 40, .mhz = 7 + 400 * _i);
	struct perfsim_event *first =
		count_overflows(INSTRUCTIONS(.sample_period = period), &by_instructions);
	struct perfsim_event *second =
		count_overflows(RAW(0xc5, .sample_period = 97, .precise_ip = 1), &by_misses);

	for (int i = 0; i < 300; i++) {
		const uint64_t more = test_random(&seed) % 5000, missed = test_random(&seed) % 300;

		RUN(.instructions = more, .cycles = test_random(&seed) % 90000,
		    .branch_misses = missed);
		instructions += more;
		misses += missed;
		assert_ok(perfsim_task_migrate(test_random(&seed) % 2));
		assert_that(perfsim_event_count(first) == (int64_t)instructions);
		assert_that(perfsim_event_count(second) == (int64_t)misses);
		assert_that(by_misses == misses / 97);
		assert_that(by_instructions == (instructions - _i % 2 * 40) / period);
	}
}

/* A sample of a software event, which reads the counter in its group from whatever context. */
static void sample_group(void *unused UNUSED)
{
	assert_ok(perfsim_software_event(PERF_COUNT_SW_ALIGNMENT_FAULTS, 1, 0));
}

static enum perfsim_context injected;

static void on_signal(int number UNUSED)
{
	perfsim_interrupt(injected, sample_group, NULL);
}

static void single_step(bool on UNUSED)
{
#if defined(__x86_64__) && !defined(PERFSIM_TSAN)
	const uint64_t trap_flag = 0x100, flags = __builtin_ia32_readeflags_u64();

	__builtin_ia32_writeeflags_u64(on ? flags | trap_flag : flags & ~trap_flag);
#else
	test_skip("it takes x86's trap flag, and signals that are delivered at once");
#endif
}

TEST_LOOP(an_interrupt_that_reads_the_counter_can_land_on_any_host_instruction, 2)
{
	uint64_t overflows = 0, last = 0, samples = 0;

	RIG(.counter_bits = 8);
	assert_ok(
		perfsim_machine_set(perfsim_current_machine(), PERFSIM_MAX_SAMPLE_RATE, INT32_MAX));
	struct perfsim_event *leader = open_sampler(
		PERFSIM_ATTR(.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_ALIGNMENT_FAULTS,
			     .sample_period = 1, .sample_type = PERF_SAMPLE_READ,
			     .read_format = PERF_FORMAT_GROUP));
	struct perfsim_event *counter = open_sibling(INSTRUCTIONS(), leader);
	struct perfsim_task *self = perfsim_current_task();

	count_overflows(CYCLES(.sample_period = 70), &overflows);
	test_sigaction(SIGTRAP, &(struct sigaction){ .sa_handler = on_signal });
	injected = _i ? PERFSIM_HARDIRQ : PERFSIM_NMI;
	single_step(true);
	RUN(.instructions = 100);
	assert_ok(perfsim_task_switch(NULL));
	assert_ok(perfsim_task_switch(self));
	RUN(.instructions = 50);
	single_step(false);

	for (const struct perfsim_sample *sample; (sample = next_record()); samples++) {
		const uint64_t value = perfsim_counts_at(&sample->read, 1).value;

		assert_that(value >= last && value <= 150);
		last = value;
	}
	ck_assert_uint_gt(samples, 500);
	ck_assert_uint_eq(last, 150);
	ck_assert_uint_eq(overflows, 2);
	assert_count(counter, 150);
}

TEST(the_host_clock_is_not_moved_by_work)
{
	RIG(.clock = PERFSIM_CLOCK_HOST);
	struct perfsim_event *event = open_sampler(CYCLES(.sample_period = 1ULL << 40));
	const uint64_t before = perfsim_now();

	RUN(.cycles = 5ULL << 40);
	assert_count(event, 5LL << 40);
	ck_assert_uint_eq(count_records(PERF_RECORD_SAMPLE), 5);
	ck_assert_uint_lt(perfsim_now() - before, 1ULL << 40);
}

static void run_in_interrupt(void *result)
{
	*(int *)result = perfsim_run(PERFSIM_OPTIONS(work, .cycles = 1));
}

TEST(bad_work_changes_nothing)
{
	const struct perfsim_raw_count too_many[] = { { 1, 1ULL << 61 }, { 1, 1ULL << 61 } };
	int result = 0;

	assert_misuse("no-cpu", ck_assert_int_eq(perfsim_run(NULL), -ENXIO));
	RIG(.mhz = 1);
	struct perfsim_event *event = open_self(CYCLES());
	const struct perfsim_work *const invalid[] = {
		&(struct perfsim_work){ .cycles = 1 },
		PERFSIM_OPTIONS(work, .cycles = 1, .itlb_misses = 1ULL << 62),
		PERFSIM_OPTIONS(work, .cycles = 1, .raw_count = 1),
		PERFSIM_OPTIONS(work, .cycles = 1, .raw = too_many, .raw_count = 2),
		PERFSIM_OPTIONS(work, .cycles = 1, .frame = PERFSIM_OPTIONS(frame, .reg_count = 1)),
	};

	for (size_t i = 0; i < ARRAY_SIZE(invalid); i++)
		ck_assert_int_eq(perfsim_run(invalid[i]), -EINVAL);
	ck_assert_int_eq(perfsim_run(PERFSIM_OPTIONS(work, .cycles = 1ULL << 61)), -EOVERFLOW);
	assert_ok(perfsim_interrupt(PERFSIM_HARDIRQ, run_in_interrupt, &result));
	ck_assert_int_eq(result, -EINVAL);
	assert_reading(event, 0, 0, 0);
}
