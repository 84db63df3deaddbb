/*
 * Record headers, recursion and sizes in each context, as a kernel module saw them on Linux 6.12.
 *
 * A path is a string of letters. Each enters a state and walks the rest inside it, and the last
 * one emits something.
 */
#include "tests/support/rig.h"

PERFSIM_TRACEPOINT(test, other, NULL, PERFSIM_INT(uint32_t, value));
PERFSIM_TRACEPOINT(test, holed, NULL, PERFSIM_INT(uint8_t, small), PERFSIM_INT(uint64_t, big));

#define SOFTWARE_EVENT 0xffff

static void walk(void *path);

static void walk_between(int (*enter)(void), char *rest, int (*leave)(void))
{
	assert_ok(enter());
	walk(rest);
	assert_ok(leave());
}

static void walk(void *path)
{
	char *rest = (char *)path + 1;

	switch (*(const char *)path) {
	case 'p':
		return walk_between(perfsim_preempt_disable, rest, perfsim_preempt_enable);
	case 'm':
		return walk_between(perfsim_migrate_disable, rest, perfsim_migrate_enable);
	case 'i':
		return walk_between(perfsim_irq_disable, rest, perfsim_irq_enable);
	case 'b':
		return walk_between(perfsim_bh_disable, rest, perfsim_bh_enable);
	case 'n':
		assert_ok(perfsim_set_need_resched(true));
		return walk(rest);
	case 'E':
		assert_ok(perfsim_bh_disable());
		ck_assert_int_eq(perfsim_interrupt(PERFSIM_SOFTIRQ, walk, rest), 1);
		assert_ok(perfsim_bh_enable());
		break;
	case 'S':
		ck_assert_int_eq(perfsim_interrupt(PERFSIM_SOFTIRQ, walk, rest), 0);
		break;
	case 'H':
		ck_assert_int_eq(perfsim_interrupt(PERFSIM_HARDIRQ, walk, rest), 0);
		break;
	case 'N':
		ck_assert_int_eq(perfsim_interrupt(PERFSIM_NMI, walk, rest), 0);
		break;
	case 't':
		return trace_test_mark(0);
	case 'o':
		return trace_test_other(0);
	case 'w':
		assert_ok(perfsim_software_event(PERF_COUNT_SW_EMULATION_FAULTS, 1, 0));
		break;
	default:
		assert_ok(perfsim_software_event(PERF_COUNT_SW_PAGE_FAULTS, 1, 0x1000));
	}
}

/* What the overflow handlers saw, each as flags << 8 | preempt_count. */
static uint16_t seen[8];
static size_t seen_count;

/* The paths still to be walked, one from inside each hit. */
static const char *const *nested;
static bool nests_in_handler;

static void walk_nested(void)
{
	if (nested && *nested)
		walk((char *)*nested++);
}

static void note(struct perfsim_event *event UNUSED, const struct perfsim_overflow *overflow,
		 void *data UNUSED)
{
	const struct perfsim_trace_header *header = overflow->raw;

	ck_assert_msg(perfsim_irq_disable() == 1, "a handler runs with interrupts masked");
	seen[seen_count++] =
		header ? header->common_flags << 8 | header->common_preempt_count : SOFTWARE_EVENT;
	if (nests_in_handler)
		walk_nested();
}

static struct perfsim_event *watch(struct perfsim_machine *machine, struct perf_event_attr *attr)
{
	struct perfsim_event *event;

	attr->sample_period = 1;
	assert_ok(perfsim_counter_create(machine, attr, NULL, 0, note, NULL, &event));
	return event;
}

static struct perfsim_event *watched[4];

static void watch_everything(bool points)
{
	struct perfsim_machine *machine = RIG(.points = points);
	const int other = assert_ok(perfsim_tracepoint_register(machine, &tracepoint_test_other));

	watched[0] = watch(machine, MARKS());
	watched[1] = watch(machine, PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = other));
	watched[2] = watch(machine, SOFTWARE(EMULATION_FAULTS));
	watched[3] = watch(machine, SOFTWARE(PAGE_FAULTS));
}

