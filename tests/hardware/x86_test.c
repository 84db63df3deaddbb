/*
 * The rules of Linux's drivers for Intel cores. No guest has such a PMU, so these follow the
 * source.
 */
#include "tests/support/counters.h"

#define CODE 0x401000
#define USER_FRAME PERFSIM_OPTIONS(frame, .ip = CODE)
#define BRANCHES(...) COUNTER(.config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS, __VA_ARGS__)
#define EVERY_BRANCH(...) BRANCHES(.sample_period = 1, .exclude_kernel = 1, __VA_ARGS__)
#define STACK(filter)                                                          \
	CYCLES(.sample_period = 1000, .sample_type = PERF_SAMPLE_BRANCH_STACK, \
	       .branch_sample_type = (filter))

static int try_self(struct perf_event_attr *attr)
{
	return try_open(attr, 0, -1, NULL, 0);
}

TEST(a_sample_of_every_branch_is_for_user_mode_and_not_precise)
{
	RIG();
	ck_assert_int_eq(try_self(BRANCHES(.sample_period = 1)), -EOPNOTSUPP);
	ck_assert_int_eq(try_self(RAW(0x010000c4, .sample_period = 1)), -EOPNOTSUPP);
	ck_assert_int_eq(try_self(EVERY_BRANCH(.precise_ip = 1)), -EOPNOTSUPP);
	ck_assert_int_eq(try_self(BRANCHES(.sample_period = 2)), 0);
	ck_assert_int_eq(try_self(BRANCHES(.sample_freq = 1, .freq = 1)), 0);
	ck_assert_int_eq(try_self(BRANCHES(.sample_period = 1, .exclude_host = 1)), 0);
}

TEST(a_period_cannot_be_changed_to_every_branch)
{
	RIG();
	struct perfsim_event *fixed = open_self(BRANCHES(.sample_period = 1000));
	struct perfsim_event *steered = open_self(BRANCHES(.sample_freq = 1000, .freq = 1));
	const uint64_t one = 1, two = 2;

	ck_assert_int_eq(perfsim_event_ioctl(fixed, PERF_EVENT_IOC_PERIOD, (uintptr_t)&one),
			 -EINVAL);
	ck_assert_int_eq(perfsim_event_ioctl(fixed, PERF_EVENT_IOC_PERIOD, (uintptr_t)&two), 0);
	ck_assert_int_eq(perfsim_event_ioctl(steered, PERF_EVENT_IOC_PERIOD, (uintptr_t)&one), 0);
}

TEST(config1_has_only_the_bits_of_the_register_that_its_event_uses)
{
	RIG();
	ck_assert_int_eq(try_self(RAW(0x01b7, .config1 = 0x3fffff8fff)), 0);
	ck_assert_int_eq(try_self(RAW(0x01bb, .config1 = 0x1000)), -EINVAL);
	ck_assert_int_eq(try_self(RAW(0x010001cd, .config1 = 0x10000)), -EINVAL);
	ck_assert_int_eq(try_self(RAW(0x01c6, .config1 = 0x8)), -EINVAL);
	ck_assert_int_eq(try_self(RAW(0x00c0, .config1 = UINT64_MAX)), 0);
}

TEST(a_big_core_has_other_events_for_those_registers)
{
	RIG(.profile = PERFSIM_PROFILE_HYBRID);
	ck_assert_int_eq(try_self(RAW(0x01c6, .config1 = 0x8)), 0);
	ck_assert_int_eq(try_self(RAW(0x012a, .config1 = 1ULL << 40)), -EINVAL);
	ck_assert_int_eq(try_self(RAW(0x01b7, .config1 = 1ULL << 40)), 0);
}

TEST(a_group_has_two_offcore_values_and_one_latency)
{
	RIG(.counters = 8);
	struct perfsim_event *leader = open_self(RAW(0x01b7, .config1 = 1));

	open_sibling(RAW(0x01b7, .config1 = 2), leader);
	open_sibling(RAW(0x01bb, .config1 = 1), leader);
	ck_assert_int_eq(try_open(RAW(0x01bb, .config1 = 4), 0, -1, leader, 0), -EINVAL);
	open_sibling(RAW(0x01cd, .config1 = 4), leader);
	open_sibling(RAW(0x01cd, .config1 = 4), leader);
	ck_assert_int_eq(try_open(RAW(0x01cd, .config1 = 8), 0, -1, leader, 0), -EINVAL);
}

TEST(events_that_need_one_register_take_turns)
{
	RIG();
	struct perfsim_event *first = open_self(RAW(0x01c6, .config1 = 0x11));
	struct perfsim_event *second = open_self(RAW(0x01c6, .config1 = 0x12));

	RUN(.instructions = 1, .ns = 10 * TICK_NS);
	ck_assert_uint_eq(read_times(first).running, 5 * TICK_NS);
	ck_assert_uint_eq(read_times(second).running, 5 * TICK_NS);
}

