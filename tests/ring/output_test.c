/*
 * Mapping rings, sharing them, filling them, and waking their readers.
 */
#include "sim/text.h"
#include "tests/support/rig.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

#define READY (POLLIN | POLLRDNORM)

static int try_map(struct perfsim_event *event, size_t length, int flags, uint64_t offset)
{
	void *address;

	return perfsim_event_mmap(event, length, PROT_READ, flags, offset, &address)
		       ?: perfsim_event_munmap(event, address);
}

TEST(a_ring_is_one_page_and_a_power_of_two)
{
	RIG();

	struct perfsim_event *event = open_self(MARK_SAMPLES());

	for (size_t pages = 0; pages <= 9; pages++)
		ck_assert_int_eq(try_map(event, pages * 4096, MAP_SHARED, 0),
				 pages == 1 || is_power_of_2(pages - 1) ? 0 : -EINVAL);
	ck_assert_int_eq(try_map(event, 4097, MAP_SHARED, 0), 0);
	ck_assert_int_eq(try_map(event, 8192, MAP_PRIVATE, 0), -EINVAL);
	ck_assert_int_eq(try_map(event, 8192, MAP_SHARED, 4096), -EINVAL);
	ck_assert_int_eq(try_map(event, (1ULL << 40) + 4096, MAP_SHARED, 0), -ENOMEM);
	ck_assert_int_eq(try_map(open_self(MARKS(.inherit = 1)), 8192, MAP_SHARED, 0), -EINVAL);
	map_pages(event, 2);
	ck_assert_int_eq(try_map(event, 8192, MAP_SHARED, 0), -EINVAL);
	ck_assert_int_eq(perfsim_event_munmap(event, &event), -EINVAL);
}

TEST(the_first_page_shows_the_count_and_the_times)
{
	RIG();

	struct perfsim_event *event = open_self(MARK_SAMPLES());

	mark_range(1, 5);
	assert_ok(perfsim_delay(70));

	const struct perf_event_mmap_page *page = map_pages(event, 4);

	ck_assert_uint_eq(page->size, 96);
	ck_assert_uint_eq(page->capabilities, 2);
	ck_assert_uint_eq(page->data_offset, 4096);
	ck_assert_uint_eq(page->data_size, 16384);
	ck_assert_int_eq(page->offset, 5);
	ck_assert_uint_eq(page->time_enabled, 70);
	ck_assert_uint_eq(page->lock, 2);
	assert_ok(perfsim_event_reset(event));
	ck_assert_int_eq(page->offset, 0);
	ck_assert_uint_eq(page->lock, 4);
}

TEST(a_mapping_keeps_a_closed_event_alive)
{
	RIG();

	struct perfsim_event *event = open_self(MARK_SAMPLES());
	struct perf_event_mmap_page *page = map_pages(event, 1);

	ck_assert_ptr_eq(map_pages(event, 1), page);
	assert_ok(perfsim_event_munmap(event, page));
	assert_ok(perfsim_event_close(event));
	ck_assert_int_eq(perfsim_event_close(event), -EBADF);
	ck_assert_int_eq(perfsim_event_count(event), -EBADF);
	mark_range(1, 3);
	assert_drains(page, "1..3");
	assert_ok(perfsim_event_munmap(event, page));
	ck_assert(!perfsim_tracepoint_enabled(&tracepoint_test_mark));
}

TEST(events_share_a_ring_until_it_is_unmapped)
{
	RIG(.cpus = 2);

	struct perfsim_event *owner = open_self(MARK_SAMPLES());
	struct perfsim_event *guest = open_self(MARK_SAMPLES());

	ck_assert_int_eq(perfsim_event_set_output(guest, owner), -EINVAL);

	struct perf_event_mmap_page *page = map_pages(owner, 1);

	ck_assert_int_eq(perfsim_event_set_output(owner, NULL), -EINVAL);
	ck_assert_int_eq(perfsim_event_set_output(open_on(MARKS(), 0, 1), owner), -EINVAL);
	ck_assert_int_eq(perfsim_event_set_output(open_self(MARKS(.write_backward = 1)), owner),
			 -EINVAL);
	assert_ok(perfsim_event_set_output(guest, owner));
	trace_test_mark(1);
	assert_ok(perfsim_event_set_output(guest, NULL));
	trace_test_mark(5);
	assert_drains(page, "1 1 5");

	assert_ok(perfsim_event_set_output(guest, owner));
	assert_ok(perfsim_event_munmap(owner, page));
	ck_assert_int_eq(perfsim_event_poll(guest, 0), POLLHUP);
	page = map_pages(owner, 1);
	trace_test_mark(9);
	assert_drains(page, "9");
}

