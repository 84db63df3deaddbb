/*
 * Clocks and timers, seen through the clock events; and periods, frequencies and limits.
 */
#include "sim/text.h"
#include "tests/support/rig.h"

#include <time.h>

#define US 1000ULL
#define MS 1000000ULL
#define TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

static char buffer[1024];
static struct text seen;

static void note(struct perfsim_event *event UNUSED, const struct perfsim_overflow *overflow UNUSED,
		 void *data UNUSED)
{
	ck_assert_int_eq(perfsim_current_context(), PERFSIM_HARDIRQ);
	text_printf(&seen, "%d@%llu ", perfsim_current_cpu(),
		    (perfsim_now() - PERFSIM_BOOT_TIME) / US);
}

static struct perfsim_event *every(uint64_t period, struct perfsim_task *task, int cpu)
{
	struct perfsim_event *event;

	seen = text_start(buffer, sizeof(buffer));
	assert_ok(perfsim_counter_create(perfsim_current_machine(),
					 SOFTWARE(CPU_CLOCK, .sample_period = period), task, cpu,
					 note, NULL, &event));
	return event;
}

TEST(timers_fire_in_order_of_deadline_then_cpu)
{
	struct perfsim_machine *machine = RIG(.cpus = 4);
	struct perfsim_event *event = every(30 * US, NULL, 3);

	every(20 * US, NULL, 1);
	every(60 * US, NULL, 0);
	assert_ok(perfsim_machine_advance(machine, 65 * US));
	ck_assert_str_eq(buffer, "1@20 3@30 1@40 0@60 1@60 3@60 ");
	assert_count(event, 65 * US);
	ck_assert_int_eq(perfsim_machine_advance(machine, INT64_MAX), -EOVERFLOW);
}

TEST(a_timer_waits_while_interrupts_are_masked_and_skips_what_it_missed)
{
	RIG();
	every(100 * US, NULL, 0);
	assert_ok(perfsim_irq_disable());
	assert_ok(perfsim_delay(350 * US));
	assert_ok(perfsim_irq_enable());
	assert_ok(perfsim_delay(100 * US));
	ck_assert_str_eq(buffer, "0@350 0@400 ");
}

TEST(a_task_takes_its_time_and_the_rest_of_its_period_with_it)
{
	RIG(.cpus = 2);

	struct perfsim_task *task = perfsim_current_task();
	struct perfsim_event *event = every(100 * US, task, -1);
	struct perfsim_event *on_1 = open_on(SOFTWARE(TASK_CLOCK, .read_format = TIMES), 0, 1);

	assert_ok(perfsim_delay(130 * US));
	assert_ok(perfsim_task_block(NULL));
	assert_ok(perfsim_delay(1000 * US));
	assert_ok(perfsim_task_switch(task));
	assert_ok(perfsim_task_migrate(1));
	ck_assert_uint_eq(perfsim_now(), PERFSIM_BOOT_TIME + 1130 * US);
	assert_ok(perfsim_delay(80 * US));
	ck_assert_str_eq(buffer, "0@100 1@1200 ");
	assert_count(event, 210 * US);
	ck_assert_uint_eq(read_word(on_1, 0), 80 * US);
	ck_assert_uint_eq(read_word(on_1, 1), 210 * US);
	ck_assert_uint_eq(read_word(on_1, 2), 80 * US);
}

TEST(a_call_to_another_cpu_raises_its_clock)
{
	RIG(.cpus = 2);

	struct perfsim_event *event = every(40 * US, NULL, 1);

	assert_ok(perfsim_delay(100 * US));
	ck_assert_str_eq(buffer, "");
	assert_count(event, 100 * US);
	ck_assert_str_eq(buffer, "1@40 1@80 ");
}

TEST(a_clock_samples_only_the_modes_and_tasks_that_it_may)
{
	struct perfsim_machine *machine = RIG(.cpus = 2);
	struct perf_event_attr *attr =
		SOFTWARE(CPU_CLOCK, .freq = 1, .sample_freq = 1000, .exclude_idle = 1,
			 .exclude_kernel = 1, .sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_IP);
	struct perf_event_mmap_page *busy = map_pages(open_on(attr, -1, 0), 1);
	struct perf_event_mmap_page *idle = map_pages(open_on(attr, -1, 1), 1);

	assert_ok(perfsim_task_set_frame(PERFSIM_OPTIONS(frame, .ip = 0x1234)));
	assert_ok(perfsim_machine_advance(machine, MS));
	assert_ok(perfsim_task_set_frame(PERFSIM_OPTIONS(frame, .ip = 0x5678, .kernel = true)));
	assert_ok(perfsim_machine_advance(machine, 5 * MS));

	const struct perfsim_sample sample = take_record(busy, attr);

	ck_assert_uint_eq(sample.ip, 0x1234);
	ck_assert_uint_eq(sample.period, MS);
	ck_assert_str_eq(drain(busy, attr), "");
	ck_assert_str_eq(drain(idle, attr), "");
}

