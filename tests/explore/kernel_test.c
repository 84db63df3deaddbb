/*
 * Today's kernel, with an interrupt at every instruction of its hot paths, and under every
 * schedule of its system calls against a hit.
 */
#include "tests/explore/expect.h"

PERFSIM_TRACEPOINT(test, twice, NULL, PERFSIM_INT(uint32_t, value), PERFSIM_INT(uint32_t, again));

#define RECORD_SIZE 32 /* of a raw sample of it */
#define PERIOD 1000

static struct perf_event_attr attr;
static struct perfsim_event *event, *other;
static struct perf_event_mmap_page *page;
static struct perfsim_task *task;
static struct perfsim_reader reader;
static uint64_t fired, taken, reported_lost;
static uint32_t contexts_fired, contexts_seen;

static void fire(void *data UNUSED)
{
	const uint32_t context = perfsim_current_context();

	trace_test_twice(context, ~context);
	__atomic_add_fetch(&fired, 1, __ATOMIC_RELAXED);
	__atomic_or_fetch(&contexts_fired, 1U << context, __ATOMIC_RELAXED);
}

/* Whatever the reader is shown must be whole. */
static void read_ring(void *data UNUSED)
{
	struct perfsim_sample sample;
	int more;

	PERFSIM_EXPECT_OK(perfsim_reader_init(&reader, page, &attr, 0));
	while ((more = perfsim_reader_next_sample(&reader, &sample)) > 0) {
		const struct trace_test_twice_record *record = sample.raw;

		taken++;
		if (!record)
			continue;
		PERFSIM_EXPECT(record->value <= PERFSIM_NMI && record->again == ~record->value);
		contexts_seen |= 1U << record->value;
	}
	PERFSIM_EXPECT_OK(more);
	reported_lost += reader.lost;
}

static struct perfsim_event *open_event(pid_t pid, int cpu)
{
	struct perfsim_event *opened = NULL;

	PERFSIM_EXPECT_OK(
		perfsim_event_open(perfsim_current_machine(), &attr, pid, cpu, NULL, 0, &opened));
	return opened;
}

static void begin(void *data UNUSED)
{
	attr = *PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .sample_period = 1,
			     .sample_type = PERF_SAMPLE_RAW, .wakeup_events = 1);
	attr.config =
		perfsim_tracepoint_register(perfsim_current_machine(), &tracepoint_test_twice);
	fired = taken = reported_lost = contexts_fired = contexts_seen = 0;
	event = other = NULL;
	page = NULL;
}

static void map(void *data UNUSED)
{
	PERFSIM_EXPECT_OK(perfsim_event_map(event, 1, &page));
}

static void sample_this_task(void *data)
{
	begin(data);
	event = open_event(0, -1);
	map(data);
}

static struct perfsim_hits hits(void)
{
	struct perfsim_hits account;

	PERFSIM_EXPECT_OK(perfsim_event_hits(event, -1, &account));
	return account;
}

static void every_hit_is_accounted_for(void *data)
{
	read_ring(data);
	PERFSIM_EXPECT(perfsim_event_count(event) == (int64_t)fired);
	PERFSIM_EXPECT(taken + hits().lost == fired);
	PERFSIM_EXPECT(hits().lost || contexts_seen == contexts_fired);
}

static void fill(int records)
{
	for (int i = 0; i < records; i++)
		fire(NULL);
}

/* One of the next two records fits, and the other is lost. */
static void nearly_fill_ring(void *data)
{
	sample_this_task(data);
	fill(PERFSIM_PAGE_SIZE / RECORD_SIZE - 2);
}

/* The next record comes with a LOST one, and wraps round the end. */
static void overflow_and_drain_ring(void *data)
{
	sample_this_task(data);
	fill(PERFSIM_PAGE_SIZE / RECORD_SIZE + 2);
	read_ring(data);
}