TEST(losses_are_reported_by_the_next_writer_if_there_is_room_for_both)
{
	RIG();

	struct perfsim_event *event = open_self(MARK_SAMPLES());
	struct perf_event_mmap_page *page = map_pages(event, 1);

	mark_range(1, 175);
	page->data_tail = 24;
	trace_test_mark(176);
	assert_drains(page, "2..170");
	trace_test_mark(177);
	assert_drains(page, "LOST(6) 177");

	assert_ok(perfsim_event_ioctl(event, PERF_EVENT_IOC_PAUSE_OUTPUT, 7));
	mark_range(1, 3);
	assert_ok(perfsim_event_ioctl(event, PERF_EVENT_IOC_PAUSE_OUTPUT, 0));
	trace_test_mark(4);
	assert_drains(page, "LOST(3) 4");
	ck_assert_uint_eq(hits_of(event, 0).lost, 9);
}

TEST(a_writable_backward_ring_fills_up_too)
{
	RIG();

	struct perfsim_event *event = open_self(MARK_SAMPLES(.write_backward = 1));
	const struct perf_event_mmap_page *page = map_pages(event, 1);

	mark_range(1, 200);
	ck_assert_int_eq((int64_t)page->data_head, -4080);
	ck_assert_uint_eq(hits_of(event, -1).lost, 30);
}

TEST(a_record_larger_than_an_overwriting_ring_goes_round_it)
{
	static char payload[3 * 4096 + 4];

	RIG();

	struct perfsim_event *event =
		open_self(SOFTWARE(BPF_OUTPUT, .sample_type = PERF_SAMPLE_RAW));
	const struct perf_event_mmap_page *page = map_read_only(event, 1);

	assert_ok(perfsim_event_emit(event, payload, sizeof(payload)));
	ck_assert_uint_eq(page->data_head, 3 * 4096 + 16);
	ck_assert_int_eq(perfsim_event_emit(event, payload, 65536), -E2BIG);
	ck_assert_int_eq(perfsim_event_emit(open_self(MARKS()), payload, 4), -EINVAL);
	assert_ok(perfsim_event_disable(event));
	ck_assert_int_eq(perfsim_event_emit(event, payload, 4), -EOPNOTSUPP);
}

/* The hits after which poll says that there is something to read. */
static const char *wakeups(struct perf_event_attr *attr, uint32_t hits)
{
	static char buffer[256];
	struct text text = text_start(buffer, sizeof(buffer));
	struct perfsim_event *event = open_self(attr);
	struct perf_event_mmap_page *page = map_pages(event, 1);

	for (uint32_t hit = 1; hit <= hits; hit++) {
		trace_test_mark(hit);
		page->data_tail = page->data_head;
		if (perfsim_event_poll(event, 0) == READY)
			text_printf(&text, "%u ", hit);
	}
	return buffer;
}

TEST(readers_wake_at_the_watermark_and_every_so_many_samples)
{
	RIG();
	ck_assert_str_eq(wakeups(MARK_SAMPLES(), 200), "86 171 ");
	ck_assert_str_eq(wakeups(MARK_SAMPLES(.wakeup_events = 3), 10), "3 6 9 ");
	ck_assert_str_eq(wakeups(MARK_SAMPLES(.watermark = 1, .wakeup_watermark = 48), 9),
			 "3 5 7 9 ");
	ck_assert_str_eq(wakeups(MARK_SAMPLES(.watermark = 1, .wakeup_watermark = 99999), 200),
			 "171 ");
}

static bool is_readable(int fd)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 0) == 1;
}

static void count_wakeup(struct perfsim_event *event UNUSED, void *count)
{
	ck_assert_int_eq(perfsim_current_context(), PERFSIM_HARDIRQ);
	++*(int *)count;
}

static void fire_and_expect_no_wakeup(void *count)
{
	trace_test_mark(1);
	ck_assert_int_eq(*(const int *)count, 0);
}

