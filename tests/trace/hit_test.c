/*
 * The hit's own count and frame, and its sample in every layout, direction and place in the ring.
 */
#include "src/kernel/trace/hit.h"
#include "src/kernel/trace/tracepoint.h"
#include "tests/support/rig.h"

#define LONGEST 200 /* bytes in a record: past the longest that is copied inline */
#define SITE 0xffffffff81100020ULL
#define USER_IP 0x401000
#define NO_DATA_SOURCE 0x1e05080021ULL

static const struct perfsim_format bare = { .system = "test", .name = "bare" };

/* In the order that a sample has them. */
static const uint64_t fields[] = {
	PERF_SAMPLE_IDENTIFIER,	    PERF_SAMPLE_IP,	     PERF_SAMPLE_TID,
	PERF_SAMPLE_TIME,	    PERF_SAMPLE_ADDR,	     PERF_SAMPLE_ID,
	PERF_SAMPLE_STREAM_ID,	    PERF_SAMPLE_CPU,	     PERF_SAMPLE_PERIOD,
	PERF_SAMPLE_CALLCHAIN,	    PERF_SAMPLE_RAW,	     PERF_SAMPLE_WEIGHT,
	PERF_SAMPLE_DATA_SRC,	    PERF_SAMPLE_TRANSACTION, PERF_SAMPLE_REGS_INTR,
	PERF_SAMPLE_PHYS_ADDR,	    PERF_SAMPLE_CGROUP,	     PERF_SAMPLE_DATA_PAGE_SIZE,
	PERF_SAMPLE_CODE_PAGE_SIZE,
};

struct expected {
	uint64_t words[64];
	size_t count;
	uint64_t id, cgroup;
	uint8_t record[LONGEST];
	size_t size;
};

static void expect(struct expected *expected, uint64_t word)
{
	expected->words[expected->count++] = word;
}

static void expect_raw(struct expected *expected)
{
	const size_t words = (sizeof(uint32_t) + expected->size + 7) / 8;
	const uint32_t padded = 8 * words - sizeof(uint32_t);
	char *to = memset(&expected->words[expected->count], 0, 8 * words);

	memcpy(to, &padded, sizeof(padded));
	memcpy(to + sizeof(padded), expected->record, expected->size);
	expected->count += words;
}

static void expect_field(struct expected *expected, uint64_t field)
{
	const uint64_t tid = perfsim_task_tid(perfsim_current_task());

	switch (field) {
	case PERF_SAMPLE_IDENTIFIER:
	case PERF_SAMPLE_ID:
	case PERF_SAMPLE_STREAM_ID:
		return expect(expected, expected->id);
	case PERF_SAMPLE_IP:
		return expect(expected, SITE);
	case PERF_SAMPLE_TID:
		return expect(expected, tid << 32 | tid);
	case PERF_SAMPLE_TIME:
		return expect(expected, perfsim_now());
	case PERF_SAMPLE_CPU:
		return expect(expected, perfsim_current_cpu());
	case PERF_SAMPLE_PERIOD:
		return expect(expected, 1);
	case PERF_SAMPLE_CALLCHAIN:
		expect(expected, 4);
		expect(expected, PERF_CONTEXT_KERNEL);
		expect(expected, SITE);
		expect(expected, PERF_CONTEXT_USER);
		return expect(expected, USER_IP);
	case PERF_SAMPLE_RAW:
		return expect_raw(expected);
	case PERF_SAMPLE_DATA_SRC:
		return expect(expected, NO_DATA_SOURCE);
	case PERF_SAMPLE_REGS_INTR:
		expect(expected, PERF_SAMPLE_REGS_ABI_64);
		return expect(expected, 0);
	case PERF_SAMPLE_CGROUP:
		return expect(expected, expected->cgroup);
	case PERF_SAMPLE_CODE_PAGE_SIZE:
		return expect(expected, PERFSIM_PAGE_SIZE);
	default:
		return expect(expected, 0);
	}
}

static void expect_sample(struct expected *expected, uint64_t type)
{
	expected->count = 1;
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (type & fields[i])
			expect_field(expected, fields[i]);

	const struct perf_event_header header = { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL,
						  8 * expected->count };

	memcpy(expected->words, &header, sizeof(header));
}

static uint64_t next_random(uint64_t *state)
{
	*state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
	return *state >> 33;
}

/* Fire a record of random size and bytes. The ring must change by its sample, and nowhere else. */
static void check_hit(struct perfsim_tracepoint *tracepoint, const struct perf_event_attr *attr,
		      const struct perf_event_mmap_page *page, struct expected *expected,
		      uint64_t *seed)
{
	const struct perfsim_trace_header header = { .common_type = 2,
						     .common_preempt_count = 1,
						     .common_pid = perfsim_task_tid(
							     perfsim_current_task()) };
	const char *data = (const char *)page + page->data_offset;
	uint64_t ring[PERFSIM_PAGE_SIZE / 8];

	expected->size = sizeof(header) + next_random(seed) % (LONGEST - sizeof(header));
	for (size_t i = 0; i < expected->size; i++)
		expected->record[i] = next_random(seed);
	memcpy(expected->record, &header, sizeof(header));
	assert_ok(perfsim_delay(1));
	expect_sample(expected, attr->sample_type);

	const uint64_t size = 8 * expected->count;
	const uint64_t head = page->data_head + (attr->write_backward ? -size : size);
	const uint64_t start = attr->write_backward ? head : head - size;

	memcpy(ring, data, sizeof(ring));
	for (size_t i = 0; i < expected->count; i++)
		ring[(start / 8 + i) % ARRAY_SIZE(ring)] = expected->words[i];
	perfsim_tracepoint_fire(tracepoint, expected->record, expected->size);
	if (page->data_head != head || memcmp(ring, data, sizeof(ring)) != 0)
		ck_abort_msg("layout %#llx, record of %zu bytes, at %lu", attr->sample_type,
			     expected->size, start);
}

