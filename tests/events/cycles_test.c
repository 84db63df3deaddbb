/*
 * The host's cycle counter as a machine's clock, and the fields that let a reader scale it.
 */
#include "sim/clock.h"
#include "tests/support/rig.h"

#define TIMED(...) MARKS(.sample_period = 1, .sample_type = PERF_SAMPLE_TIME, __VA_ARGS__)

/* What <linux/perf_event.h> tells a reader to add to time_zero or time_offset. */
static uint64_t scaled_now(const struct perf_event_mmap_page *page)
{
	const uint64_t cycles = cycles_read_ordered();
	const uint64_t low = cycles & ((1ULL << page->time_shift) - 1);

	cycles_read_ordered(); /* so that no later reading overtakes it */
	return (cycles >> page->time_shift) * page->time_mult +
	       (low * page->time_mult >> page->time_shift);
}

static uint64_t time_of_hit(struct perf_event_mmap_page *page)
{
	trace_test_mark(1);
	return take_record(page, TIMED()).time;
}

static struct perfsim_event *open_on_cycles(struct perf_event_attr *attr)
{
	if (!cycle_scale_now().factor)
		test_skip("the host does not keep time by its cycle counter");
	RIG(.clock = PERFSIM_CLOCK_HOST_CYCLES);
	return open_self(attr);
}

TEST(the_page_turns_cycles_into_the_time_of_samples)
{
	struct perf_event_mmap_page *page = map_pages(open_on_cycles(TIMED()), 1);

	ck_assert(page->cap_user_time && page->cap_user_time_zero);
	for (int i = 0; i < 1000; i++) {
		const uint64_t before = page->time_zero + scaled_now(page);
		const uint64_t time = time_of_hit(page), now = perfsim_now();

		if (before > time || time > now || now > page->time_zero + scaled_now(page))
			ck_abort_msg("%lu, %lu and %lu are out of order", before, time, now);
	}
}

TEST(the_page_brings_the_time_enabled_up_to_date)
{
	struct perfsim_event *event =
		open_on_cycles(MARKS(.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED));
	const struct perf_event_mmap_page *page = map_pages(event, 0);
	const uint64_t before = read_word(event, 1);
	const uint64_t enabled = page->time_enabled + page->time_offset + scaled_now(page);

	ck_assert_uint_le(before, enabled);
	ck_assert_uint_le(enabled, read_word(event, 1));
}

/* A wrong rate or zero would be far outside a hundredth, which no delay of this thread can fail. */
TEST(the_clock_starts_at_the_monotonic_time_and_keeps_its_rate)
{
	const uint64_t start = host_clock(CLOCK_MONOTONIC);
	struct perf_event_mmap_page *page = map_pages(open_on_cycles(TIMED()), 1);

	nanosleep(&(struct timespec){ .tv_nsec = 20000000 }, NULL);

	const uint64_t before = host_clock(CLOCK_MONOTONIC), time = time_of_hit(page);
	const uint64_t after = host_clock(CLOCK_MONOTONIC), drift = (after - start) / 100;

	ck_assert_uint_le(before - drift, time);
	ck_assert_uint_le(time, after + drift);
}

TEST(an_event_that_names_a_clock_gets_that_clock_and_no_time_zero)
{
	struct perf_event_mmap_page *page = map_pages(
		open_on_cycles(TIMED(.use_clockid = 1, .clockid = CLOCK_MONOTONIC_RAW)), 1);
	const uint64_t before = host_clock(CLOCK_MONOTONIC_RAW), time = time_of_hit(page);

	ck_assert(before <= time && time <= host_clock(CLOCK_MONOTONIC_RAW));
	ck_assert(page->cap_user_time && !page->cap_user_time_zero && !page->time_zero);
	ck_assert_int_eq(perfsim_delay(1), -EOPNOTSUPP);
}

TEST(the_plain_host_clock_is_the_monotonic_one_and_has_no_scale)
{
	RIG(.clock = PERFSIM_CLOCK_HOST);

	struct perf_event_mmap_page *page = map_pages(open_self(TIMED()), 1);
	const uint64_t before = host_clock(CLOCK_MONOTONIC), time = time_of_hit(page);

	ck_assert(before <= time && time <= host_clock(CLOCK_MONOTONIC));
	ck_assert(!page->cap_user_time && !page->time_mult);
}

static uint64_t read_nothing(int id UNUSED, void *data UNUSED)
{
	return 0;
}

TEST(the_cycle_counter_and_a_supplied_clock_are_refused_together)
{
	struct perfsim_machine *machine;

	ck_assert_int_eq(perfsim_machine_create(PERFSIM_OPTIONS(machine_options,
								.clock = PERFSIM_CLOCK_HOST_CYCLES,
								.read_clock = read_nothing),
						&machine),
			 -EINVAL);
}
