/*
 * The cases for AUX areas: the search for a wrap, and writing through the driver interface.
 */
#include "bench/bench.h"

#include <string.h>

enum {
	BLOCK = 4096,
	AREA_PAGES = 16,
	AREA = AREA_PAGES * PERFSIM_PAGE_SIZE,
};

static _Alignas(BLOCK) uint64_t zeros[BLOCK / sizeof(uint64_t)];
static _Alignas(BLOCK) uint8_t trace[BLOCK], plain_area[AREA];

/* Hides from the compiler what @pointer holds, and that nobody reads it. */
#define escape(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static void *start_search(const void *argument UNUSED)
{
	struct perfsim_aux_reader *reader;

	cli_check(perfsim_aux_reader_create(NULL, &reader));
	memset(zeros, 0, sizeof(zeros));
	return reader;
}

static void search(void *reader, uint64_t count)
{
	while (count--)
		bench_require(perfsim_aux_search(reader, 0, zeros, BLOCK) == 0, "zeros wrapped");
}

static void finish_search(void *reader, uint64_t count UNUSED)
{
	zeros[ARRAY_SIZE(zeros) - 1] = 1;
	bench_require(perfsim_aux_search(reader, 0, zeros, BLOCK) == 1, "the last word was missed");
	zeros[ARRAY_SIZE(zeros) - 1] = 0;
	perfsim_aux_reader_destroy(reader);
}

static void search_words(void *state UNUSED, uint64_t count)
{
	while (count--) {
		escape(zeros);
		for (size_t i = 0; i < ARRAY_SIZE(zeros); i++)
			bench_require(!zeros[i], "zeros wrapped");
	}
}

BENCH_CASE(aux_search, "aux-search", .target = 6,
	   .ours = { .start = start_search, .run = search, .finish = finish_search },
	   .peer = { .name = "word-loop", .run = search_words });

static struct writer {
	struct perfsim_machine *machine;
	struct perfsim_event *event;
	struct perfsim_aux_buffer buffer;
} writer;

static void *start_writer(const void *argument UNUSED)
{
	struct perf_event_mmap_page *page;

	memset(trace, 0x5a, sizeof(trace));
	cli_check(perfsim_machine_create(NULL, &writer.machine));

	const uint32_t type = cli_check(perfsim_trace_unit_add(writer.machine, PERFSIM_INTEL_PT));

	cli_check(perfsim_event_open(writer.machine, PERFSIM_ATTR(.type = type, .disabled = 1), 0,
				     -1, NULL, 0, &writer.event));
	cli_check(perfsim_event_map(writer.event, 1, &page));
	cli_check(perfsim_event_map_aux(writer.event, AREA_PAGES, true, &writer.buffer));
	cli_check(perfsim_event_enable(writer.event));
	return NULL;
}

/* Each block is a whole transaction, with its AUX record, which the loop also consumes. */
static void write_blocks(void *state UNUSED, uint64_t count)
{
	struct perf_event_mmap_page *page = writer.buffer.page;

	perfsim_irq_disable();
	while (count--) {
		bench_require(!perfsim_aux_write(writer.event, trace, BLOCK) &&
				      !perfsim_aux_end(writer.event) &&
				      !perfsim_aux_begin(writer.event),
			      "%s", perfsim_error());
		page->data_tail = page->data_head;
	}
	perfsim_irq_enable();
}

static void finish_writer(void *state UNUSED, uint64_t count)
{
	bench_require(writer.buffer.page->aux_head == count * BLOCK &&
			      memcmp(writer.buffer.bytes, trace, BLOCK) == 0,
		      "the trace did not arrive");
	cli_check(perfsim_machine_destroy(writer.machine));
}

static void copy_blocks(void *state UNUSED, uint64_t count)
{
	size_t size = BLOCK;

	__asm__("" : "+r"(size)); /* so that it is the C library's memcpy */
	for (uint64_t i = 0; i < count; i++) {
		memcpy(plain_area + i * BLOCK % AREA, trace, size);
		escape(plain_area);
	}
}

BENCH_CASE(aux_write, "aux-write", .target = 0.5,
	   .ours = { .start = start_writer, .run = write_blocks, .finish = finish_writer },
	   .peer = { .name = "memcpy", .run = copy_blocks });
