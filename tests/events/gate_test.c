/*
 * Task gating: its rules one by one, then under every schedule and an NMI at every step.
 */
#include "tests/explore/expect.h"
#include "tests/support/counters.h"

#include <sys/prctl.h>

#define GATE() assert_ok(perfsim_task_prctl(PR_TASK_PERF_EVENTS_DISABLE))
#define UNGATE() assert_ok(perfsim_task_prctl(PR_TASK_PERF_EVENTS_ENABLE))
#define is_gated() perfsim_task_is_gated(perfsim_current_task())

TEST(without_the_option_prctl_is_linuxs)
{
	RIG();

	struct perfsim_task *child = fork_process("child");
	struct perfsim_event *event = open_on(MARKS(), perfsim_task_tid(child), -1);

	ck_assert_int_eq(perfsim_event_gate_after_exec(event), -EOPNOTSUPP);
	assert_ok(perfsim_task_switch(child));
	GATE();
	trace_test_mark(1);
	assert_that(!is_gated());
	assert_count(event, 1);
}

TEST(a_gated_task_leaves_alone_the_events_that_it_opened)
{
	RIG(.task_gating = true);

	struct perfsim_task *child = fork_process("child");
	struct perfsim_event *event = open_on(MARKS(), perfsim_task_tid(child), -1);
	struct perfsim_event *off = open_self(MARKS(.disabled = 1));

	UNGATE();
	ck_assert_int_eq(perfsim_event_get_state(off), PERFSIM_EVENT_OFF);
	GATE();
	assert_ok(perfsim_task_switch(child));
	trace_test_mark(1);
	assert_count(event, 1);
}

TEST(time_stands_still_and_a_period_carries_over)
{
	RIG(.task_gating = true);

	struct perfsim_event *event = open_sampler(INSTRUCTIONS(.sample_period = 100));
	struct perfsim_event *clock = open_self(SOFTWARE(TASK_CLOCK));

	RUN(.instructions = 60);
	GATE();
	GATE();
	RUN(.instructions = 10 * TICK_NS);
	ck_assert_int_eq(perfsim_event_get_state(event), PERFSIM_EVENT_INACTIVE);
	UNGATE();
	RUN(.instructions = 40);
	assert_reading(event, 100, 100, 100);
	assert_count(clock, 100);
	ck_assert_uint_eq(count_records(PERF_RECORD_SAMPLE), 1);
}

static void raise_both(void *data UNUSED)
{
	trace_test_mark(1);
	assert_ok(perfsim_page_fault(0, false));
}

TEST(cpu_wide_events_lose_only_what_the_task_raises)
{
	RIG(.task_gating = true);

	struct perfsim_event *marks = open_on(MARKS(), -1, 0);
	struct perfsim_event *faults = open_on(SOFTWARE(PAGE_FAULTS), -1, 0);
	struct perfsim_event *instructions = open_on(INSTRUCTIONS(), -1, 0);

	ck_assert_int_eq(perfsim_event_gate_after_exec(marks), -EINVAL);
	GATE();
	raise_both(NULL);
	raise_both(NULL);
	assert_ok(perfsim_interrupt(PERFSIM_HARDIRQ, raise_both, NULL));
	RUN(.instructions = 7);
	assert_count(marks, 1);
	assert_count(faults, 1);
	assert_count(instructions, 7);
	ck_assert_uint_eq(hits_of(marks, 0).gated, 2);
	ck_assert_uint_eq(hits_of(faults, 0).gated, 2);
}

TEST(side_band_records_go_on_and_exec_gates_once)
{
	RIG(.task_gating = true);

	struct perfsim_event *event =
		open_self(MARK_SAMPLES(.disabled = 1, .enable_on_exec = 1, .comm = 1, .mmap = 1));
	struct perf_event_mmap_page *page = map_pages(event, 1);

	assert_ok(perfsim_event_gate_after_exec(event));
	assert_that(!is_gated());
	assert_ok(perfsim_task_exec("first"));
	assert_ok(perfsim_task_mmap(PERFSIM_OPTIONS(mapping, .start = 4096, .length = 4096)));
	trace_test_mark(1);
	UNGATE();
	assert_ok(perfsim_task_exec("second"));
	trace_test_mark(2);
	assert_drains(page, "COMM MMAP COMM 2");
}

