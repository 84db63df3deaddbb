/*
 * ftrace's ring, from one thread: its format, its three readers, its figures, and its sizes.
 */
#include "tests/ftrace_ring/serial.h"
#include "tests/support/rig.h"

#include <kbuffer.h>
#include <stdio.h>
#include <string.h>

static struct perfsim_machine *machine;
static struct ftrace_buffer *buffer;
static struct ftrace_page page;
static uint64_t now;
static int wakeups;

static uint64_t read_now(struct cpu *cpu UNUSED, void *data UNUSED)
{
	return now;
}

static void note_wakeup(int cpu UNUSED, void *data UNUSED)
{
	ck_assert_int_eq(perfsim_current_context(), PERFSIM_HARDIRQ);
	wakeups++;
}

static void destroy(void)
{
	ftrace_buffer_destroy(buffer);
}

static int resize(size_t pages)
{
	return ftrace_buffer_resize(buffer, FTRACE_ALL_CPUS, pages * FTRACE_PAGE_ROOM);
}

static void start(size_t pages)
{
	machine = RIG(.cpus = 2, .points = true);
	buffer = ftrace_buffer_create(machine, note_wakeup, NULL);
	test_at_end(destroy);
	now = 1000;
	wakeups = 0;
	ftrace_buffer_set_clock(buffer, read_now);
	assert_ok(resize(pages));
	assert_ok(ftrace_buffer_allocate(buffer));
}

static void write_quarters(uint32_t first, uint32_t last)
{
	for (uint32_t serial = first; serial <= last; serial++, now++)
		write_serial(buffer, serial, QUARTER);
}

static void describe(char *text, const struct ftrace_event *event)
{
	char *end = strchr(text, '\0');

	if (event->lost)
		end += sprintf(end, " LOST(%d)", (int)event->lost);
	sprintf(end, " %u", serial_of(event->data, event->size));
}

/* Each gives a text such as "LOST(4) 5 6". An iterator's loss is LOST(-1). */
static const char *consume(int most)
{
	static char text[512];
	struct ftrace_event event;

	memset(text, 0, sizeof(text));
	while (most-- && ftrace_consume(buffer, 0, &event))
		describe(text, &event);
	return text + 1;
}

static const char *iterate(struct ftrace_iterator *iterator, int most)
{
	static char text[512];
	struct ftrace_event event;

	memset(text, 0, sizeof(text));
	for (; most-- && ftrace_iterator_peek(iterator, &event); ftrace_iterator_advance(iterator))
		describe(text, &event);
	return text + 1;
}

static void read_page(void)
{
	ck_assert(ftrace_read_page(buffer, 0, &page, sizeof(page), false));
}

#define assert_stat(name, value) ck_assert_uint_eq(ftrace_stats(buffer, 0).name, value)

TEST(each_size_has_the_header_that_linux_gives_it)
{
	static const struct {
		size_t size, type_len, length;
	} cases[] = { { 0, 1, 8 },	{ 4, 1, 8 },	 { 5, 3, 16 },
		      { 8, 3, 16 },	{ 12, 3, 16 },	 { 13, 4, 20 },
		      { 112, 28, 116 }, { 113, 0, 124 }, { 4072, 0, 4080 } };

	start(2);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		ftrace_buffer_reset(buffer, 0);
		ck_assert(write_serial(buffer, 7, cases[i].size));
		read_page();
		ck_assert_uint_eq(page.time, 1000);
		ck_assert_uint_eq(page.commit, cases[i].length);
		ck_assert_uint_eq(page.words[0], cases[i].type_len);
		if (!cases[i].type_len)
			ck_assert_uint_eq(page.words[1], cases[i].length - 4);
	}
	ck_assert(!write_serial(buffer, 7, 4073));
	assert_stat(dropped, 0);
}