TEST(a_wakeup_waits_for_the_nmi_to_end_and_reaches_the_descriptor)
{
	RIG();

	struct perfsim_event *event = open_self(MARK_SAMPLES(.wakeup_events = 1));
	const int fd = assert_ok(perfsim_event_fd(event));
	static int count;

	ck_assert(is_readable(fd)); /* with no ring, it has hung up */
	map_pages(event, 1);
	ck_assert(!is_readable(fd));
	assert_ok(perfsim_event_on_wakeup(event, count_wakeup, &count));
	assert_ok(perfsim_interrupt(PERFSIM_NMI, fire_and_expect_no_wakeup, &count));
	ck_assert_int_eq(count, 1);
	ck_assert(is_readable(fd));
	ck_assert_int_eq(perfsim_event_poll(event, 0), READY);
	ck_assert(!is_readable(fd));
	ck_assert_int_eq(perfsim_event_poll(event, 2), 0);
	assert_ok(perfsim_event_on_wakeup(event, NULL, NULL));
}

static void *fire_on_cpu_1(void *machine)
{
	assert_ok(perfsim_cpu_enter(machine, 1));
	trace_test_mark(1);
	return NULL;
}

TEST(poll_sleeps_until_another_thread_writes)
{
	struct perfsim_machine *machine = RIG(.cpus = 2);
	struct perfsim_event *event = open_on(MARK_SAMPLES(.wakeup_events = 1), -1, 1);
	pthread_t thread;

	map_pages(event, 1);
	pthread_create(&thread, NULL, fire_on_cpu_1, machine);
	ck_assert_int_eq(perfsim_event_poll(event, -1), READY);
	pthread_join(thread, NULL);
}

static struct perfsim_signal signals[8];
static size_t signal_count;

static void note_signal(struct perfsim_event *event UNUSED, const struct perfsim_signal *signal,
			void *data UNUSED)
{
	signals[signal_count++] = *signal;
}

TEST(each_overflow_signals_and_the_last_says_so)
{
	RIG();

	struct perfsim_event *event = open_self(MARK_SAMPLES(.disabled = 1));

	assert_ok(perfsim_event_on_signal(event, note_signal, NULL));
	assert_ok(perfsim_event_ioctl(event, PERF_EVENT_IOC_REFRESH, 2));
	mark_range(1, 6);
	ck_assert_uint_eq(signal_count, 2);
	ck_assert_int_eq(signals[0].number, SIGIO);
	ck_assert_int_eq(signals[0].code, POLL_IN);
	ck_assert_int_eq(signals[1].code, POLL_HUP);
}

TEST(sigtrap_names_the_task_and_the_address)
{
	RIG();

	struct perfsim_event *event =
		open_self(SOFTWARE(PAGE_FAULTS, .sample_period = 1, .sigtrap = 1,
				   .remove_on_exec = 1, .sig_data = 42));

	assert_ok(perfsim_event_on_signal(event, note_signal, NULL));
	assert_ok(perfsim_software_event(PERF_COUNT_SW_PAGE_FAULTS, 1, 0x7000));

	const struct perfsim_signal *trap = &signals[signal_count - 1];

	ck_assert_int_eq(trap->number, SIGTRAP);
	ck_assert_ptr_eq(trap->task, perfsim_current_task());
	ck_assert_uint_eq(trap->addr, 0x7000);
	ck_assert_uint_eq(trap->sig_data, 42);
}

static void *map_shared(size_t length, void *mapped)
{
	*(size_t *)mapped += length;
	return mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

static void unmap_shared(void *memory, size_t length, void *mapped)
{
	*(size_t *)mapped -= length;
	munmap(memory, length);
}

TEST(the_creator_can_supply_the_memory)
{
	static size_t mapped;

	RIG(.map_ring = map_shared, .unmap_ring = unmap_shared, .data = &mapped);

	struct perfsim_event *event = open_self(MARK_SAMPLES());
	struct perf_event_mmap_page *page = map_pages(event, 2);

	ck_assert_uint_eq(mapped, 3 * 4096);
	trace_test_mark(1);
	assert_drains(page, "1");
	assert_ok(perfsim_event_munmap(event, page));
	ck_assert_uint_eq(mapped, 0);
}

TEST(peeking_leaves_the_wakeup_for_poll)
{
	RIG();

	struct perfsim_event *event = open_self(MARK_SAMPLES(.wakeup_events = 1));

	ck_assert_int_eq(perfsim_event_peek(event), POLLHUP);
	map_pages(event, 1);
	ck_assert_int_eq(perfsim_event_peek(event), 0);
	mark_range(1, 1);
	ck_assert_int_eq(perfsim_event_peek(event), POLLIN | POLLRDNORM);
	ck_assert_int_eq(perfsim_event_poll(event, 0), POLLIN | POLLRDNORM);
	ck_assert_int_eq(perfsim_event_peek(event), 0);
}
