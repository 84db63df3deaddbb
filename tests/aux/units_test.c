/*
 * The four drivers: what they refuse, their head rules, their flags, and trace in samples.
 */
#include "tests/support/aux_rig.h"
#include "tests/support/shell.h"

#include <poll.h>

#define UNITS 4
#define SPE_INTERVAL 256

static int try_unit(enum perfsim_trace_unit unit, struct perf_event_attr *attr, pid_t pid, int cpu)
{
	attr->type = assert_ok(
		perfsim_pmu_find(perfsim_current_machine(), perfsim_trace_unit_at(unit)->name));
	return try_open(attr, pid, cpu, NULL, 0);
}

#define TRY(unit, ...) try_unit(PERFSIM_##unit, PERFSIM_ATTR(__VA_ARGS__), 0, -1)

TEST(what_is_not_simulated_is_refused)
{
	struct perfsim_machine *machine = RIG();
	char text[32];

	ck_assert_int_eq(perfsim_pmu_find(machine, "intel_pt"), -ENOENT);
	for (int unit = 0; unit < UNITS; unit++)
		assert_ok(perfsim_trace_unit_add(machine, unit));
	ck_assert_int_eq(perfsim_trace_unit_add(machine, PERFSIM_CS_ETM), -EEXIST);
	ck_assert_int_eq(perfsim_trace_unit_add(machine, UNITS), -EINVAL);
	assert_ok(perfsim_file_read(machine, "/sys/bus/event_source/devices/intel_pt/format/tsc",
				    text, sizeof(text)));
	ck_assert_str_eq(text, "config:10\n");

	ck_assert_int_eq(TRY(INTEL_PT, .config = 0x3002c01), 0);
	ck_assert_int_eq(TRY(INTEL_PT, .config = 1 << 9), -EINVAL);
	ck_assert_int_eq(TRY(INTEL_PT, .config = 6 << 24), -EINVAL);
	ck_assert_int_eq(TRY(INTEL_PT, .config = 1 << 13), -EINVAL);
	ck_assert_int_eq(TRY(INTEL_PT, .config = 2), -EOPNOTSUPP);
	ck_assert_int_eq(TRY(ARM_SPE, .freq = 1, .sample_freq = 100), -EINVAL);
	ck_assert_int_eq(TRY(ARM_SPE, .exclude_idle = 1), -EOPNOTSUPP);
	ck_assert_int_eq(TRY(ARM_SPE, .config = 1 << 1), -EOPNOTSUPP);
	ck_assert_int_eq(TRY(ARM_SPE, .config = 1 << 2), 0);
	ck_assert_int_eq(TRY(ARM_SPE, .config1 = 1), -EOPNOTSUPP);
	ck_assert_int_eq(TRY(CS_ETM, .config = 1 << 28), -EOPNOTSUPP);
	assert_ok(perfsim_task_set_credentials(perfsim_current_task(), 0, 0));
	ck_assert_int_eq(TRY(INTEL_BTS, .exclude_kernel = 1), -EACCES);
	ck_assert_int_eq(TRY(ARM_SPE, .exclude_kernel = 1, .config = 1 << 2), -EACCES);
	ck_assert_int_eq(TRY(INTEL_PT, .exclude_kernel = 1), 0);
}

TEST_LOOP(a_unit_is_exclusive, UNITS)
{
	RIG(.cpus = 2);

	struct traced *traced = TRACE(_i, 2, FULL);
	const uint32_t type = traced->attr.type;

	ck_assert_int_eq(try_unit(_i, PERFSIM_ATTR(), 0, 1), -EBUSY);
	ck_assert_int_eq(try_unit(_i, PERFSIM_ATTR(), -1, 1), -EBUSY);
	ck_assert_int_eq(try_unit(_i, PERFSIM_ATTR(), perfsim_task_tid(fork_process("other")), -1),
			 0);
	ck_assert_int_eq(perfsim_event_set_filter(traced->event, "filter 0x1000/0x10"), -EINVAL);
	trace_end(traced);

	/* With no area to write to, it is not scheduled in. */
	assert_state(open_on(PERFSIM_ATTR(.type = type), -1, 0), INACTIVE);
	ck_assert_int_eq(try_unit(_i, PERFSIM_ATTR(), -1, 0), -EBUSY);
	ck_assert_int_eq(try_unit(_i, PERFSIM_ATTR(), -1, 1), 0);
	ck_assert_int_eq(try_unit(_i, PERFSIM_ATTR(), 0, -1), -EBUSY);
}