TEST(a_delta_of_28_bits_takes_an_extension_and_a_clock_that_goes_back_gives_none)
{
	static const uint32_t wanted[] = { 1, 1, 0xffffffe1, 2, 30 | 5 << 5, 3, 1, 3, 30, 0, 1, 4 };

	start(2);
	write_serial(buffer, 1, 4);
	now += (1 << 27) - 1;
	write_serial(buffer, 2, 4);
	now += (3 << 27) + 5;
	write_serial(buffer, 3, 4);
	now--;
	write_serial(buffer, 4, 4);
	read_page();
	ck_assert_uint_eq(page.commit, sizeof(wanted));
	ck_assert_mem_eq(page.words, wanted, sizeof(wanted));
}

static void interrupt(void *serial)
{
	now += 10;
	write_serial(buffer, (uintptr_t)serial, 4);
}

TEST_LOOP(an_interrupt_between_the_two_stamps_writes_an_absolute_time, 2)
{
	const uint64_t base = _i ? (3ULL << 59) - 15 : 1000; /* then its 59 bits wrap */
	struct ftrace_iterator *iterator;
	struct ftrace_event event;

	start(2);
	now = base;
	write_serial(buffer, 1, 4);
	now += 10;
	perfsim_inject_at(machine, "ftrace.stamping", 1, PERFSIM_NMI, interrupt, (void *)3);
	write_serial(buffer, 2, 4);
	interrupt((void *)4);
	iterator = ftrace_iterator_create(buffer, 0);
	for (uint32_t i = 0; i < 4; i++, ftrace_iterator_advance(iterator)) {
		ck_assert(ftrace_iterator_peek(iterator, &event));
		ck_assert_uint_eq(serial_of(event.data, 4), i + 1);
		ck_assert_uint_eq(event.time, base + 10ULL * i);
	}
	ftrace_iterator_free(iterator);
	read_page();
	ck_assert_uint_eq(ftrace_type(&page.words[4]), FTRACE_TIME_STAMP);
}

static void nest(void *serial)
{
	const enum perfsim_context context = perfsim_current_context();

	if (context != PERFSIM_NMI)
		perfsim_inject_at(machine, "ftrace.reserved", 1, context + 1, nest,
				  (char *)serial + 1);
	write_serial(buffer, (uintptr_t)serial, QUARTER * 2);
	if (context != PERFSIM_TASK)
		assert_stat(entries, 0);
}

TEST(four_contexts_nest_and_only_the_outermost_commits)
{
	start(2);
	nest((void *)1);
	ck_assert_str_eq(consume(-1), "1 2 3 4");
}

TEST(a_context_may_repeat_once_and_no_more)
{
	struct ftrace_write first = { 0 }, second = { 0 }, third;

	start(2);
	fill_serial(ftrace_reserve(false, buffer, this_thread.cpu, 4, &first), 1, 4);
	fill_serial(ftrace_reserve(false, buffer, this_thread.cpu, 4, &second), 2, 4);
	ck_assert_ptr_null(ftrace_reserve(false, buffer, this_thread.cpu, 4, &third));
	ftrace_commit(false, &second);
	ftrace_commit(false, &first);
	ck_assert_str_eq(consume(-1), "1 2");
}

static void flood(void *data UNUSED)
{
	write_quarters(2, 11);
}

TEST(interrupts_cannot_overwrite_the_event_that_they_interrupted)
{
	start(2);
	perfsim_inject_at(machine, "ftrace.reserved", 1, PERFSIM_NMI, flood, NULL);
	write_quarters(1, 1);
	assert_stat(commit_overrun, 3);
	assert_stat(overrun, 0);
	ck_assert_str_eq(consume(-1), "1 2 3 4 5 6 7 8");
}

TEST(a_full_ring_loses_its_oldest_page_and_says_how_many_events)
{
	start(2);
	write_quarters(1, 14);
	assert_stat(entries, 6);
	assert_stat(overrun, 8);
	assert_stat(bytes, 6 * FTRACE_PAGE_ROOM / 4);
	assert_stat(oldest_time, 1008);
	ck_assert_str_eq(consume(1), "LOST(8) 9");
	/* The reader's page is out of the writer's reach. */
	write_quarters(15, 25);
	ck_assert_str_eq(consume(-1), "10 11 12 LOST(8) 21 22 23 24 25");
	assert_stat(read, 9);
	assert_stat(entries, 0);
}