static const struct {
	const char *path;
	uint16_t header;
} headers[] = {
	{ "t", 0x0001 },
	{ "pt", 0x0002 },
	{ "ppt", 0x0003 },
	{ "pppppppppppppt", 0x000e },
	{ "ppppppppppppppt", 0x000f },
	{ "ppppppppppppppppppppt", 0x000f },
	{ "mt", 0x0011 },
	{ "mmt", 0x0021 },
	{ "mpt", 0x0012 },
	{ "mmmmmmmmmmmmmmmmmt", 0x00f1 },
	{ "it", 0x0101 },
	{ "bt", 0x8001 },
	{ "bbt", 0x8001 },
	{ "pit", 0x0102 },
	{ "bit", 0x8101 },
	{ "pbit", 0x8102 },
	{ "int", 0x2501 },
	{ "St", 0x1001 },
	{ "Et", 0x1002 },
	{ "pSt", 0x1002 },
	{ "Sbt", 0x9001 },
	{ "Sit", 0x1101 },
	{ "Ht", 0x0901 },
	{ "pHt", 0x0902 },
	{ "mHt", 0x0911 },
	{ "bHt", 0x8901 },
	{ "SHt", 0x1901 },
	{ "SbHt", 0x9901 },
	{ "Nt", 0x4901 },
	{ "pNt", 0x4902 },
	{ "iNt", 0x4901 },
	{ "bNt", 0xc901 },
	{ "SNt", 0x5901 },
	{ "HNt", 0x4901 },
	{ "SHNt", 0x5901 },
	{ "SbHNt", 0xd901 },
};

TEST_LOOP(the_header_shows_the_state_at_the_call_site, 2)
{
	for (size_t i = 0; i < ARRAY_SIZE(headers); i++) {
		watch_everything(_i);
		seen_count = 0;
		walk((char *)headers[i].path);
		ck_assert_uint_eq(seen_count, 1);
		ck_assert_msg(seen[0] == headers[i].header, "%s gives %04x", headers[i].path,
			      seen[0]);
	}
}

enum from {
	HANDLER,
	FILLING,
};

static const struct {
	enum from from;
	const char *paths[5];
	uint16_t delivered[4];
} recursions[] = {
	{ HANDLER, { "t", "t" }, { 0x0001 } },
	{ HANDLER, { "St", "t" }, { 0x1001 } },
	{ HANDLER, { "Ht", "t" }, { 0x0901 } },
	{ HANDLER, { "Nt", "t" }, { 0x4901 } },
	{ HANDLER, { "t", "o" }, { 0x0001 } },
	{ HANDLER, { "t", "Nt" }, { 0x0001, 0x4902 } },
	{ HANDLER, { "St", "Nt" }, { 0x1001, 0x5902 } },
	{ HANDLER, { "Ht", "Nt" }, { 0x0901, 0x4902 } },
	{ HANDLER, { "t", "Nt", "t" }, { 0x0001, 0x4902 } },
	{ HANDLER, { "t", "w" }, { 0x0001 } },
	{ HANDLER, { "w", "t" }, { SOFTWARE_EVENT } },
	{ HANDLER, { "w", "w" }, { SOFTWARE_EVENT } },
	{ HANDLER, { "f", "t" }, { SOFTWARE_EVENT } },
	{ HANDLER, { "t", "Nw" }, { 0x0001, SOFTWARE_EVENT } },
	{ HANDLER, { "w", "Nt" }, { SOFTWARE_EVENT, 0x4902 } },
	{ FILLING, { "t", "t" }, { 0x0001 } },
	{ FILLING, { "t", "o" }, { 0x0001 } },
	{ FILLING, { "t", "w" }, { 0x0001 } },
	{ FILLING, { "t", "bt" }, { 0x0001 } },
	{ FILLING, { "t", "it" }, { 0x0001 } },
	{ FILLING, { "t", "St" }, { 0x1002, 0x0001 } },
	{ FILLING, { "t", "Et" }, { 0x1003, 0x0001 } },
	{ FILLING, { "t", "Ht" }, { 0x0902, 0x0001 } },
	{ FILLING, { "t", "Nt" }, { 0x4902, 0x0001 } },
	{ FILLING, { "bt", "Ht" }, { 0x8902, 0x8001 } },
	{ FILLING, { "St", "t" }, { 0x1001 } },
	{ FILLING, { "St", "Ht" }, { 0x1902, 0x1001 } },
	{ FILLING, { "St", "Nt" }, { 0x5902, 0x1001 } },
	{ FILLING, { "Ht", "t" }, { 0x0901 } },
	{ FILLING, { "Ht", "Nt" }, { 0x4902, 0x0901 } },
	{ FILLING, { "Nt", "t" }, { 0x4901 } },
	{ FILLING, { "t", "St", "Ht", "Nt" }, { 0x5904, 0x1903, 0x1002, 0x0001 } },
};

static void fill_and_nest(void *record, const void *args UNUSED, size_t size UNUSED)
{
	struct trace_test_mark_record *mark = record;
	const uint32_t own = (uint32_t)perfsim_current_context();

	mark->value = own;
	walk_nested();
	ck_assert_msg(mark->value == own, "a nested hit wrote over this record");
}

