/*
 * The five designs give the same answers, and differ in what an interrupt finds.
 */
#include "tests/explore/expect.h"
#include "tests/support/rig.h"

#include <stdio.h>
#include <stdlib.h>

#define DESIGNS 5
#define CPUS 3
#define TASKS 4
#define TRACEPOINTS 300 /* more than the hash table has buckets */
#define WATCHERS 12

static bool masks(int design)
{
	return design != PERFSIM_DESIGN_PERCPU && design != PERFSIM_DESIGN_UNMASKED;
}

struct watcher {
	struct perf_event_attr attr;
	struct perfsim_event *event;
	struct perf_event_mmap_page *page;
};

static struct {
	struct perfsim_machine *machine;
	struct perfsim_tracepoint *tracepoints[TRACEPOINTS];
	struct perfsim_task *tasks[TASKS];
	struct watcher watchers[WATCHERS];
	uint64_t seed, samples, filtered;
	FILE *log;
} world;

static uint32_t below(uint32_t limit)
{
	return test_random(&world.seed) % limit;
}

static void fire_any(void *data UNUSED)
{
	const uint32_t record[] = { 0, 0, below(100) };

	if (below(8))
		perfsim_tracepoint_fire(world.tracepoints[below(below(4) ? 4 : TRACEPOINTS)],
					record, sizeof(record));
	else
		assert_ok(perfsim_software_event(PERF_COUNT_SW_PAGE_FAULTS, 1, 0));
}

static void watch(struct watcher *watcher)
{
	static const char *const filters[] = {
		NULL,
		"value < 50",
		"!(value > 10 && value < 60) || value & 1",
		"comm ~ \"*1\" || (value != 3 && !(CPU == 2 || value >= 70))",
	};
	const char *filter = filters[below(ARRAY_SIZE(filters))];
	const pid_t tid = below(2) ? perfsim_task_tid(world.tasks[below(TASKS)]) : -1;
	const int cpu = tid == -1 || !below(3) ? (int)below(CPUS) : -1;

	watcher->attr =
		*PERFSIM_ATTR(.type = below(6) ? PERF_TYPE_TRACEPOINT : PERF_TYPE_SOFTWARE,
			      .config = PERF_COUNT_SW_PAGE_FAULTS,
			      .sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_TID | PERF_SAMPLE_TIME);
	watcher->attr.sample_period = below(3);
	if (watcher->attr.type == PERF_TYPE_TRACEPOINT)
		watcher->attr.config = 1 + below(4);
	else if (below(2))
		watcher->attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
	assert_ok(perfsim_event_open(world.machine, &watcher->attr, tid, cpu, NULL, 0,
				     &watcher->event));
	if (filter && watcher->attr.type == PERF_TYPE_TRACEPOINT)
		assert_ok(perfsim_event_set_filter(watcher->event, filter));
	watcher->page = map_pages(watcher->event, 4);
}

static void log_and_close(struct watcher *watcher)
{
	const struct perfsim_hits hits = hits_of(watcher->event, -1);
	const int64_t count = perfsim_event_count(watcher->event);

	fwrite(&count, sizeof(count), 1, world.log);
	fwrite(&hits, sizeof(hits), 1, world.log);
	fwrite((char *)watcher->page + watcher->page->data_offset, 1, watcher->page->data_head,
	       world.log);
	world.samples += watcher->page->data_head / 40;
	world.filtered += hits.filtered;
	assert_ok(perfsim_event_munmap(watcher->event, watcher->page));
	assert_ok(perfsim_event_close(watcher->event));
}

static void act(void)
{
	struct watcher *watcher = &world.watchers[below(WATCHERS)];
	struct perfsim_task *task = world.tasks[below(TASKS)];
	const uint32_t dice = below(100);

	if (dice < 85) {
		assert_ok(perfsim_interrupt(below(4), fire_any, NULL));
	} else if (dice < 90) {
		assert_ok(perfsim_cpu_enter(world.machine, (int)below(CPUS)));
		assert_ok(perfsim_delay(below(1000)));
	} else if (dice < 95) {
		assert_ok(perfsim_task_switch(perfsim_task_cpu(task) == -1 ? task : NULL));
	} else if (dice < 98) {
		assert_ok(
			(below(3) ? perfsim_event_enable : perfsim_event_disable)(watcher->event));
	} else if (perfsim_task_tid(perfsim_current_task())) {
		log_and_close(watcher);
		watch(watcher);
	}
}

/* Every other tracepoint has a counter on each CPU, so that hash chains are shared. */
static void define_tracepoints(struct perfsim_event *crowd[][CPUS])
{
	static const struct perfsim_field field = { "u32", "value", 8, 4, 0, false };

	for (int i = 0; i < TRACEPOINTS; i++) {
		char name[16];

		snprintf(name, sizeof(name), "t%d", i);
		assert_ok(perfsim_tracepoint_define(
			&(struct perfsim_format){ "many", name, &field, 1, NULL },
			&world.tracepoints[i]));
		assert_ok(perfsim_tracepoint_register(world.machine, world.tracepoints[i]));
		for (int cpu = 0; i >= 4 && cpu < CPUS; cpu++)
			assert_ok(perfsim_event_open(
				world.machine,
				PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = i + 1), -1,
				cpu, NULL, 0, &crowd[i][cpu]));
	}
}