TEST(a_ring_that_drops_keeps_the_oldest_and_takes_no_smaller_event)
{
	start(2);
	ftrace_buffer_set_overwrite(buffer, false);
	write_quarters(1, 7);
	ck_assert(!write_serial(buffer, 8, 2 * QUARTER));
	ck_assert(!write_serial(buffer, 9, 4));
	assert_stat(dropped, 2);
	assert_stat(bytes, 2 * FTRACE_PAGE_ROOM);
	ck_assert_str_eq(consume(1), "1");
	ck_assert(write_serial(buffer, 10, 4));
	ck_assert_str_eq(consume(-1), "2 3 4 5 6 7 10");
}

TEST(the_writer_goes_on_in_a_page_that_the_reader_has_taken)
{
	start(2);
	write_quarters(1, 1);
	ck_assert_str_eq(consume(-1), "1");
	write_quarters(2, 12);
	assert_stat(overrun, 0);
	ck_assert_str_eq(consume(-1), "2 3 4 5 6 7 8 9 10 11 12");
}

TEST(a_page_is_read_whole_or_in_parts)
{
	start(3);
	write_quarters(1, 3);
	ck_assert(!ftrace_read_page(buffer, 0, &page, sizeof(page), true));
	ck_assert(!ftrace_read_page(buffer, 0, &page, 1035, false));
	ck_assert(ftrace_read_page(buffer, 0, &page, 1036, false));
	ck_assert_uint_eq(page.commit, 1020);
	write_serial(buffer, 4, 2 * QUARTER);
	write_serial(buffer, 5, 3 * QUARTER);
	/* The rest of a page keeps its padding, and a whole page loses it. */
	ck_assert(ftrace_read_page(buffer, 0, &page, sizeof(page), true));
	ck_assert_uint_eq(page.commit, 3060);
	ck_assert_uint_eq(page.words[2040 / 4], FTRACE_PADDING | 1 << 5);
	ck_assert(ftrace_read_page(buffer, 0, &page, sizeof(page), true));
	ck_assert_uint_eq(page.commit, 2 * QUARTER + 8);
	ck_assert_uint_eq(page.words[page.commit / 4], 0);
	assert_stat(read, 4);
}

TEST(a_page_with_no_room_for_the_count_only_flags_the_loss)
{
	start(2);
	write_quarters(1, 9);
	read_page();
	ck_assert_uint_eq(page.commit, FTRACE_PAGE_ROOM | FTRACE_MISSED_EVENTS);
	read_page();
	ck_assert_uint_eq(page.commit, 1020);
}

#define MOST_EVENTS 3000

/* What a seeded test has written, and how far it has read. */
static struct {
	uint64_t times[MOST_EVENTS];
	size_t sizes[MOST_EVENTS];
	uint32_t written, next, lost;
} ledger;

static void write_at_random(uint64_t *seed)
{
	const uint64_t choice = test_random(seed);

	now += choice % 16 ? (choice >> 8) % 1000 : (choice >> 8) % (1ULL << 40);
	ledger.times[++ledger.written] = now;
	ledger.sizes[ledger.written] = 12 + 4 * ((choice >> 50) % (choice % 7 ? 30 : 1000));
	assert_that(write_serial(buffer, ledger.written, ledger.sizes[ledger.written]));
}

static void check_next(const void *data, size_t size, uint64_t time)
{
	assert_that(serial_of(data, size) == ++ledger.next);
	assert_that(size == ledger.sizes[ledger.next] && time == ledger.times[ledger.next]);
}