static void each_loss_is_reported_once(void *data)
{
	every_hit_is_accounted_for(data);
	PERFSIM_EXPECT(reported_lost == 3 && hits().lost == 3);
}

/* Sanitizers make a hit several times as long, and a fork many times as slow. */
#if defined(__SANITIZE_ADDRESS__) || !defined(__OPTIMIZE__)
#define STRIDE quick_or_full(37, 1)
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define STRIDE quick_or_full(37, 1)
#endif
#endif
#ifndef STRIDE
#define STRIDE 1
#endif

#define EACH_CONTEXT (_i % 2 ? PERFSIM_HARDIRQ : PERFSIM_NMI)

TEST_LOOP(a_hit_survives_an_interrupt_at_every_instruction, 6)
{
	static perfsim_handler_fn *const setups[] = { sample_this_task, nearly_fill_ring,
						      overflow_and_drain_ring };

	assert_passes(perfsim_sweep(SWEEP(.setup = setups[_i / 2], .body = fire, .handler = fire,
					  .context = EACH_CONTEXT,
					  .after_handler = _i / 2 == 1 ? NULL : read_ring,
					  .stride = STRIDE, .fork = true,
					  .check = _i / 2 == 2 ? each_loss_is_reported_once
							       : every_hit_is_accounted_for),
				    &report));
}

TEST_LOOP(the_same_sweep_finds_the_faults_of_the_gallery, 3)
{
	static const char *const faults[] = { "nested-publish", "two-buffers-unmasked",
					      "no-head-recheck" };

	assert_result(perfsim_sweep(SWEEP(.machine = PERFSIM_OPTIONS(machine_options,
								     .fault = faults[_i]),
					  .setup = sample_this_task, .body = fire, .handler = fire,
					  .context = EACH_CONTEXT, .after_handler = read_ring,
					  .check = every_hit_is_accounted_for, .points = STRIDE > 1,
					  .fork = STRIDE == 1),
				    &report),
		      1);
}

/* The counter's samples and the interrupt's go to one ring. */
static void sample_instructions_too(void *data)
{
	sample_this_task(data);

	const struct perf_event_attr tracepoint = attr;

	attr.type = PERF_TYPE_HARDWARE;
	attr.config = PERF_COUNT_HW_INSTRUCTIONS;
	attr.sample_period = PERIOD;
	other = open_event(0, -1);
	PERFSIM_EXPECT_OK(perfsim_event_set_output(other, event));
	attr = tracepoint;
}

static void overflow_once(void *data UNUSED)
{
	PERFSIM_EXPECT_OK(perfsim_run(PERFSIM_OPTIONS(work, .instructions = PERIOD + 1)));
}

static void count_samples(void *data UNUSED)
{
	struct perfsim_sample sample;
	int more;

	PERFSIM_EXPECT_OK(perfsim_reader_init(&reader, page, &attr, 0));
	while ((more = perfsim_reader_next_sample(&reader, &sample)) > 0)
		taken += sample.raw_size == 4 ? 100 : 1; /* a counter's sample has no record */
	PERFSIM_EXPECT_OK(more);
}

static void one_sample_of_each(void *data)
{
	count_samples(data);
	PERFSIM_EXPECT(taken == 101);
	PERFSIM_EXPECT(perfsim_event_count(other) == PERIOD + 1);
}

TEST_LOOP(an_overflow_survives_an_interrupt_at_every_instruction, 2)
{
	assert_passes(perfsim_sweep(
		SWEEP(.setup = sample_instructions_too, .body = overflow_once, .handler = fire,
		      .context = EACH_CONTEXT, .after_handler = count_samples,
		      .check = one_sample_of_each, .stride = STRIDE, .fork = true),
		&report));
}

static void open_on_cpu_1(void *data UNUSED)
{
	event = open_event(-1, 1);
}

static void watch_cpu_1(void *data)
{
	begin(data);
	open_on_cpu_1(data);
}

