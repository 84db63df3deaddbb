/*
 * Conditions of the ring that have broken real readers, with what Linux 6.12 does in each.
 */
#include "tests/support/rig.h"

#include <sys/ioctl.h>

/* 24 bytes each. */
#define SMALL_SAMPLES(...) \
	MARKS(.sample_period = 1, .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME, __VA_ARGS__)

static const void *at(const struct perf_event_mmap_page *page, uint64_t position)
{
	return (const char *)page + page->data_offset + position % page->data_size;
}

static const struct perf_event_header *header_at(const struct perf_event_mmap_page *page,
						 uint64_t position)
{
	return at(page, position);
}

static uint64_t word_at(const struct perf_event_mmap_page *page, uint64_t position)
{
	return *(const uint64_t *)at(page, position);
}

TEST(s01_a_record_crosses_the_end_of_the_ring)
{
	RIG();
	struct perf_event_mmap_page *page = map_pages(open_self(SMALL_SAMPLES()), 1);

	mark_range(1, 170);
	page->data_tail = page->data_head;
	assert_ok(perfsim_delay(5));
	trace_test_mark(171);

	ck_assert_uint_eq(page->data_head, 4104);
	ck_assert_uint_eq(header_at(page, 4080)->size, 24);
	ck_assert_uint_eq((uint32_t)word_at(page, 4088), PERFSIM_FIRST_PID);
	ck_assert_uint_eq(word_at(page, 0), PERFSIM_BOOT_TIME + 5);
	ck_assert_uint_eq(take_record(page, SMALL_SAMPLES()).time, PERFSIM_BOOT_TIME + 5);
}

TEST(s02_a_full_ring_loses_records)
{
	RIG();
	struct perfsim_event *event = open_self(SMALL_SAMPLES(.read_format = PERF_FORMAT_LOST));
	struct perf_event_mmap_page *page = map_pages(event, 1);

	mark_range(1, 200);
	ck_assert_uint_eq(page->data_head, 4080);
	ck_assert_uint_eq(read_word(event, 0), 200);
	ck_assert_uint_eq(read_word(event, 1), 30);

	page->data_tail = page->data_head;
	ck_assert_uint_eq(page->data_head, 4080);
	trace_test_mark(201);
	ck_assert_uint_eq(page->data_head, 4128);
	ck_assert_uint_eq(header_at(page, 4080)->size, 24);
	ck_assert_uint_eq(word_at(page, 4088), id_of(event));
	ck_assert_str_eq(drain(page, SMALL_SAMPLES()), "LOST(30) SAMPLE");
}

TEST(s03_padding_holds_old_bytes)
{
	RIG();
	struct perf_event_attr *attr =
		SOFTWARE(BPF_OUTPUT, .sample_period = 1, .sample_type = PERF_SAMPLE_RAW);
	struct perfsim_event *event = open_on(attr, -1, 0);
	struct perf_event_mmap_page *page = map_pages(event, 1);
	uint8_t old[1012], payload[64];

	memset(old, 0xee, sizeof(old));
	memset(payload, 0x11, sizeof(payload));
	for (int i = 0; i < 4; i++) {
		assert_ok(perfsim_event_emit(event, old, sizeof(old)));
		page->data_tail = page->data_head;
	}
	assert_ok(perfsim_event_emit(event, payload, sizeof(payload)));

	const struct perfsim_sample sample = take_record(page, attr);

	ck_assert_uint_eq(sample.raw_size, 68);
	ck_assert_mem_eq(sample.raw, payload, 64);
	ck_assert_mem_eq((const char *)sample.raw + 64, old, 4);
	assert_count(event, 0);
}

TEST(s04_overwrite_mode_written_backward)
{
	RIG();
	struct perfsim_event *event = open_self(SMALL_SAMPLES(.write_backward = 1));
	const struct perf_event_mmap_page *page = map_read_only(event, 1);

	for (int i = 0; i < 200; i++) {
		assert_ok(perfsim_delay(1));
		trace_test_mark(i);
	}
	ck_assert_int_eq((int64_t)page->data_head, -4800);
	ck_assert_uint_eq(word_at(page, page->data_head + 16), PERFSIM_BOOT_TIME + 200);
	/* The 171st newest has its header, but its time is where the newest record's header is. */
	ck_assert_uint_eq(header_at(page, page->data_head + 4080)->size, 24);
	ck_assert_uint_eq(word_at(page, page->data_head + 4096), word_at(page, page->data_head));

	assert_ok(perfsim_event_ioctl(event, PERF_EVENT_IOC_PAUSE_OUTPUT, 1));
	mark_range(1, 3);
	ck_assert_int_eq((int64_t)page->data_head, -4800);
	assert_ok(perfsim_event_ioctl(event, PERF_EVENT_IOC_PAUSE_OUTPUT, 0));
	trace_test_mark(4);

	ck_assert_int_eq((int64_t)page->data_head, -4848);
	ck_assert_uint_eq(header_at(page, page->data_head)->type, PERF_RECORD_LOST);
	ck_assert_uint_eq(word_at(page, page->data_head + 16), 3);
	ck_assert_uint_eq(header_at(page, page->data_head + 24)->type, PERF_RECORD_SAMPLE);
}

struct nmi_in_write {
	struct perf_event_mmap_page *page;
	uint64_t head_after_nmi;
};

static void sample_later(void *data)
{
	struct nmi_in_write *seen = data;

	assert_ok(perfsim_delay(100));
	trace_test_mark(2);
	seen->head_after_nmi = seen->page->data_head;
}

static struct nmi_in_write interrupt_a_sample_at(const char *point)
{
	struct perfsim_machine *machine = RIG(.points = true);
	struct nmi_in_write seen = { .page = map_pages(open_self(SMALL_SAMPLES()), 1) };

	assert_ok(perfsim_inject_at(machine, point, 1, PERFSIM_NMI, sample_later, &seen));
	trace_test_mark(1);
	ck_assert_uint_eq(seen.page->data_head, 48);
	return seen;
}

TEST(s05a_an_nmi_before_the_reservation_makes_time_run_backward)
{
	const struct nmi_in_write seen = interrupt_a_sample_at("sample.timestamped");

	ck_assert_uint_eq(seen.head_after_nmi, 24);
	ck_assert_uint_eq(take_record(seen.page, SMALL_SAMPLES()).time, PERFSIM_BOOT_TIME + 100);
	ck_assert_uint_eq(take_record(seen.page, SMALL_SAMPLES()).time, PERFSIM_BOOT_TIME);
}

TEST(s05b_an_nmi_after_the_reservation_is_published_with_the_write_it_interrupted)
{
	const struct nmi_in_write seen = interrupt_a_sample_at("ring.reserved");

	ck_assert_uint_eq(seen.head_after_nmi, 0);
	ck_assert_uint_eq(take_record(seen.page, SMALL_SAMPLES()).time, PERFSIM_BOOT_TIME);
	ck_assert_uint_eq(take_record(seen.page, SMALL_SAMPLES()).time, PERFSIM_BOOT_TIME + 100);
}