static bool read_by_kbuffer(struct kbuffer *kbuffer, size_t size)
{
	unsigned long long time;

	if (!ftrace_read_page(buffer, 0, &page, size, false))
		return false;
	assert_that(kbuffer_load_subbuffer(kbuffer, &page) == 0);

	void *data = kbuffer_read_event(kbuffer, &time);
	const int missed = kbuffer_missed_events(kbuffer);
	/* It says -1 if the page had no room for the number. */
	const uint32_t lost = missed < 0 ? *(uint32_t *)data - ledger.next - 1 : (uint32_t)missed;

	assert_that(!missed == !lost);
	ledger.next += lost;
	ledger.lost += lost;
	for (; data; data = kbuffer_next_event(kbuffer, &time))
		check_next(data, kbuffer_event_size(kbuffer), time);
	return true;
}

static void read_by_event(void)
{
	struct ftrace_event event;

	if (!ftrace_consume(buffer, 0, &event))
		return;
	ledger.next += event.lost;
	ledger.lost += event.lost;
	check_next(event.data, event.size, event.time);
}

static void check_iterator_and_figures(void)
{
	struct ftrace_iterator *iterator = ftrace_iterator_create(buffer, 0);
	const struct ftrace_stats stats = ftrace_stats(buffer, 0);
	struct ftrace_event event;
	uint64_t count = 0;

	for (; ftrace_iterator_peek(iterator, &event); ftrace_iterator_advance(iterator), count++)
		assert_that(event.time == ledger.times[serial_of(event.data, event.size)]);
	ftrace_iterator_free(iterator);
	assert_that(count == stats.entries && stats.read == ledger.next - ledger.lost);
	assert_that(stats.entries + stats.overrun + stats.read == ledger.written);
}

TEST_LOOP(libtraceevent_reads_pages_that_have_wrapped_and_lost_events, 8)
{
	struct kbuffer *kbuffer = kbuffer_alloc(KBUFFER_LSIZE_8, KBUFFER_ENDIAN_LITTLE);
	uint64_t seed = _i + 1;

	start(3);
	memset(&ledger, 0, sizeof(ledger));
	while (ledger.written < MOST_EVENTS - 100) {
		const uint64_t choice = test_random(&seed);

		for (uint64_t i = (choice >> 8) % (choice % 5 ? 8 : 90); i; i--)
			write_at_random(&seed);
		if (choice % 3)
			read_by_kbuffer(kbuffer, choice % 2 ? sizeof(page) : choice >> 52);
		else
			read_by_event();
		if (choice % 11 == 0)
			assert_ok(resize(2 + (choice >> 40) % 4));
		check_iterator_and_figures();
	}
	while (read_by_kbuffer(kbuffer, sizeof(page)))
		continue;
	kbuffer_free(kbuffer);
	ck_assert_uint_eq(ledger.next, ledger.written);
	ck_assert_uint_gt(ledger.lost, 100);
	assert_stat(overrun, ledger.lost);
	assert_stat(bytes, 0);
}

TEST(an_iterator_consumes_nothing_and_notices_what_happens_under_it)
{
	start(2);
	write_quarters(1, 6);

	struct ftrace_iterator *iterator = ftrace_iterator_create(buffer, 0);

	ck_assert_str_eq(iterate(iterator, -1), "1 2 3 4 5 6");
	write_quarters(7, 7);
	ck_assert_str_eq(iterate(iterator, -1), "7");
	ftrace_iterator_rewind(iterator);
	ck_assert_str_eq(iterate(iterator, 1), "1");
	write_quarters(8, 9);
	ck_assert_str_eq(iterate(iterator, 2), "LOST(-1) 5 6");
	ck_assert_str_eq(consume(1), "LOST(4) 5");
	ck_assert_str_eq(iterate(iterator, -1), "6 7 8 9");
	ck_assert_int_eq(resize(3), -EBUSY);
	ftrace_buffer_reset(buffer, FTRACE_ALL_CPUS);
	write_quarters(10, 10);
	ck_assert_str_eq(iterate(iterator, -1), "10");
	ftrace_iterator_free(iterator);
}