/* Intel's drivers ask for one ITRACE_START, and Arm's get one at each start. */
TEST_LOOP(each_unit_has_its_own_snapshot_head, UNITS)
{
	static const struct {
		size_t ops;
		const char *records;
	} cases[UNITS] = {
		/* 341 records to a lap */
		[PERFSIM_INTEL_BTS] = { 400, "START AUX(1416,8192,O) AUX(1416,8192,O)" },
		/* 27 bytes to start, 3 for each jump, 4 PSBs of 25, and 4 to stop */
		[PERFSIM_INTEL_PT] = { 3000, "START AUX(939,8192,O) AUX(939,8192,O)" },
		/* 85 records to each half */
		[PERFSIM_ARM_SPE] = { 180 * SPE_INTERVAL,
				      "START AUX(4080,4080,O) AUX(8176,4080,O) AUX(480,480,O) START" },
		[PERFSIM_CS_ETM] = { 3000, "START AUX(8192,8192,O) START" },
	};

	RIG();

	struct traced *traced = TRACE(_i, 2, SNAPSHOT);

	spin(cases[_i].ops, 0, 1);
	assert_ok(perfsim_event_disable(traced->event));
	assert_ok(perfsim_event_enable(traced->event));
	assert_ok(perfsim_event_disable(traced->event));
	assert_aux_records(traced->buffer.page, cases[_i].records);
	ck_assert_int_eq(perfsim_event_poll(traced->event, 0), 0);
	ck_assert_uint_ge(truth_of(traced->event).written, 2 * PAGE);
	trace_end(traced);
}

TEST(spes_head_can_equal_the_length)
{
	RIG();

	struct traced *traced = TRACE(PERFSIM_ARM_SPE, 2, SNAPSHOT, .config = 1);

	spin(2 * PAGE / 64 * SPE_INTERVAL, 0,
	     1); /* with timestamps, records fill each half exactly */
	assert_aux_records(traced->buffer.page, "START AUX(4096,4096,O) AUX(8192,4096,O)");
	ck_assert_uint_eq(traced->buffer.page->aux_head, 2 * PAGE);
	trace_end(traced);
}

TEST(bts_interrupts_early_and_pads_the_end_of_each_chunk)
{
	RIG();

	struct traced *traced = TRACE(PERFSIM_INTEL_BTS, 4, FULL);

	spin(171 + 170 + 1, 0, 1);
	assert_ok(perfsim_event_disable(traced->event));
	assert_aux_records(traced->buffer.page, "START AUX(0,4104) AUX(8208,4080) AUX(12288,24)");
	ck_assert_uint_eq(truth_of(traced->event).padded, 8208 - 4104);
	trace_end(traced);
}

/* The area has two regions, and the reader has caught up inside the first page. */
TEST(pt_measures_its_room_in_whole_pages)
{
	RIG();

	struct traced *traced = TRACE(PERFSIM_INTEL_PT, 16, FULL);
	struct perf_event_mmap_page *page = traced->buffer.page;

	spin(20, 0, 1);
	assert_ok(perfsim_event_disable(traced->event));
	page->aux_tail = page->aux_head;
	assert_ok(perfsim_event_enable(traced->event));
	spin(40000, 0, 1);
	ck_assert_uint_eq(page->aux_head, 8 * PAGE);
	assert_state(traced->event, OFF);
	trace_end(traced);
}

TEST(pt_without_branches_writes_only_a_psb)
{
	RIG();

	struct traced *traced = TRACE(PERFSIM_INTEL_PT, 2, FULL, .config = 1);

	spin(5000, 0, 1);
	assert_ok(perfsim_event_disable(traced->event));
	assert_aux_records(traced->buffer.page, "START AUX(0,18)");
	trace_end(traced);
}

TEST(spes_jitter_adds_up_to_255_to_each_interval)
{
	RIG();

	struct traced *traced = TRACE(PERFSIM_ARM_SPE, 16, FULL, .config = 1 << 16);

	spin(100 * (SPE_INTERVAL + 128), 0, 1);

	const uint64_t records = truth_of(traced->event).written / 48;

	assert_that(records > 90 && records < 110);
	trace_end(traced);
}

TEST(pt_is_partial_when_vmx_hides_execution)
{
	RIG();

	struct traced *traced = TRACE(PERFSIM_INTEL_PT, 2, FULL);

	spin(10, PERFSIM_OP_IN_VMX, 1);
	assert_ok(perfsim_event_disable(traced->event));
	assert_aux_records(traced->buffer.page, "START AUX(0,0,P)");
	trace_end(traced);
}