/* The events follow a task from CPU to CPU, so their templates are made again. */
static void check_layout(struct perfsim_tracepoint *tracepoint, struct perf_event_attr *attr,
			 bool takes_overflows, int cgroup, uint64_t *seed)
{
	struct perfsim_event *event = open_self(attr);
	const struct perf_event_mmap_page *page = map_read_only(event, 1);
	struct expected expected = { .id = id_of(event) };

	if (takes_overflows)
		assert_ok(perfsim_event_ioctl(event, PERF_EVENT_IOC_PERIOD,
					      (uintptr_t) & (uint64_t){ 1 }));
	for (int i = 0; i < 60; i++) {
		expected.cgroup = i % 3 ? cgroup : PERFSIM_ROOT_CGROUP;
		assert_ok(perfsim_task_set_cgroup((int)expected.cgroup));
		assert_ok(perfsim_task_migrate(i / 20 % 2));
		check_hit(tracepoint, attr, page, &expected, seed);
	}
	assert_ok(perfsim_event_munmap(event, (void *)page));
	assert_ok(perfsim_event_close(event));
}

TEST_LOOP(each_layout_writes_its_own_words_and_no_others, 4)
{
	struct perfsim_machine *machine = RIG(.cpus = 2, .points = _i & 1);
	const int cgroup = perfsim_cgroup_create(machine, PERFSIM_ROOT_CGROUP, "inner");
	struct perfsim_tracepoint *tracepoint;
	uint64_t seed = _i;

	assert_ok(perfsim_tracepoint_define(&bare, &tracepoint));
	ck_assert_int_eq(perfsim_tracepoint_register(machine, tracepoint), 2);
	assert_ok(perfsim_task_set_frame(PERFSIM_OPTIONS(frame, .ip = USER_IP)));
	for (int round = 0; round < 128; round++) {
		const uint64_t eighths = 1 + round % 8; /* of the fields: from few of them to all */
		struct perf_event_attr attr =
			*PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = 2, .sample_period = 1,
				      .sample_regs_intr = 1, .write_backward = round / 8 % 2);

		for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
			if (next_random(&seed) % 8 < eighths)
				attr.sample_type |= fields[i];
		if (round / 16 % 2)
			attr.sample_type &= ~(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_INTR);
		check_layout(tracepoint, &attr, _i & 2, cgroup, &seed);
	}
	assert_ok(perfsim_tracepoint_unregister(machine, tracepoint));
	assert_ok(perfsim_tracepoint_free(tracepoint));
}

TEST(an_inherited_event_writes_its_own_stream_id_to_its_parents_ring)
{
	RIG();

	struct perf_event_attr *attr =
		MARKS(.sample_period = 1, .inherit = 1,
		      .sample_type = PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_TID);
	struct perfsim_event *event = open_on(attr, 0, 0);
	struct perf_event_mmap_page *page = map_pages(event, 1);
	struct perfsim_task *child = fork_process("child");

	keep_contexts_apart();
	assert_ok(perfsim_task_switch(child));
	trace_test_mark(1);

	const struct perfsim_sample sample = take_record(page, attr);

	ck_assert_uint_eq(sample.id, id_of(event));
	ck_assert_uint_eq(sample.stream_id, id_of(event) + 1);
	ck_assert_int_eq(sample.tid, perfsim_task_tid(child));
}

static void fire_with(uint64_t count, const struct perfsim_frame *frame)
{
	const struct trace_test_mark_record record = { .value = 7 };
	struct perfsim_tracepoint tracepoint = tracepoint_test_mark;

	tracepoint.fill = tracepoint_copy_fields;
	tracepoint_fire(&(struct hit){ .tracepoint = &tracepoint,
				       .args = &record,
				       .size = sizeof(record),
				       .count = count,
				       .frame = frame });
}

TEST(a_hit_can_bring_a_count_and_a_frame)
{
	RIG();

	struct perf_event_attr *attr =
		MARKS(.sample_period = 1, .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD);
	struct perfsim_event *event = open_self(attr),
			     *every_third = open_self(
				     MARKS(.sample_period = 3, .sample_type = PERF_SAMPLE_RAW));
	struct perf_event_mmap_page *page = map_pages(event, 1),
				    *thirds = map_pages(every_third, 1);

	fire_with(6, NULL);
	fire_with(1, PERFSIM_OPTIONS(frame, .ip = USER_IP));
	assert_count(event, 7);
	ck_assert_uint_eq(take_record(page, attr).period, 6);
	ck_assert_uint_eq(take_record(page, attr).ip, USER_IP);
	assert_drains(thirds, "7 7");
}