static void sample_cpu_1(void *data)
{
	watch_cpu_1(data);
	map(data);
}

static void close_event(void *data UNUSED)
{
	PERFSIM_EXPECT_OK(perfsim_event_close(event));
}

static void unmap(void *data UNUSED)
{
	PERFSIM_EXPECT_OK(perfsim_event_munmap(event, page));
	page = NULL;
}

static void unmap_and_close(void *data)
{
	unmap(data);
	close_event(data);
	event = NULL;
}

static void filter_out_tasks(void *data UNUSED)
{
	PERFSIM_EXPECT_OK(perfsim_event_set_filter(event, "value != 0"));
}

/* A hit that raced with the call may have missed the event or its ring, but only as a whole. */
static void no_hit_is_half_done(void *data)
{
	if (!event)
		return;

	const int64_t count = perfsim_event_count(event);

	PERFSIM_EXPECT(count == (int64_t)hits().counted && count + hits().filtered <= fired);
	if (page)
		read_ring(data);
	PERFSIM_EXPECT((int64_t)taken <= count);
}

TEST_LOOP(calls_survive_every_schedule_against_a_hit, 5)
{
	static perfsim_handler_fn *const setups_and_calls[][2] = {
		{ begin, open_on_cpu_1 },
		{ sample_cpu_1, unmap_and_close },
		{ sample_cpu_1, filter_out_tasks },
		{ watch_cpu_1, map },
		{ sample_cpu_1, unmap },
	};

	assert_passes(perfsim_explore(SCENARIO(.setup = setups_and_calls[_i][0],
					       .bodies = { setups_and_calls[_i][1], fire },
					       .check = no_hit_is_half_done),
				      EXHAUSTIVE(), &report));
	ck_assert(report.complete);
	ck_assert_uint_gt(report.runs, 20);
}

static void open_and_close_another(void *data UNUSED)
{
	PERFSIM_EXPECT_OK(perfsim_event_close(open_event(-1, 1)));
}

/* Linux's ctx_resched() also takes every event out and puts it back, with only IRQs masked. */
TEST_LOOP(only_an_nmi_can_miss_an_event_while_its_neighbour_opens, 2)
{
	assert_result(
		perfsim_explore(SCENARIO(.setup = sample_cpu_1,
					 .bodies = { open_and_close_another, _i ? fire : NULL },
					 .interrupts = { { fire, EACH_CONTEXT, 1 } },
					 .check = every_hit_is_accounted_for),
				EXHAUSTIVE(), &report),
		EACH_CONTEXT == PERFSIM_NMI);
}

static void sample_task_on_cpu_1(void *data)
{
	begin(data);
	PERFSIM_EXPECT_OK(perfsim_task_fork(NULL, &task));
	event = open_event(perfsim_task_tid(task), -1);
	map(data);
	PERFSIM_EXPECT_OK(perfsim_cpu_enter(perfsim_current_machine(), 1));
	PERFSIM_EXPECT_OK(perfsim_task_switch(task));
}

static void migrate_and_fire(void *data)
{
	PERFSIM_EXPECT_OK(perfsim_task_migrate(2));
	fire(data);
}

static void read_count(void *data UNUSED)
{
	PERFSIM_EXPECT_OK(perfsim_event_count(event));
}

TEST_LOOP(a_migration_survives_every_schedule, 3)
{
	static perfsim_handler_fn *const calls[] = { read_count, unmap_and_close, NULL };

	assert_passes(perfsim_explore(
		SCENARIO(.machine = PERFSIM_OPTIONS(machine_options, .cpus = 3),
			 .setup = sample_task_on_cpu_1, .bodies = { calls[_i], migrate_and_fire },
			 .interrupts = { { calls[_i] ? NULL : fire, PERFSIM_NMI, 1 } },
			 .check = _i ? no_hit_is_half_done : every_hit_is_accounted_for),
		EXHAUSTIVE(), &report));
	ck_assert(report.complete);
}