TEST(every_page_shows_the_width_of_the_counters)
{
	RIG(.no_rdpmc = true);
	ck_assert_uint_eq(page_of(open_self(CYCLES()))->pmc_width, 48);
	ck_assert_uint_eq(page_of(open_self(SOFTWARE(DUMMY)))->pmc_width, 48);
}

TEST(a_precise_event_whose_samples_come_in_batches_offers_no_rdpmc)
{
	RIG();
	struct perf_event_attr *attr =
		CYCLES(.sample_period = 9, .precise_ip = 2, .sample_type = PERF_SAMPLE_IP);
	const struct perf_event_mmap_page *batched = page_of(open_self(attr));

	ck_assert(!batched->cap_user_rdpmc && !batched->index);
	attr->wakeup_events = 1;
	ck_assert(page_of(open_self(attr))->cap_user_rdpmc);
	attr->wakeup_events = 0;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	ck_assert(page_of(open_self(attr))->cap_user_rdpmc);
}

TEST(a_sample_of_every_branch_takes_no_counter_and_is_never_throttled)
{
	const struct perf_branch_entry taken = { .from = CODE, .to = 0x7000 };

	RIG(.counters = 1, .skid = 5);
	struct perfsim_event *event = open_sampler(EVERY_BRANCH(.sample_type = PERF_SAMPLE_ADDR));

	open_sibling(CYCLES(), event);
	ck_assert_int_eq(try_open(EVERY_BRANCH(), 0, -1, event, 0), -EINVAL);
	RUN(.instructions = 5000, .branches = 1000,
	    .frame = PERFSIM_OPTIONS(frame, .ip = CODE, .branches = &taken, .branch_count = 1));
	ck_assert_uint_eq(next_record()->addr, 0x7000);
	ck_assert_uint_eq(count_records(PERF_RECORD_SAMPLE), 999);
	assert_reading(event, 0, 5000, 5000);
}

TEST(other_events_are_loaded_with_at_least_two)
{
	RIG();
	open_sampler(INSTRUCTIONS(.sample_period = 1, .sample_type = PERF_SAMPLE_IP));
	RUN(.instructions = 5, .frame = USER_FRAME, .ip_step = 1);
	ck_assert_uint_eq(next_record()->ip, CODE + 1);
	ck_assert_uint_eq(next_record()->ip, CODE + 3);
	ck_assert_ptr_null(next_record());
}

TEST_LOOP(frequency_mode_starts_from_a_guess_for_the_kind_of_event, 4)
{
	struct perf_event_attr attrs[] = {
		*CYCLES(),
		*BRANCHES(),
		*COUNTER(.config = PERF_COUNT_HW_CACHE_MISSES),
		*RAW(0x3c),
	};
	const uint64_t periods[] = { 124999, 31249, 6249, 63 }, events = periods[_i];

	RIG();
	attrs[_i].freq = 1;
	attrs[_i].sample_freq = 4000;
	attrs[_i].sample_type = PERF_SAMPLE_PERIOD;
	open_sampler(&attrs[_i]);
	RUN(.cycles = events, .branches = events, .cache_misses = events);
	ck_assert_uint_eq(next_record()->period, periods[_i]);
	ck_assert_ptr_null(next_record());
}

TEST(a_sample_shows_the_period_that_begins)
{
	const struct perfsim_sample *sample;
	uint64_t due = 0, samples = 0;

	RIG();
	open_sampler(CYCLES(.freq = 1, .sample_freq = 4000,
			    .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD));
	RUN(.cycles = TICK_NS - 1);
	for (; (sample = next_record()); samples++) {
		assert_that(!due || sample->time == due);
		due = sample->time + sample->period;
	}
	ck_assert_uint_gt(samples, 15);
}

TEST_LOOP(precise_ip_1_is_one_instruction_late_on_older_cores, 2)
{
	RIG(.profile = _i ? PERFSIM_PROFILE_HYBRID : PERFSIM_PROFILE_DEFAULT, .skid = 9);
	open_sampler(
		INSTRUCTIONS(.sample_period = 10, .sample_type = PERF_SAMPLE_IP, .precise_ip = 1));
	RUN(.instructions = 15, .frame = USER_FRAME, .ip_step = 4);
	const struct perfsim_sample *sample = next_record();

	ck_assert_uint_eq(sample->ip, CODE + (_i ? 36 : 40));
	ck_assert_int_eq(!!(sample->header.misc & PERF_RECORD_MISC_EXACT_IP), _i);
}