static uint64_t host_ns(clockid_t id)
{
	struct timespec now;

	clock_gettime(id, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

TEST(the_host_clock_stamps_samples_and_cannot_be_moved)
{
	struct perfsim_machine *machine = RIG(.clock = PERFSIM_CLOCK_HOST);
	struct perf_event_attr *attr = MARKS(.sample_period = 1, .sample_type = PERF_SAMPLE_TIME,
					     .use_clockid = 1, .clockid = CLOCK_MONOTONIC_RAW);
	struct perf_event_mmap_page *page = map_pages(open_self(attr), 1);
	const uint64_t before = host_ns(CLOCK_MONOTONIC_RAW);

	trace_test_mark(1);

	const uint64_t time = take_record(page, attr).time;

	ck_assert(before <= time && time <= host_ns(CLOCK_MONOTONIC_RAW));
	ck_assert_int_eq(perfsim_delay(1), -EOPNOTSUPP);
	ck_assert_int_eq(perfsim_machine_advance(machine, 1), -EOPNOTSUPP);
}

static uint64_t read_own_clock(int id UNUSED, void *now)
{
	return *(const uint64_t *)now;
}

TEST(the_creator_can_supply_the_clock)
{
	static uint64_t now = PERFSIM_BOOT_TIME;
	struct perfsim_machine *machine = RIG(.cpus = 2, .clock = PERFSIM_CLOCK_HOST,
					      .read_clock = read_own_clock, .data = &now);
	struct perfsim_event *event = every(100 * US, NULL, 1);

	now += 250 * US;
	assert_ok(perfsim_machine_advance(machine, 0));
	ck_assert_str_eq(buffer, "1@250 ");
	assert_count(event, 250 * US);
}

TEST(a_supplied_clock_only_stamps_records_if_time_is_virtual)
{
	static uint64_t now = PERFSIM_BOOT_TIME + 7 * US;

	RIG(.read_clock = read_own_clock, .data = &now);

	struct perf_event_attr *attr =
		SOFTWARE(TASK_CLOCK, .sample_period = 100 * US, .sample_type = PERF_SAMPLE_TIME);
	struct perfsim_event *event = open_self(attr);
	struct perf_event_mmap_page *page = map_pages(event, 1);

	assert_ok(perfsim_delay(150 * US));
	ck_assert_uint_eq(take_record(page, attr).time, now);
	assert_count(event, 150 * US);
}

TEST(a_software_period_counts_only_hits_that_pass)
{
	RIG();

	struct perfsim_event *event =
		open_self(MARKS(.sample_period = 3, .sample_type = PERF_SAMPLE_RAW));
	struct perf_event_mmap_page *page = map_pages(event, 1);

	assert_ok(perfsim_event_set_filter(event, "value & 1"));
	mark_range(1, 18);
	assert_drains(page, "5 11 17");

	assert_ok(perfsim_event_disable(event));
	assert_ok(perfsim_event_ioctl(event, PERF_EVENT_IOC_PERIOD, (uintptr_t) & (uint64_t){ 2 }));
	assert_ok(perfsim_event_enable(event));
	mark_range(1, 8);
	assert_drains(page, "3 7");
}

TEST(one_hit_that_ends_many_periods_is_throttled)
{
	struct perfsim_machine *machine = RIG();
	struct perf_event_attr *attr = SOFTWARE(PAGE_FAULTS, .sample_period = 10);
	struct perfsim_event *event = open_self(attr);
	struct perf_event_mmap_page *page = map_pages(event, 1);

	assert_ok(perfsim_machine_set(machine, PERFSIM_MAX_SAMPLE_RATE, 750));
	assert_ok(perfsim_software_event(PERF_COUNT_SW_PAGE_FAULTS, 100, 0));
	assert_ok(perfsim_software_event(PERF_COUNT_SW_PAGE_FAULTS, 10, 0));
	assert_ok(perfsim_delay(4 * MS));
	assert_ok(perfsim_software_event(PERF_COUNT_SW_PAGE_FAULTS, 10, 0));
	ck_assert_str_eq(drain(page, attr), "SAMPLE SAMPLE THROTTLE SAMPLE UNTHROTTLE SAMPLE");
	assert_count(event, 120);
	ck_assert_int_eq(perfsim_software_event(PERF_COUNT_SW_DUMMY, 1, 0), -EINVAL);
}

TEST(frequency_mode_finds_the_period_for_the_rate)
{
	RIG();

	struct perf_event_attr *attr =
		MARKS(.freq = 1, .sample_freq = 1000, .sample_type = PERF_SAMPLE_PERIOD);
	struct perf_event_mmap_page *page = map_pages(open_self(attr), 8);

	for (int i = 0; i < 20000; i++) {
		if (i == 10000)
			page->data_tail = page->data_head;
		assert_ok(perfsim_delay(20 * US));
		trace_test_mark(0);
	}
	ck_assert_uint_eq((page->data_head - page->data_tail) / 16, 200);
	/* Each step is rounded away from zero, as on Linux, so the period hunts around 50. */
	ck_assert_double_eq_tol(take_record(page, attr).period, 50, 3);
}

TEST(refresh_allows_that_many_overflows)
{
	RIG();

	struct perfsim_event *event = open_self(MARK_SAMPLES(.disabled = 1));
	struct perf_event_mmap_page *page = map_pages(event, 1);

	assert_ok(perfsim_event_ioctl(event, PERF_EVENT_IOC_REFRESH, 2));
	assert_ok(perfsim_event_ioctl(event, PERF_EVENT_IOC_REFRESH, 1));
	mark_range(1, 10);
	assert_drains(page, "1..3");
	assert_count(event, 3);
	ck_assert_int_eq(perfsim_event_get_state(event), PERFSIM_EVENT_OFF);
	assert_ok(perfsim_event_enable(event));
	mark_range(1, 10);
	assert_drains(page, "1..10");
	ck_assert_int_eq(perfsim_event_ioctl(open_self(MARKS()), PERF_EVENT_IOC_REFRESH, 1),
			 -EINVAL);
}
