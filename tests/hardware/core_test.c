/*
 * The event core on scarce counters: turns, frequencies, throttling, limits, and a user's driver.
 */
#include "tests/support/counters.h"

#include <signal.h>
#include <string.h>

TEST(frequency_mode_settles_on_the_rate)
{
	RIG(.mhz = 2000);
	open_sampler(CYCLES(.freq = 1, .sample_freq = 4000, .sample_type = PERF_SAMPLE_PERIOD));
	RUN(.ns = 100000000);
	count_records(0);
	RUN(.ns = 250000000);
	ck_assert_int_le(labs((long)next_record()->period - 500000), 500);
	ck_assert_int_le(labs((long)count_records(PERF_RECORD_SAMPLE) - 1000), 3);
}

TEST(on_arm_the_periods_of_samples_add_up_to_the_count_while_the_frequency_settles)
{
	uint64_t sum = 0;

	RIG(.profile = PERFSIM_PROFILE_ARM);
	open_sampler(CYCLES(.freq = 1, .sample_freq = 4000,
			    .sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_TIME));
	RUN(.ns = 5 * TICK_NS);
	for (const struct perfsim_sample *sample; (sample = next_record());) {
		sum += sample->period;
		ck_assert_uint_eq(sum, sample->time - PERFSIM_BOOT_TIME);
	}
	ck_assert_uint_gt(sum, 4 * TICK_NS);
}

TEST(a_throttled_counter_stops_until_the_tick)
{
	static const uint32_t each_tick[] = { PERF_RECORD_SAMPLE, PERF_RECORD_SAMPLE,
					      PERF_RECORD_SAMPLE, PERF_RECORD_THROTTLE,
					      PERF_RECORD_SAMPLE, PERF_RECORD_UNTHROTTLE };

	RIG();
	assert_ok(perfsim_machine_set(perfsim_current_machine(), PERFSIM_MAX_SAMPLE_RATE, 1000));
	struct perfsim_event *event = open_sampler(CYCLES(.sample_period = 1000));

	RUN(.ns = 3 * TICK_NS);
	for (size_t i = 0; i < 3 * ARRAY_SIZE(each_tick); i++)
		ck_assert_uint_eq(next_record()->header.type, each_tick[i % ARRAY_SIZE(each_tick)]);
	ck_assert_ptr_null(next_record());
	assert_reading(event, 12000, 3 * TICK_NS, 3 * TICK_NS);
}

static void note_code(struct perfsim_event *event UNUSED, const struct perfsim_signal *signal,
		      void *codes)
{
	*(int *)codes = *(int *)codes * 10 + signal->code;
}

TEST(refresh_stops_the_counter_at_its_last_overflow)
{
	int codes = 0;

	RIG();
	struct perfsim_event *event =
		open_sampler(INSTRUCTIONS(.sample_period = 100, .disabled = 1));

	assert_ok(perfsim_event_on_signal(event, note_code, &codes));
	assert_ok(perfsim_event_ioctl(event, PERF_EVENT_IOC_REFRESH, 2));
	RUN(.instructions = 1000);
	ck_assert_int_eq(codes, POLL_IN * 10 + POLL_HUP);
	assert_reading(event, 200, 200, 200);
	assert_ok(perfsim_event_ioctl(event, PERF_EVENT_IOC_REFRESH, 1));
	RUN(.instructions = 1000);
	assert_count(event, 300);
}

TEST(a_new_period_starts_at_once)
{
	RIG();
	struct perfsim_event *event = open_sampler(CYCLES(.sample_period = 1000));

	RUN(.cycles = 600);
	assert_ok(
		perfsim_event_ioctl(event, PERF_EVENT_IOC_PERIOD, (uintptr_t) & (uint64_t){ 50 }));
	RUN(.cycles = 149);
	ck_assert_uint_eq(count_records(PERF_RECORD_SAMPLE), 2);
	assert_count(event, 749);
}

TEST(an_exclusive_event_takes_turns_with_the_rest)
{
	RIG();
	struct perfsim_event *alone = open_self(CYCLES(.exclusive = 1)),
			     *other = open_self(CYCLES());

	RUN(.ns = 3 * TICK_NS);
	assert_reading(alone, 2 * TICK_NS, 3 * TICK_NS, 2 * TICK_NS);
	assert_reading(other, TICK_NS, 3 * TICK_NS, TICK_NS);
}