/* Returns every count, account and ring of one run, to be freed. */
static char *play(int design, bool points, uint64_t seed, size_t *size)
{
	static struct perfsim_event *crowd[TRACEPOINTS][CPUS];
	char *log;

	world.seed = seed;
	world.samples = world.filtered = 0;
	world.log = open_memstream(&log, size);
	assert_ok(perfsim_machine_create(
		PERFSIM_OPTIONS(machine_options, .cpus = CPUS, .design = design, .points = points),
		&world.machine));
	define_tracepoints(crowd);
	for (int i = 0; i < TASKS; i++)
		world.tasks[i] = fork_process(i % 2 ? "task1" : "task0");
	for (int i = 0; i < WATCHERS; i++)
		watch(&world.watchers[i]);
	for (int i = 0; i < 3000; i++)
		act();
	for (int i = 0; i < WATCHERS; i++)
		log_and_close(&world.watchers[i]);
	for (int i = 4 * CPUS; i < TRACEPOINTS * CPUS; i++)
		fprintf(world.log, "%d ", (int)perfsim_event_count(crowd[i / CPUS][i % CPUS]));
	assert_ok(perfsim_machine_destroy(world.machine));
	for (int i = 0; i < TRACEPOINTS; i++)
		assert_ok(perfsim_tracepoint_free(world.tracepoints[i]));
	fclose(world.log);
	return log;
}

TEST_LOOP(every_design_gives_the_same_counts_and_samples, 2)
{
	size_t expected_size, size;
	char *expected = play(PERFSIM_DESIGN_PERCPU, false, 1 + _i, &expected_size);

	ck_assert_uint_gt(world.samples, 100);
	ck_assert_uint_gt(world.filtered, 100);
	for (int design = 0; design < DESIGNS; design++) {
		char *log = play(design, _i, 1 + _i, &size);

		ck_assert_msg(size == expected_size && memcmp(log, expected, size) == 0,
			      "%s differs from percpu", perfsim_design_name(design));
		free(log);
	}
	free(expected);
}

static void mark_two(void *data UNUSED)
{
	trace_test_mark(2);
}

TEST_LOOP(an_irq_is_held_back_by_masking_and_nests_without, DESIGNS)
{
	struct perfsim_machine *machine = RIG(.design = _i, .points = true);
	struct perf_event_mmap_page *page = map_pages(open_self(MARK_SAMPLES()), 1);
	struct perfsim_masking masking;

	assert_ok(perfsim_inject_at(machine, "record.filled", 1, PERFSIM_HARDIRQ, mark_two, NULL));
	trace_test_mark(1);
	assert_drains(page, masks(_i) ? "1..2" : "2 1");
	assert_ok(perfsim_machine_masking(machine, -1, &masking));
	ck_assert_uint_eq(masking.sections, masks(_i)); /* the IRQ's own hit was masked already */
	ck_assert_uint_eq(masking.held_back, masks(_i));
}

static void take_time(void *ns)
{
	assert_ok(perfsim_delay(*(const uint64_t *)ns));
}

TEST(masked_sections_are_timed_for_each_cpu)
{
	struct perfsim_machine *machine =
		RIG(.design = PERFSIM_DESIGN_HASH, .cpus = 2, .points = true, .time_masking = true);
	uint64_t long_nmi = 700, short_nmi = 50;
	struct perfsim_masking masking;

	open_self(MARKS());
	assert_ok(
		perfsim_inject_at(machine, "record.filled", 1, PERFSIM_NMI, take_time, &long_nmi));
	assert_ok(
		perfsim_inject_at(machine, "record.filled", 3, PERFSIM_NMI, take_time, &short_nmi));
	mark_range(1, 3);
	assert_ok(perfsim_machine_masking(machine, 0, &masking));
	ck_assert_mem_eq(
		&masking,
		(&(struct perfsim_masking){
			.sections = 3, .held_back = 0, .total_ns = 750, .longest_ns = 700 }),
		sizeof(masking));
	assert_ok(perfsim_machine_masking(machine, 1, &masking));
	ck_assert_uint_eq(masking.sections, 0);
	ck_assert_int_eq(perfsim_machine_masking(machine, 2, &masking), -EINVAL);
}

TEST_LOOP(the_shortcut_gives_way_to_a_second_event, DESIGNS)
{
	RIG(.design = _i);

	struct perfsim_event *first = open_self(MARKS());

	trace_test_mark(1);

	struct perfsim_event *second = open_self(MARKS());

	trace_test_mark(2);
	assert_count(first, 2);
	assert_ok(perfsim_event_close(first));
	trace_test_mark(3);
	assert_count(second, 2);
	assert_ok(perfsim_event_close(second));
	first = open_self(MARKS());
	trace_test_mark(4);
	assert_ok(perfsim_task_switch(fork_process("other")));
	trace_test_mark(5);
	assert_count(first, 1);
}