TEST(spe_reports_collisions_and_data_loss)
{
	RIG();

	struct traced *traced = TRACE(PERFSIM_ARM_SPE, 8, FULL, .aux_watermark = PAGE);

	spin(2 * 85 * SPE_INTERVAL, 0, SPE_INTERVAL + 1); /* every second sample collides */
	assert_aux_records(traced->buffer.page, "START AUX(0,4080,C)");
	spin(85 * SPE_INTERVAL, 0, SPE_INTERVAL);
	assert_aux_records(traced->buffer.page, "AUX(4096,4080,C)");
	spin(85 * SPE_INTERVAL, 0, SPE_INTERVAL);
	spin(1, PERFSIM_OP_DATA_LOSS, 1);
	assert_aux_records(traced->buffer.page, "AUX(8192,4080) AUX(12288,0,TP)");
	assert_state(traced->event, OFF);
	trace_end(traced);
}

TEST_LOOP(spe_filters_its_samples, 6)
{
	const struct perf_event_attr attrs[] = {
		*PERFSIM_ATTR(.config = 1ULL << 32), *PERFSIM_ATTR(.config = 3ULL << 33),
		*PERFSIM_ATTR(.config1 = 1 << 7),    *PERFSIM_ATTR(.config1 = 1 << 7 | 1 << 3),
		*PERFSIM_ATTR(.config2 = 10),	     *PERFSIM_ATTR(.config2 = 11),
	};

	RIG();

	struct traced *traced = trace_start(PERFSIM_ARM_SPE, 2, FULL, &attrs[_i]);

	spin(2 * SPE_INTERVAL, PERFSIM_OP_MISS, 10);
	ck_assert_uint_eq(truth_of(traced->event).written, _i % 2 ? 0 : 96);
	trace_end(traced);
}

TEST(etr_keeps_the_newest_behind_a_barrier)
{
	RIG();

	struct traced *traced = TRACE(PERFSIM_CS_ETM, 1, FULL);

	spin(2000, 0, 1);
	ck_assert_uint_eq(truth_of(traced->event).written, 0);
	assert_ok(perfsim_task_switch(NULL));
	assert_aux_records(traced->buffer.page, "START AUX(0,4080,T)");
	assert_state(traced->event, OFF);
	ck_assert_uint_eq(((const uint32_t *)traced->buffer.bytes)[3], 0x7fffffff);
	ck_assert_uint_gt(truth_of(traced->event).dropped, PAGE);
	trace_end(traced);
}

TEST_LOOP(an_excluded_mode_is_not_traced, UNITS)
{
	RIG();

	struct traced *traced = TRACE(_i, 2, FULL, .exclude_user = 1);

	spin(SPE_INTERVAL, 0, 1);
	assert_ok(perfsim_event_disable(traced->event));
	ck_assert_uint_eq(truth_of(traced->event).written, 0);
	assert_ok(perfsim_event_enable(traced->event));
	assert_ok(perfsim_task_set_frame(PERFSIM_OPTIONS(frame, .kernel = true)));
	spin(SPE_INTERVAL, 0, 1);
	assert_ok(perfsim_event_disable(traced->event));
	ck_assert_uint_gt(truth_of(traced->event).written, 0);
	trace_end(traced);
}

/* Whatever the reader's pace, no unit writes over what it has not consumed. */
TEST_LOOP(full_mode_never_overwrites, 4 * UNITS)
{
	static const size_t most_ops[UNITS] = { 300, 3000, 30000, 2000 };
	static uint8_t before[4 * PAGE];
	const int unit = _i % UNITS;
	struct perfsim_aux_chunk chunk;
	uint64_t seed = _i + 1;

	RIG();

	struct traced *traced = TRACE(unit, 4, FULL, .aux_watermark = _i / UNITS * 3000);
	const struct perf_event_mmap_page *page = traced->buffer.page;

	for (int round = 0; round < 16; round++) {
		const uint64_t tail = page->aux_tail, head = page->aux_head;

		memcpy(before, traced->buffer.bytes, sizeof(before));
		spin(test_random(&seed) % most_ops[unit], 0, 1);
		assert_ok(perfsim_event_disable(traced->event));
		for (uint64_t at = tail; at < head; at++)
			assert_that(before[at % sizeof(before)] ==
				    ((const uint8_t *)traced->buffer.bytes)[at % sizeof(before)]);
		assert_that(page->aux_head == truth_of(traced->event).written);
		assert_ok(perfsim_aux_peek(traced->reader, &traced->buffer, &chunk));
		if (test_random(&seed) % 3 == 0)
			perfsim_aux_consume(&traced->buffer, &chunk);
		assert_ok(perfsim_event_enable(traced->event));
	}
	ck_assert_uint_gt(page->aux_head, sizeof(before));
	trace_end(traced);
}