TEST(flags_that_the_driver_refuses)
{
	RIG();
	ck_assert_int_eq(try_self(RAW(0x1b00, .sample_period = 9, .precise_ip = 1)), -EINVAL);
	ck_assert_int_eq(try_self(CYCLES(.sample_period = 9, .aux_output = 1)), -EINVAL);
	ck_assert_int_eq(try_self(STACK(PERF_SAMPLE_BRANCH_ANY | 1 << 19)), -EINVAL);

	/* Counting for the core's other thread shows what other tasks do. */
	ck_assert_int_eq(try_self(RAW(0x20003c, .exclude_kernel = 1)), 0);
	assert_ok(perfsim_machine_set(perfsim_current_machine(), PERFSIM_PARANOID, 1));
	assert_ok(perfsim_task_set_credentials(perfsim_current_task(), 1000, 0));
	ck_assert_int_eq(try_self(RAW(0x20003c, .exclude_kernel = 1)), -EACCES);
	ck_assert_int_eq(try_self(RAW(0x3c, .exclude_kernel = 1)), 0);
}

TEST(the_event_is_looked_up_before_its_branch_filter)
{
	struct perf_event_attr *attr = STACK(PERF_SAMPLE_BRANCH_ANY);

	RIG(.branch_depth = PERFSIM_NONE);
	ck_assert_int_eq(try_self(attr), -EOPNOTSUPP);
	attr->config = PERF_COUNT_HW_MAX;
	ck_assert_int_eq(try_self(attr), -EINVAL);

	/* A member that is only read needs no branches. */
	attr->config = attr->sample_period = 0;
	attr->sample_type |= PERF_SAMPLE_READ;
	ck_assert_int_eq(try_self(attr), 0);
}

TEST(events_with_different_branch_filters_take_turns)
{
	RIG();
	struct perfsim_event *any = open_self(STACK(PERF_SAMPLE_BRANCH_ANY));
	struct perfsim_event *same =
		open_self(STACK(PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_COND));
	struct perfsim_event *calls = open_self(STACK(PERF_SAMPLE_BRANCH_ANY_CALL));

	ck_assert_int_eq(try_open(STACK(PERF_SAMPLE_BRANCH_COND), 0, -1, any, 0), -EINVAL);
	RUN(.cycles = 100);
	assert_reading(any, 100, 100, 100);
	assert_reading(same, 100, 100, 100);
	assert_reading(calls, 0, 100, 0);
	RUN(.ns = 3 * TICK_NS);
	ck_assert_uint_eq(read_times(calls).running, TICK_NS);
}

TEST_LOOP(the_ways_of_following_branches_exclude_each_other, 2)
{
	struct perfsim_machine *machine =
		RIG(.profile = _i ? PERFSIM_PROFILE_HYBRID : PERFSIM_PROFILE_DEFAULT);
	struct perf_event_attr *ways[] = {
		STACK(PERF_SAMPLE_BRANCH_ANY),
		EVERY_BRANCH(),
		COUNTER(.type = assert_ok(perfsim_trace_unit_add(machine, PERFSIM_INTEL_BTS))),
		COUNTER(.type = assert_ok(perfsim_trace_unit_add(machine, PERFSIM_INTEL_PT))),
	};

	for (size_t first = 0; first < ARRAY_SIZE(ways); first++) {
		struct perfsim_event *holder = open_self(ways[first]);

		for (size_t second = 0; second < ARRAY_SIZE(ways); second++) {
			const bool go_together =
				first + second == 1 || (_i && (first == 3 || second == 3));

			if (second != first)
				ck_assert_int_eq(try_self(ways[second]), go_together ? 0 : -EBUSY);
		}
		assert_ok(perfsim_event_close(holder));
	}
}

TEST(a_group_that_does_not_fit_disturbs_no_counter_and_no_page)
{
	RIG(.counters = 2);
	const struct perf_event_mmap_page *running = page_of(open_on(CYCLES(.pinned = 1), -1, 0));
	struct perfsim_event *leader = open_self(CYCLES(.pinned = 1, .disabled = 1));
	const struct perf_event_mmap_page *refused = page_of(leader);
	const uint32_t locks[] = { running->lock, refused->lock };

	open_sibling(CYCLES(), leader);
	assert_ok(perfsim_event_enable(leader));
	ck_assert_int_eq(perfsim_event_get_state(leader), PERFSIM_EVENT_ERROR);
	ck_assert_uint_eq(running->lock, locks[0]);
	ck_assert_uint_eq(refused->lock, locks[1]);
}

TEST(an_event_goes_back_to_its_counter_unless_a_newcomer_makes_all_choose_again)
{
	RIG();
	struct perfsim_event *first = open_self(CYCLES()), *second = open_self(CYCLES());
	const struct perf_event_mmap_page *page = page_of(second);

	ck_assert_uint_eq(page->index, 2);
	assert_ok(perfsim_event_close(first));
	assert_ok(perfsim_event_disable(second));
	assert_ok(perfsim_event_enable(second));
	ck_assert_uint_eq(page->index, 2);
	open_self(CYCLES());
	ck_assert_uint_eq(page->index, 1);
}