TEST(the_postfix_stack_holds_the_deepest_filter)
{
	char filter[PERFSIM_MAX_FILTER_LENGTH + 1] = "", *end = filter;
	const int depth = (PERFSIM_MAX_FILTER_LENGTH - 8) / 9;

	RIG(.design = PERFSIM_DESIGN_WALK);
	for (int i = 0; i < depth; i++)
		end = stpcpy(end, "CPU>0||(");
	memset(stpcpy(end, "value==7"), ')', depth);

	struct perfsim_event *event = open_self(MARKS());

	assert_ok(perfsim_event_set_filter(event, filter));
	mark_range(1, 10);
	assert_count(event, 1);
}

static int open_with_filter(void)
{
	struct perfsim_machine *machine = NULL;
	struct perfsim_event *event;
	int error = perfsim_machine_create(
		PERFSIM_OPTIONS(machine_options, .design = PERFSIM_DESIGN_SINGLE), &machine);

	error = error ?: perfsim_tracepoint_register(machine, &tracepoint_test_mark);
	if (error > 0)
		error = perfsim_event_open(machine, MARKS(), 0, -1, NULL, 0, &event)
				?: perfsim_event_set_filter(event, "value > 1 && comm ~ \"m*i?\"");
	assert_ok(perfsim_machine_destroy(machine));
	return error;
}

TEST(an_older_design_survives_each_failed_allocation)
{
	test_fail_each_allocation(open_with_filter);
}

TEST(designs_are_found_by_name_and_others_refused)
{
	struct perfsim_machine *machine;

	for (int design = 0; design < DESIGNS; design++)
		ck_assert_int_eq(perfsim_design_find(perfsim_design_name(design)), design);
	ck_assert_ptr_null(perfsim_design_name(DESIGNS));
	ck_assert_int_eq(perfsim_design_find("tree"), -ENOENT);
	ck_assert_int_eq(perfsim_machine_create(PERFSIM_OPTIONS(machine_options, .design = DESIGNS),
						&machine),
			 -EINVAL);
	ck_assert_int_eq(
		perfsim_machine_create(PERFSIM_OPTIONS(machine_options, .fault = "preempt-leak",
						       .design = PERFSIM_DESIGN_HASH),
				       &machine),
		-EINVAL);
	assert_contains(perfsim_error(), "percpu");
}

struct swept {
	struct perfsim_event *event;
	struct perf_event_mmap_page *page;
};

static void open_sampler(void *data)
{
	struct swept *swept = data;

	assert_ok(perfsim_tracepoint_register(perfsim_current_machine(), &tracepoint_test_mark));
	PERFSIM_EXPECT_OK(perfsim_event_open(perfsim_current_machine(), MARK_SAMPLES(), 0, -1, NULL,
					     0, &swept->event));
	PERFSIM_EXPECT_OK(perfsim_event_set_filter(swept->event, "value > 0 && value < 3"));
	PERFSIM_EXPECT_OK(perfsim_event_map(swept->event, 1, &swept->page));
}

static void mark_one(void *data UNUSED)
{
	trace_test_mark(1);
}

static void expect_both(void *data)
{
	const struct swept *swept = data;
	const char *samples = drain(swept->page, MARK_SAMPLES());

	PERFSIM_EXPECT(perfsim_event_count(swept->event) == 2);
	PERFSIM_EXPECT(strcmp(samples, "1..2") == 0 || strcmp(samples, "2 1") == 0);
}

TEST_LOOP(each_design_survives_an_nmi_or_irq_in_the_middle_of_a_hit, 2 * DESIGNS)
{
	struct swept swept;
	const int result = perfsim_sweep(
		PERFSIM_OPTIONS(sweep_options, .name = "design",
				.machine = PERFSIM_OPTIONS(machine_options, .design = _i / 2),
				.setup = open_sampler, .body = mark_one, .handler = mark_two,
				.context = _i % 2 ? PERFSIM_HARDIRQ : PERFSIM_NMI,
				.stride = quick_or_full(_i % 2 ? 23 : 7, 1), .check = expect_both,
				.data = &swept),
		&report);

	ck_assert_msg(result == 0, "%s", report.text);
	ck_assert_uint_gt(report.runs, 10);
}

TEST(the_command_records_the_same_file_under_each_design)
{
	test_enter_scratch_folder();
	test_shell(0, "perfsim record -e sched:sched_switch --filter 'next_pid != 0' -o new demo; "
		      "perfsim stat -x, -e 'irq:*' demo >new.txt 2>&1");
	for (int design = 1; design < DESIGNS; design++)
		test_shell(
			0,
			"perfsim stat --design %s -x, -e 'irq:*' demo 2>&1 | cmp - new.txt && "
			"perfsim record --design %s -e sched:sched_switch --filter 'next_pid != 0' -o old demo && cmp old new",
			perfsim_design_name(design), perfsim_design_name(design));
	assert_contains(test_shell(2, "perfsim stat --design tree demo"), "no design is called");
}