TEST(a_pinned_event_needs_no_counter_until_the_gate_opens)
{
	RIG(.task_gating = true, .counters = 1);
	GATE();

	struct perfsim_event *hog = open_on(CYCLES(.pinned = 1), -1, 0);
	struct perfsim_event *event = open_self(INSTRUCTIONS(.pinned = 1));

	assert_ok(perfsim_event_close(hog));
	UNGATE();
	RUN(.instructions = 5);
	assert_count(event, 5);
}

/* For the searches: a task's own events, which its children inherit. */
static struct perfsim_event *marks, *instructions, *late;
static pid_t watched;

static struct perfsim_event *watch(struct perf_event_attr *attr)
{
	struct perfsim_event *event = NULL;

	PERFSIM_EXPECT_OK(
		perfsim_event_open(perfsim_current_machine(), attr, watched, -1, NULL, 0, &event));
	return event;
}

static void watch_main_task(void *data UNUSED)
{
	PERFSIM_EXPECT_OK(perfsim_tracepoint_register_as(perfsim_current_machine(),
							 &tracepoint_test_mark, MARK_ID));
	watched = perfsim_task_tid(perfsim_current_task());
	marks = watch(MARKS(.inherit = 1));
	instructions = watch(INSTRUCTIONS(.inherit = 1));
	late = NULL;
	PERFSIM_EXPECT_OK(perfsim_event_gate_after_exec(marks));
}

/* One mark. The instructions tell which stretches were counted. */
static void work(uint64_t count)
{
	trace_test_mark(0);
	PERFSIM_EXPECT_OK(perfsim_run(PERFSIM_OPTIONS(work, .instructions = count)));
}

static void exec_migrate_and_fork(void *data UNUSED)
{
	struct perfsim_task *child = NULL;

	PERFSIM_EXPECT_OK(perfsim_task_exec("program"));
	work(100);
	PERFSIM_EXPECT_OK(perfsim_task_migrate(2));
	work(200);
	PERFSIM_EXPECT_OK(perfsim_task_fork(NULL, &child));
	PERFSIM_EXPECT_OK(perfsim_task_prctl(PR_TASK_PERF_EVENTS_ENABLE));
	work(1);
	PERFSIM_EXPECT_OK(perfsim_task_switch(child));
	work(400);
	PERFSIM_EXPECT_OK(perfsim_task_prctl(PR_TASK_PERF_EVENTS_ENABLE));
	work(2);
	PERFSIM_EXPECT_OK(perfsim_task_exit());
}

static void open_and_read(void *data UNUSED)
{
	late = watch(INSTRUCTIONS(.pinned = 1));
	PERFSIM_EXPECT_OK(perfsim_event_enable(instructions));
	PERFSIM_EXPECT(perfsim_event_count(instructions) <= 3);
}

static void check_regions(void *data UNUSED)
{
	PERFSIM_EXPECT(perfsim_event_count(marks) == 2);
	PERFSIM_EXPECT(perfsim_event_count(instructions) == 3);
	PERFSIM_EXPECT(perfsim_event_count(late) <= 1);
}

TEST(no_schedule_lets_gated_work_count)
{
	const struct perfsim_scenario *scenario =
		SCENARIO(.machine =
				 PERFSIM_OPTIONS(machine_options, .cpus = 3, .task_gating = true),
			 .setup = watch_main_task,
			 .bodies = { exec_migrate_and_fork, open_and_read },
			 .check = check_regions);

	assert_passes(
		perfsim_explore(scenario, EXHAUSTIVE(.preemptions = quick_or_full(1, 2)), &report));
	assert_that(report.complete && report.runs > 50);
	assert_passes(
		perfsim_explore(scenario, SEARCH(.runs = quick_or_full(200, 10000)), &report));
}

static void gate_and_ungate(void *data UNUSED)
{
	PERFSIM_EXPECT_OK(perfsim_task_prctl(PR_TASK_PERF_EVENTS_DISABLE));
	PERFSIM_EXPECT_OK(perfsim_task_prctl(PR_TASK_PERF_EVENTS_ENABLE));
}

static void mark_unless_gated(void *data UNUSED)
{
	const int64_t before = (int64_t)hits_of(marks, -1).counted;

	trace_test_mark(0);
	PERFSIM_EXPECT(!is_gated() || (int64_t)hits_of(marks, -1).counted == before);
}

TEST(an_nmi_never_finds_a_gated_task_with_its_events_on)
{
	assert_passes(perfsim_sweep(
		SWEEP(.machine = PERFSIM_OPTIONS(machine_options, .task_gating = true),
		      .setup = watch_main_task, .body = gate_and_ungate,
		      .handler = mark_unless_gated, .points = true),
		&report));
}