TEST_LOOP(one_guard_for_each_context, ARRAY_SIZE(recursions))
{
	size_t emitted = 0, delivered = 0;
	uint64_t counted = 0, dropped = 0;

	watch_everything(false);
	nests_in_handler = recursions[_i].from == HANDLER;
	if (!nests_in_handler)
		tracepoint_test_mark.fill = fill_and_nest;
	nested = recursions[_i].paths;
	walk_nested();

	while (recursions[_i].paths[emitted])
		emitted++;
	while (delivered < 4 && recursions[_i].delivered[delivered])
		delivered++;
	for (size_t i = 0; i < ARRAY_SIZE(watched); i++) {
		counted += perfsim_event_count(watched[i]);
		dropped += hits_of(watched[i], 0).recursion;
	}
	ck_assert_uint_eq(seen_count, delivered);
	ck_assert_mem_eq(seen, recursions[_i].delivered, delivered * sizeof(seen[0]));
	ck_assert_uint_eq(counted, delivered);
	ck_assert_uint_eq(dropped, emitted - delivered);
}

static const struct perfsim_field blob_fields[] = {
	{ .type = "__data_loc u8[]", .name = "bytes", .offset = 8, .size = 4 },
};
static const struct perfsim_format blob_format = { "test", "blob", blob_fields, 1, NULL };

struct blobs {
	struct perfsim_machine *machine;
	struct perfsim_tracepoint *tracepoint;
	struct perfsim_event *event;
	struct perf_event_mmap_page *page;
};

static struct blobs start_blobs(void)
{
	struct blobs blobs = { .machine = RIG() };
	struct perf_event_attr *attr = MARK_SAMPLES();

	assert_ok(perfsim_tracepoint_define(&blob_format, &blobs.tracepoint));
	attr->config = assert_ok(perfsim_tracepoint_register(blobs.machine, blobs.tracepoint));
	blobs.event = open_self(attr);
	blobs.page = map_pages(blobs.event, 4);
	return blobs;
}

static void fire_blob(const struct blobs *blobs, size_t size)
{
	static uint8_t record[9012];

	memset(record, 0xaa, sizeof(record));
	perfsim_tracepoint_fire(blobs->tracepoint, record, size);
}

static void stop_blobs(const struct blobs *blobs)
{
	RIG();
	assert_ok(perfsim_tracepoint_free(blobs->tracepoint));
}

TEST(raw_data_is_padded_with_zeros_and_has_a_largest_size)
{
	static const struct {
		uint32_t size, raw_size;
	} sizes[] = {
		{ 12, 12 },	{ 13, 20 },  { 19, 20 },     { 20, 20 },     { 21, 28 },
		{ 28, 28 },	{ 29, 36 },  { 8180, 8180 }, { 8181, 8188 }, { 8187, 8188 },
		{ 8188, 8188 }, { 8189, 0 }, { 8192, 0 },    { 9012, 0 },    { 36, 36 },
	};
	const struct blobs blobs = start_blobs();

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		fire_blob(&blobs, sizes[i].size);
		if (!sizes[i].raw_size) {
			assert_drains(blobs.page, "");
			continue;
		}

		const struct perfsim_sample sample = take_record(blobs.page, MARK_SAMPLES());

		ck_assert_uint_eq(sample.raw_size, sizes[i].raw_size);
		for (size_t at = 8; at < sample.raw_size; at++)
			assert_that(((const uint8_t *)sample.raw)[at] ==
				    (at < sizes[i].size ? 0xaa : 0));
	}
	assert_count(blobs.event, ARRAY_SIZE(sizes) - 3);
	ck_assert_uint_eq(hits_of(blobs.event, -1).too_large, 3);
	stop_blobs(&blobs);
}

TEST(holes_keep_the_bytes_of_the_record_before)
{
	const struct blobs blobs = start_blobs();
	struct perf_event_attr *attr = MARK_SAMPLES();

	attr->config =
		assert_ok(perfsim_tracepoint_register(blobs.machine, &tracepoint_test_holed));

	struct perf_event_mmap_page *page = map_pages(open_self(attr), 1);

	fire_blob(&blobs, 76);
	trace_test_holed(1, 1);

	const struct perfsim_sample sample = take_record(page, attr);

	ck_assert_uint_eq(sample.raw_size, 28);
	ck_assert_mem_eq((const char *)sample.raw + 8,
			 "\1\xaa\xaa\xaa\xaa\xaa\xaa\xaa\1\0\0\0\0\0\0\0\0\0\0\0", 20);
	stop_blobs(&blobs);
}

TEST(a_record_shorter_than_its_fields_is_misuse)
{
	const struct blobs blobs = start_blobs();

	assert_misuse("short-record", fire_blob(&blobs, 11));
	assert_count(blobs.event, 0);
	stop_blobs(&blobs);
}