TEST(a_child_writes_to_its_parents_area_until_that_is_unmapped)
{
	struct perfsim_machine *machine = RIG();
	const uint32_t type = assert_ok(perfsim_trace_unit_add(machine, PERFSIM_INTEL_BTS));
	struct perfsim_event *event = open_on(PERFSIM_ATTR(.type = type, .inherit = 1), 0, 0);
	struct perf_event_mmap_page *page = map_pages(event, 1);
	struct perfsim_aux_buffer buffer;

	assert_ok(perfsim_event_map_aux(event, 4, false, &buffer));
	keep_contexts_apart();
	assert_ok(perfsim_task_switch(fork_process("child")));
	spin(2, 0, 1);
	assert_ok(perfsim_event_munmap(event, (void *)buffer.bytes));
	spin(2, 0, 1);
	assert_contains(aux_records(page), "START AUX(0,48)");
}

TEST(a_sample_has_the_newest_trace_of_its_leader)
{
	struct perf_event_attr *attr =
		PERFSIM_ATTR(.type = PERF_TYPE_HARDWARE,
			     .config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS, .sample_period = 100,
			     .sample_type = PERF_SAMPLE_AUX, .aux_sample_size = 515);

	RIG();

	struct traced *traced = TRACE(PERFSIM_INTEL_BTS, 1, SNAPSHOT);

	ck_assert_int_eq(try_open(attr, 0, -1, traced->event, 0), -EINVAL);
	trace_end(traced);
	traced = TRACE(PERFSIM_INTEL_PT, 1, SNAPSHOT);
	ck_assert_int_eq(try_open(attr, 0, -1, NULL, 0), -EINVAL);
	ck_assert_int_eq(try_open(MARK_SAMPLES(.aux_output = 1), 0, -1, traced->event, 0),
			 -EOPNOTSUPP);

	struct perfsim_event *sampler = open_sibling(attr, traced->event);
	struct perf_event_mmap_page *page = map_pages(sampler, 1);

	assert_ok(
		perfsim_event_enable(traced->event)); /* the group has moved to the counter's PMU */
	spin(100, 0, 1);

	const struct perfsim_sample sample = take_record(page, attr);
	const size_t written = truth_of(traced->event).written;

	ck_assert_uint_eq(sample.aux_size, 512);
	ck_assert_uint_eq(written, 27 + 3 * 100 + 4);
	ck_assert_mem_eq((const char *)sample.aux + 512 - written, traced->buffer.bytes, written);
	trace_end(traced);
	assert_state(sampler, ERROR);
}

TEST(bad_ops_are_refused_before_any_runs)
{
	const struct perfsim_op bad[] = {
		{ .length = 0 },
		{ .length = 1, .kind = PERFSIM_OP_RETURN + 1 },
		{ .length = 1, .kind = PERFSIM_OP_JUMP, .flags = PERFSIM_OP_NOT_TAKEN },
		{ .length = 1, .flags = 1 << 4 },
	};
	struct perfsim_op far = { .ip = 4, .target = 1 << 20, .kind = PERFSIM_OP_CONDITIONAL };
	uint8_t code[PERFSIM_MAX_OP_LENGTH];

	RIG();
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		ck_assert_int_eq(
			perfsim_execute((struct perfsim_op[]){ { .length = 1 }, bad[i] }, 2),
			-EINVAL);
	ck_assert_uint_eq(perfsim_now(), PERFSIM_BOOT_TIME);
	ck_assert_int_eq(perfsim_op_assemble(PERFSIM_ARCH_AARCH64, &far, code), 4);
	far.ip = 0;
	ck_assert_int_eq(perfsim_op_assemble(PERFSIM_ARCH_AARCH64, &far, code), -ERANGE);
	far.ip = 2;
	ck_assert_int_eq(perfsim_op_assemble(PERFSIM_ARCH_AARCH64, &far, code), -EINVAL);
}

static int map_a_unit(void)
{
	struct perfsim_machine *machine;
	struct perfsim_event *event;
	struct perf_event_mmap_page *page;
	struct perfsim_aux_buffer buffer;
	int result = perfsim_machine_create(NULL, &machine);

	if (result)
		return result;
	result = perfsim_trace_unit_add(machine, PERFSIM_CS_ETM);
	if (result > 0)
		result = perfsim_event_open(machine, PERFSIM_ATTR(.type = result), 0, -1, NULL, 0,
					    &event)
				 ?: perfsim_event_map(event, 1, &page)
				 ?: perfsim_event_map_aux(event, 1, false, &buffer);
	assert_ok(perfsim_machine_destroy(machine));
	return result;
}

TEST(running_out_of_memory_leaks_nothing)
{
	test_fail_each_allocation(map_a_unit);
}