TEST(a_pinned_event_keeps_its_counter_and_groups_go_whole)
{
	struct perfsim_event *leaders[2], *siblings[2];

	RIG();
	for (int i = 0; i < 2; i++) {
		leaders[i] = open_self(CYCLES());
		siblings[i] = open_sibling(CYCLES(), leaders[i]);
	}
	struct perfsim_event *pinned = open_self(CYCLES(.pinned = 1));

	RUN(.ns = 4 * TICK_NS);
	assert_reading(pinned, 4 * TICK_NS, 4 * TICK_NS, 4 * TICK_NS);
	for (int i = 0; i < 2; i++) {
		assert_reading(leaders[i], 2 * TICK_NS, 4 * TICK_NS, 2 * TICK_NS);
		assert_reading(siblings[i], 2 * TICK_NS, 4 * TICK_NS, 2 * TICK_NS);
	}
}

TEST(an_overflow_at_a_rotation_is_not_lost)
{
	RIG(.counters = 1);
	open_sampler(CYCLES(.sample_period = TICK_NS));
	open_self(INSTRUCTIONS());
	RUN(.ns = 6 * TICK_NS);
	ck_assert_uint_eq(count_records(PERF_RECORD_SAMPLE), 3);
}

TEST(a_cgroup_event_counts_only_its_tasks)
{
	struct perfsim_event *event;

	RIG();
	const int cgroup = assert_ok(
		perfsim_cgroup_create(perfsim_current_machine(), PERFSIM_ROOT_CGROUP, "jobs"));
	struct perfsim_task *outsider = fork_process(NULL);

	assert_ok(perfsim_event_open(perfsim_current_machine(), CYCLES(), cgroup, 0, NULL,
				     PERF_FLAG_PID_CGROUP, &event));
	RUN(.cycles = 1);
	assert_ok(perfsim_task_set_cgroup(cgroup));
	RUN(.cycles = 20);
	assert_ok(perfsim_task_switch(outsider));
	RUN(.cycles = 300);
	assert_reading(event, 20, 20, 20);
}

TEST(children_add_to_an_inherited_group)
{
	RIG(.cpus = 2);
	struct perfsim_event *leader = open_self(CYCLES(.inherit = 1));
	struct perfsim_event *sibling = open_sibling(INSTRUCTIONS(.inherit = 1), leader);
	struct perfsim_task *child = fork_process(NULL);

	RUN(.instructions = 10, .cycles = 5);
	assert_ok(perfsim_cpu_enter(perfsim_current_machine(), 1));
	assert_ok(perfsim_task_switch(child));
	RUN(.instructions = 200, .cycles = 100);
	assert_count(sibling, 210);
	assert_ok(perfsim_task_exit());
	assert_count(leader, 105);
}

/* A user's driver: an energy meter with one counter. */
struct meter {
	struct perfsim_event *holder;
	uint64_t joules;
};

static int meter_init(struct perfsim_event *event)
{
	return perfsim_event_hw(event)->attr->config == 2 ? 0 : -ENOENT;
}

static void meter_read(struct perfsim_event *event)
{
	struct perfsim_hw_event *hw = perfsim_event_hw(event);
	const struct meter *meter = hw->pmu_data;

	perfsim_event_add_count(event, meter->joules - hw->prev_count);
	hw->prev_count = meter->joules;
}

static int meter_add(struct perfsim_event *event)
{
	struct perfsim_hw_event *hw = perfsim_event_hw(event);
	struct meter *meter = hw->pmu_data;

	if (meter->holder)
		return -EAGAIN;
	meter->holder = event;
	hw->prev_count = meter->joules;
	return 0;
}

static void meter_del(struct perfsim_event *event)
{
	meter_read(event);
	((struct meter *)perfsim_event_hw(event)->pmu_data)->holder = NULL;
}

TEST(a_users_pmu_is_multiplexed_and_shown_in_sysfs)
{
	static const struct perfsim_pmu_file files[] = { { "events/energy", "event=2\n" }, { 0 } };
	struct meter meter = { 0 };

	RIG();
	const int type = assert_ok(perfsim_pmu_register(
		perfsim_current_machine(),
		PERFSIM_OPTIONS(pmu, .name = "power", .flags = PERFSIM_PMU_CPU_ONLY, .data = &meter,
				.event_init = meter_init, .add = meter_add, .del = meter_del,
				.read = meter_read, .files = files)));
	struct perf_event_attr *energy = COUNTER(.type = type, .config = 2);
	struct perfsim_event *first = open_on(energy, -1, 0), *second = open_on(energy, -1, 0);

	meter.joules += 5;
	RUN(.ns = TICK_NS + 10);
	meter.joules += 70;
	assert_reading(first, 5, TICK_NS + 10, TICK_NS);
	assert_reading(second, 70, TICK_NS + 10, 10);
	ck_assert_int_eq(try_open(energy, 0, -1, NULL, 0), -EINVAL);
	ck_assert_int_eq(strtol(file_text("/sys/bus/event_source/devices/power/type"), 0, 10),
			 type);
	ck_assert_str_eq(file_text("/sys/bus/event_source/devices/power/events/energy"),
			 "event=2\n");
}

