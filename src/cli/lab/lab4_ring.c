/*
 * The kernel's side of lab 4: a BPF output event writes to a real ring.
 */
#include "src/cli/lab/lab4_ring.h"

#include "src/cli/lab/check.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum {
	BEFORE_PAYLOAD = offsetof(struct sample_record, payload),
};

struct logged_ring ring;

static uint64_t log_words[LOG_SIZE / WORD];

const struct perf_event_header *record_at(size_t place)
{
	return (const void *)&log_words[place / WORD];
}

uint64_t position_of(size_t place)
{
	return ring.origin + place;
}

size_t offset_of(size_t place)
{
	return position_of(place) % ring.size;
}

static size_t room(void)
{
	return ring.size - WORD - (ring.head - ring.tail);
}

/* Log what a write has published. The kernel masks the tail, so it never notices the ring's age. */
static void log_published(void)
{
	ring.page->data_head += ring.age;
	PERFSIM_EXPECT(ring.page->data_head - ring.origin <= LOG_SIZE);
	for (; position_of(ring.head) < ring.page->data_head; ring.head += WORD) {
		memcpy(&log_words[ring.head / WORD], ring.data + offset_of(ring.head), WORD);
	}
}

/* No two samples have the same payload, and some of its bytes are 0. */
static int emit(size_t size)
{
	static uint8_t payload[LARGEST_SAMPLE];

	ring.samples++;
	for (size_t i = 0; i < size - BEFORE_PAYLOAD; i++)
		payload[i] = i == 2 ? 0 : (uint8_t)((ring.samples + i * i + i / 251) * 37);
	return perfsim_event_emit(ring.event, payload, size - BEFORE_PAYLOAD);
}

static void write_sample(size_t size)
{
	PERFSIM_EXPECT_OK(emit(size));
	log_published();
}

void ring_sample(size_t size)
{
	write_sample(size);
	lab_note("The kernel writes a sample of %zu bytes at %" PRIu64 ".", size,
		 position_of(ring.head - size));
}

void ring_lose(size_t count)
{
	lab_note("The ring has no room for %zu large samples. A LOST record will say so.", count);
	for (size_t i = 0; i < count; i++) {
		PERFSIM_EXPECT(emit(ring.size) == -ENOSPC);
		log_published();
	}
}

void ring_rename(void)
{
	PERFSIM_EXPECT_OK(perfsim_task_set_comm("worker"));
	log_published();
	lab_note("The task changes its name, and the kernel writes a COMM record.");
}

void ring_fill(size_t size)
{
	lab_note("The kernel fills the ring with %zu samples of %zu bytes.", room() / size, size);
	while (room() >= size)
		write_sample(size);
}

void ring_take_all_room(void *data UNUSED)
{
	if (room() >= SMALLEST_SAMPLE)
		ring_sample(room());
}

void ring_add_small_sample(void *data UNUSED)
{
	ring_sample(SMALLEST_SAMPLE);
}

static void tell_wakeup(struct perfsim_event *event UNUSED, void *data UNUSED)
{
	lab_note("The kernel wakes whoever polls the ring.");
}

void ring_open(size_t size, size_t start, uint64_t age)
{
	struct perf_event_attr *attr =
		PERFSIM_ATTR(.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_BPF_OUTPUT,
			     .sample_period = 1, .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_RAW,
			     .sample_id_all = 1, .comm = 1);

	ring = (struct logged_ring){ .size = size, .age = age };
	PERFSIM_EXPECT_OK(
		perfsim_event_open(perfsim_current_machine(), attr, 0, -1, NULL, 0, &ring.event));
	PERFSIM_EXPECT_OK(perfsim_event_map(ring.event, size / PERFSIM_PAGE_SIZE, &ring.page));
	PERFSIM_EXPECT_OK(perfsim_event_on_wakeup(ring.event, tell_wakeup, NULL));
	ring.data = (const uint8_t *)ring.page + ring.page->data_offset;

	for (size_t left = start, part; left; left -= part) {
		part = left > LARGEST_SAMPLE ? LARGEST_SAMPLE / 2 / WORD * WORD : left;
		PERFSIM_EXPECT_OK(emit(part));
		ring.page->data_tail = ring.page->data_head;
	}
	if (start)
		perfsim_pass_point("reader.tail", ring.event, start, 0);
	ring.page->data_head = ring.page->data_tail = ring.origin = start + age;
	lab_note("The ring has %zu bytes. It is empty, with data_head and data_tail at %" PRIu64
		 ".",
		 size, ring.origin);
}
