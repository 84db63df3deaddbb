/*
 * The reader against rings made by hand, so that it is not held only to our own writer.
 */
#include "tests/support/test.h"

#include <perfsim/reader.h>
#include <pthread.h>
#include <sched.h>

enum {
	WORDS = 32,
	BYTES = WORDS * 8
};

static struct {
	struct perf_event_mmap_page page;
	uint64_t data[WORDS];
} ring = { .page = { .data_offset = sizeof(struct perf_event_mmap_page), .data_size = BYTES } };

static struct perf_event_attr attr = { .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME };
static struct perfsim_reader reader;

/* Records have three words, so they straddle the end of the ring. */
static void put_record(uint32_t type, uint64_t first, uint64_t second)
{
	const uint64_t words[] = { type | 24ULL << 48, first, second };
	const uint64_t head = ring.page.data_head + (attr.write_backward ? -24 : 24);
	const uint64_t start = attr.write_backward ? head : ring.page.data_head;

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		ring.data[(start / 8 + i) % WORDS] = words[i];
	store_release(ring.page.data_head, head);
}

static void put(uint64_t first, uint64_t last)
{
	for (uint64_t n = first; n <= last; n++)
		put_record(PERF_RECORD_SAMPLE, n, ~n);
}

static int take(void)
{
	struct perfsim_sample sample;
	const int result = perfsim_reader_next_sample(&reader, &sample);

	assert_that(result <= 0 || sample.time == ~sample.ip);
	return result > 0 ? (int)sample.ip : result;
}

static void expect(int first, int last)
{
	const int step = first < last ? 1 : -1;

	for (int n = first; n != last + step; n += step)
		ck_assert_int_eq(take(), n);
	ck_assert_int_eq(take(), 0);
}

static void start(bool backward, unsigned int flags)
{
	attr.write_backward = backward;
	assert_ok(perfsim_reader_init(&reader, &ring.page, &attr, flags));
}

TEST(wrapped_records_come_whole_and_their_space_goes_back)
{
	start(false, 0);
	for (int n = 1; n < 100; n += 7) {
		put(n, n + 6);
		expect(n, n + 6);
		ck_assert_uint_eq(ring.page.data_tail, ring.page.data_head);
	}
}

TEST(losses_are_added_up)
{
	start(false, 0);
	put_record(PERF_RECORD_LOST, 1, 5);
	put(1, 1);
	put_record(PERF_RECORD_LOST, 1, 2);
	expect(1, 1);
	ck_assert_uint_eq(reader.lost, 7);
}

TEST(a_forward_ring_that_overwrites_is_read_until_it_laps_the_reader)
{
	start(false, PERFSIM_READER_OVERWRITE);
	put(1, 10);
	expect(1, 10);
	put(11, 21);
	ck_assert_int_eq(take(), -EOVERFLOW);
	put(22, 23);
	expect(22, 23);
	ck_assert_uint_eq(ring.page.data_tail, 0);
}

TEST(a_backward_ring_gives_the_newest_first_and_stops_at_the_cut_record)
{
	start(true, PERFSIM_READER_OVERWRITE);
	put(1, 3);
	expect(3, 1);
	put(4, 5);
	expect(5, 4);
	put(6, 100);
	expect(100, 91);
	ck_assert_int_eq(take(), 0);
	ck_assert_uint_eq(ring.page.data_tail, 0);
}

TEST(hits_during_a_backward_pass_shorten_it)
{
	start(true, PERFSIM_READER_OVERWRITE);
	put(1, 20);
	ck_assert_int_eq(take(), 20);
	put(21, 24);
	expect(19, 15);
	expect(24, 21);
}

TEST(a_writable_backward_ring_is_released_after_each_pass)
{
	start(true, 0);
	for (int n = 1; n < 50; n += 7) {
		put(n, n + 6);
		expect(n + 6, n);
		ck_assert_uint_eq(ring.page.data_tail, ring.page.data_head);
	}
}

TEST_LOOP(a_corrupt_ring_is_refused_and_left_alone, 2)
{
	static const uint64_t sizes[] = { 0, 4, 20, 32, 65528 };

	start(_i, 0);
	put(1, 1);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		ring.data[_i ? WORDS - 3 : 0] = PERF_RECORD_SAMPLE | sizes[i] << 48;
		ck_assert_int_eq(take(), -EBADMSG);
		ck_assert_uint_eq(ring.page.data_tail, 0);
	}
	start(_i, 0);
	put(2, 20);
	ck_assert_int_eq(take(), -EBADMSG);
}

TEST(a_page_that_is_not_a_ring_is_refused)
{
	ck_assert_int_eq(perfsim_reader_init(&reader, NULL, &attr, 0), -EINVAL);
	ck_assert_int_eq(perfsim_reader_init(&reader, &ring.page, &attr, 2), -EINVAL);
	ring.page.data_size = 100;
	ck_assert_int_eq(perfsim_reader_init(&reader, &ring.page, &attr, 0), -EBADMSG);
	ck_assert_int_eq(take(), -EINVAL);
}

enum {
	LIVE_RECORDS = 5000
};

static void *write_live(void *unused)
{
	for (int n = 1; n <= LIVE_RECORDS; n++) {
		while (ring.page.data_head - load_acquire(ring.page.data_tail) > BYTES - 24)
			sched_yield();
		put(n, n);
	}
	return unused;
}

TEST(a_live_writer_loses_and_tears_nothing)
{
	pthread_t writer;

	start(false, 0);
	ck_assert_int_eq(pthread_create(&writer, NULL, write_live, NULL), 0);
	for (int n = 1, taken; n <= LIVE_RECORDS; n++) {
		while (!(taken = take()))
			sched_yield();
		assert_that(taken == n);
	}
	pthread_join(writer, NULL);
}