TEST(a_resize_keeps_the_newest_pages)
{
	start(4);
	write_quarters(1, 14);
	ck_assert_str_eq(consume(3), "1 2 3");
	assert_ok(ftrace_buffer_resize(buffer, 0, 1));
	ck_assert_uint_eq(ftrace_buffer_size(buffer, 0), 2 * FTRACE_PAGE_ROOM);
	ck_assert_uint_eq(ftrace_buffer_size(buffer, 1), 4 * FTRACE_PAGE_ROOM);
	assert_ok(ftrace_buffer_resize(buffer, 0, 2 * FTRACE_PAGE_ROOM + 1));
	write_quarters(15, 17);
	ck_assert_str_eq(consume(-1), "4 LOST(4) 9 10 11 12 13 14 15 16 17");
	ck_assert_int_eq(ftrace_buffer_resize(buffer, 0, FTRACE_MAX_RING_SIZE + 1), -ENOMEM);
}

TEST(a_buffer_has_no_pages_until_it_is_allocated_and_refuses_writes_while_off)
{
	struct ftrace_event event;

	machine = RIG(.cpus = 2);
	buffer = ftrace_buffer_create(machine, NULL, NULL);
	test_at_end(destroy);

	const size_t blocks = perfsim_live_blocks();

	assert_ok(resize(400));
	ftrace_buffer_reset(buffer, FTRACE_ALL_CPUS);
	ck_assert(!write_serial(buffer, 1, 4) && !ftrace_peek(buffer, 0, &event));
	ck_assert_uint_eq(perfsim_live_blocks(), blocks);
	ftrace_buffer_set_on(buffer, false);
	assert_ok(ftrace_buffer_allocate(buffer));
	ck_assert(!ftrace_buffer_is_on(buffer) && !write_serial(buffer, 2, 4));
	ftrace_buffer_set_on(buffer, true);
	assert_ok(perfsim_cpu_enter(machine, 1));
	ck_assert(write_serial(buffer, 3, 4) && !ftrace_peek(buffer, 0, &event));
	ck_assert(ftrace_peek(buffer, 1, &event));
	ck_assert_uint_eq(event.time, clock_now(this_thread.cpu));
}

static int allocate_and_grow(void)
{
	int error = perfsim_machine_create(PERFSIM_OPTIONS(machine_options, .cpus = 2), &machine);

	if (error)
		return error;
	buffer = ftrace_buffer_create(machine, NULL, NULL);
	error = buffer ? ftrace_buffer_allocate(buffer) : -ENOMEM;

	if (!error) {
		write_quarters(1, 2);
		error = resize(5);
		ck_assert_uint_eq(ftrace_buffer_size(buffer, 0),
				  (error ? 2 : 5) * FTRACE_PAGE_ROOM);
		write_quarters(3, 3);
		ck_assert_str_eq(consume(-1), "1 2 3");
	}
	destroy();
	assert_ok(perfsim_machine_destroy(machine));
	return error;
}

TEST(a_failed_allocation_changes_nothing)
{
	test_fail_each_allocation(allocate_and_grow);
}

static void write_and_expect_no_wakeup(void *data UNUSED)
{
	write_quarters(1, 2);
	ck_assert_int_eq(wakeups, 0);
}

TEST(a_waiter_is_woken_once_by_deferred_work)
{
	start(4);
	ck_assert(!ftrace_poll(buffer, FTRACE_ALL_CPUS, 0));
	perfsim_interrupt(PERFSIM_NMI, write_and_expect_no_wakeup, NULL);
	ck_assert_int_eq(wakeups, 1);
	ck_assert(ftrace_poll(buffer, FTRACE_ALL_CPUS, 50) && !ftrace_poll(buffer, 0, 75));
	write_quarters(3, 8);
	ck_assert_int_eq(wakeups, 1);
	write_quarters(9, 10);
	ck_assert_int_eq(wakeups, 2);
	ck_assert(ftrace_poll(buffer, 0, 75) && !ftrace_poll(buffer, 0, 100));
}