static int init_as_configured(struct perfsim_event *event)
{
	return (int)perfsim_event_hw(event)->attr->config1;
}

static int refuse_filter(struct perfsim_event *event UNUSED, const char *filter UNUSED)
{
	return -ERANGE;
}

static int add_nothing(struct perfsim_event *event UNUSED)
{
	return 0;
}

static void delete_nothing(struct perfsim_event *event UNUSED)
{
}

TEST(a_refusal_by_a_users_driver_names_the_driver)
{
	const uint32_t type = assert_ok(perfsim_pmu_register(
		RIG(), PERFSIM_OPTIONS(pmu, .name = "fussy", .event_init = init_as_configured,
				       .add = add_nothing, .del = delete_nothing,
				       .set_filter = refuse_filter)));

	ck_assert_int_eq(try_open(PERFSIM_ATTR(.type = type, .config1 = -EIO), 0, -1, NULL, 0),
			 -EIO);
	ck_assert_ptr_nonnull(strstr(perfsim_error(), "fussy refused the event"));
	/* A result above 0 is no errno, and must not pass for success with no event. */
	ck_assert_int_eq(try_open(PERFSIM_ATTR(.type = type, .config1 = 1), 0, -1, NULL, 0),
			 -EINVAL);
	ck_assert_int_eq(perfsim_event_set_filter(open_self(PERFSIM_ATTR(.type = type)), "a"),
			 -ERANGE);
	ck_assert_ptr_nonnull(strstr(perfsim_error(), "fussy refused the filter"));
}

/* A user's driver with a counter that a reader can see, and that takes groups of at most two. */
static int pair_init(struct perfsim_event *event)
{
	const struct perfsim_event *leader = perfsim_event_next_member(event, NULL);

	return leader && perfsim_event_next_member(event, leader) ? -EINVAL : 0;
}

static uint32_t register_pair(void)
{
	return assert_ok(perfsim_pmu_register(
		RIG(),
		PERFSIM_OPTIONS(pmu, .name = "pair", .counter_bits = 32, .event_init = pair_init,
				.add = add_nothing, .del = delete_nothing)));
}

TEST(a_users_driver_sees_the_group_that_an_event_would_join)
{
	struct perf_event_attr *attr = PERFSIM_ATTR(.type = register_pair());
	struct perfsim_event *leader = open_self(attr);

	ck_assert_int_eq(try_open(attr, 0, -1, leader, 0), 0);
	open_sibling(attr, leader);
	ck_assert_int_eq(try_open(attr, 0, -1, leader, 0), -EINVAL);
}

TEST(a_users_driver_publishes_its_counter_in_the_page)
{
	struct perfsim_event *event = open_self(PERFSIM_ATTR(.type = register_pair()));
	const struct perf_event_mmap_page *page = map_pages(event, 0);
	const uint32_t lock = page->lock;

	perfsim_irq_disable();
	perfsim_event_add_count(event, 500);
	perfsim_event_hw(event)->index = 3;
	perfsim_event_hw(event)->prev_count = 120;
	perfsim_event_update_page(event);
	perfsim_irq_enable();
	ck_assert_uint_eq(page->index, 3);
	ck_assert_int_eq(page->offset, 500 - 120);
	ck_assert_uint_eq(page->lock, lock + 2);
}

TEST(a_users_driver_reports_overflows_until_it_is_told_to_stop)
{
	struct perf_event_attr *attr =
		PERFSIM_ATTR(.type = register_pair(), .sample_period = 7, .disabled = 1,
			     .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD);
	const struct perfsim_overflow overflow = {
		.period = 7, .access = &(struct perfsim_access){ .addr = 0x7000 }
	};
	struct perfsim_event *event = open_self(attr);
	struct perf_event_mmap_page *page = map_pages(event, 1);

	assert_ok(perfsim_task_set_frame(PERFSIM_OPTIONS(frame, .ip = 0x1234)));
	assert_ok(perfsim_event_ioctl(event, PERF_EVENT_IOC_REFRESH, 2));
	assert_misuse("wrong-context", perfsim_event_overflow(event, &overflow));
	perfsim_irq_disable();
	ck_assert(!perfsim_event_overflow(event, &overflow));
	ck_assert(perfsim_event_overflow(event, &overflow));
	perfsim_irq_enable();
	ck_assert_int_eq(perfsim_event_get_state(event), PERFSIM_EVENT_OFF);
	for (int i = 0; i < 2; i++) {
		const struct perfsim_sample sample = take_record(page, attr);

		ck_assert(sample.ip == 0x1234 && sample.addr == 0x7000 && sample.period == 7);
	}
	ck_assert_uint_eq(page->data_tail, page->data_head);
}
