/*
 * ftrace's ring under an NMI at every instruction, and under searches of schedules.
 * Every event must come out whole, once, in order and with its own time, or be counted.
 */
#include "src/kernel/invariants/watch.h"
#include "tests/explore/expect.h"
#include "tests/ftrace_ring/serial.h"

#include <inttypes.h>

#define SMALL (4 * FTRACE_WORD)
#define HALF (FTRACE_PAGE_ROOM / 2 - 2 * FTRACE_WORD)
#define MOST_EVENTS 64

/* A sanitizer adds many instructions for each of ours, and makes a fork slow: so sweep points. */
#ifdef __has_feature
#define SANITIZED __has_feature(address_sanitizer)
#else
#define SANITIZED false
#endif

enum fault {
	NO_FAULT,
	NO_SECOND_LOOK,
	NESTED_COMMIT,
	ONE_STAMP
};

struct race {
	const char *name;
	perfsim_handler_fn *body, *handler;
	uint32_t halves; /* events of half a page, written first */
	uint32_t smalls; /* and then small ones */
	bool drops, is_late;
};

static struct stage {
	const struct race *race;
	enum fault fault;
	struct ftrace_buffer *buffer;
	uint64_t clock, serials, refused, lost, latest;
	struct {
		uint64_t earliest, last; /* the clock, on each side of its reserve */
		bool is_due;
	} events[MOST_EVENTS];
} stage;

static uint64_t tick(struct cpu *cpu UNUSED, void *data UNUSED)
{
	return local_add_return(&stage.clock, 10);
}

/* ftrace_commit(), but for the fault. */
ALWAYS_INLINE void commit_wrongly(bool points, const struct ftrace_write *write)
{
	struct ftrace_ring *ring = write->ring;

	if (!write->outer || stage.fault == NESTED_COMMIT)
		ftrace_show_tail(points, ring, READ_ONCE(ring->tail));
	WRITE_ONCE(ring->writers, write->outer);
}

ALWAYS_INLINE void write_on_path(bool points, size_t size)
{
	const uint64_t serial = local_add_return(&stage.serials, 1);
	struct ftrace_ring *ring = stage.buffer->rings;
	struct ftrace_write write;

	if (stage.fault == ONE_STAMP)
		ring->before_stamp = ring->write_stamp;
	stage.events[serial].earliest = READ_ONCE(stage.clock) + 1;

	void *data = ftrace_reserve(points, stage.buffer, this_thread.cpu, size, &write);

	if (!data) {
		local_add(&stage.refused, 1);
		return;
	}
	stage.events[serial].last = READ_ONCE(stage.clock);
	stage.events[serial].is_due = true;
	fill_serial(data, serial, SMALL);
	if (stage.fault == NO_SECOND_LOOK || stage.fault == NESTED_COMMIT)
		commit_wrongly(points, &write);
	else
		ftrace_commit(points, &write);
}

static void write_event(size_t size)
{
	struct cpu *cpu = this_thread.cpu;

	cpu_use_begin(cpu);
	if (cpu->machine->options.points) {
		rcu_read_begin(cpu->machine);
		write_on_path(true, size);
		rcu_read_end(cpu->machine);
	} else {
		rcu_read_lock_plain();
		write_on_path(false, size);
		rcu_read_unlock_plain();
	}
	cpu_use_end(cpu);
}

static void write_small(void *data UNUSED)
{
	write_event(SMALL);
}

static void write_half(void *data UNUSED)
{
	write_event(HALF);
}

static void write_pages(void *data)
{
	for (int i = 0; i < 5; i++)
		write_half(data);
}

static void take(const struct ftrace_event *event)
{
	const uint32_t serial = serial_of(event->data, SMALL);

	if (!serial || serial > stage.serials || !stage.events[serial].is_due)
		perfsim_fail("an event is torn, or comes twice");
	if (event->time < stage.events[serial].earliest ||
	    event->time > stage.events[serial].last || event->time <= stage.latest)
		perfsim_fail("event %u has the time %" PRIu64 ", which is not its own", serial,
			     event->time);
	stage.events[serial].is_due = false;
	stage.latest = event->time;
	stage.lost += event->lost;
}

static bool read_event(void)
{
	struct ftrace_event event;

	library_enter();

	const bool found = ftrace_consume(stage.buffer, 0, &event);

	library_leave();
	if (found)
		take(&event);
	return found;
}

static void read_one(void *data UNUSED)
{
	PERFSIM_EXPECT(read_event());
}

static void read_three(void *data UNUSED)
{
	for (int i = 0; i < 3; i++)
		read_event();
}

static void iterate(void *data UNUSED)
{
	struct ftrace_iterator *iterator = ftrace_iterator_create(stage.buffer, 0);
	struct ftrace_event event;

	library_enter();
	for (uint64_t time = 0, i = 0; i < 3 && ftrace_iterator_peek(iterator, &event); i++) {
		const uint32_t serial = serial_of(event.data, SMALL);

		PERFSIM_EXPECT(serial && event.time > time);
		PERFSIM_EXPECT(event.time <= stage.events[serial].last);
		time = event.time;
		ftrace_iterator_advance(iterator);
	}
	library_leave();
	ftrace_iterator_free(iterator);
}

static void grow(void *data UNUSED)
{
	PERFSIM_EXPECT_OK(machine_call_begin(stage.buffer->machine));
	PERFSIM_EXPECT_OK(ftrace_buffer_resize(stage.buffer, 0, 3 * FTRACE_PAGE_ROOM));
	machine_call_end(stage.buffer->machine);
}

static void set_up(void *data)
{
	const struct race *race = stage.race;

	stage = (struct stage){ .race = race, .fault = stage.fault };
	stage.buffer = ftrace_buffer_create(perfsim_current_machine(), NULL, NULL);
	PERFSIM_EXPECT_OK(ftrace_buffer_allocate(stage.buffer));
	ftrace_buffer_set_clock(stage.buffer, tick);
	ftrace_buffer_set_overwrite(stage.buffer, !race->drops);
	for (uint32_t i = 0; i < race->halves + race->smalls; i++)
		(i < race->halves ? write_half : write_small)(data);
	stage.clock += (uint64_t)race->is_late << 30;
	PERFSIM_EXPECT_OK(perfsim_watch_invariants());
	PERFSIM_EXPECT_OK(watch_ftrace_buffer(stage.buffer));
}

/* One more event shows a stamp that was left wrong. */
static void check(void *data)
{
	uint64_t missing = 0;

	while (read_event())
		continue;
	PERFSIM_EXPECT_OK(perfsim_cpu_enter(stage.buffer->machine, 0));
	write_small(data);
	PERFSIM_EXPECT(read_event());

	const struct ftrace_stats stats = ftrace_stats(stage.buffer, 0);

	for (uint64_t serial = 1; serial <= stage.serials; serial++)
		missing += stage.events[serial].is_due;
	PERFSIM_EXPECT(missing == stats.overrun && stage.lost == stats.overrun);
	PERFSIM_EXPECT(stage.race->handler == grow ||
		       stage.refused == stats.dropped + stats.commit_overrun);
	PERFSIM_EXPECT(!stats.entries && !stats.bytes);
	ftrace_buffer_destroy(stage.buffer);
}

static int sweep(const struct race *race, enum fault fault)
{
	stage = (struct stage){ .race = race, .fault = fault };
	return perfsim_sweep(SWEEP(.name = race->name, .setup = set_up, .body = race->body,
				   .handler = race->handler, .check = check, .points = SANITIZED,
				   .fork = !SANITIZED),
			     &report);
}

static const struct race sweeps[] = {
	{ "write", write_small, write_small, .smalls = 1 },
	{ "new page", write_half, write_small, .halves = 1, .smalls = 1 },
	{ "swap", read_one, write_half, .halves = 4 },
	/* The rest run only in the long form. */
	{ "first write", write_small, write_small, .smalls = 0 },
	{ "extension", write_small, write_small, .smalls = 1, .is_late = true },
	{ "the NMI takes a new page", write_small, write_half, .halves = 1, .smalls = 1 },
	{ "overwrite", write_half, write_half, .halves = 3, .smalls = 1 },
	{ "drop", write_half, write_small, .halves = 3, .smalls = 1, .drops = true },
	{ "the NMI goes round", write_half, write_pages, .halves = 3, .smalls = 1 },
	{ "swap for the writer's page", read_one, write_pages, .smalls = 1 },
	{ "iterate", iterate, write_pages, .halves = 4 },
};

TEST_LOOP(an_nmi_at_any_instruction_does_no_harm, quick_or_full(3, ARRAY_SIZE(sweeps)))
{
	assert_passes(sweep(&sweeps[_i], NO_FAULT));
	ck_assert(report.complete);
	ck_assert_uint_gt(report.runs, report.method == PERFSIM_POINTS ? 2 : 100);
}

TEST(a_sweep_finds_each_planted_fault)
{
	assert_fails(sweep(sweeps, NO_SECOND_LOOK), "unaccounted", "a writer did not commit");
	/* A sweep of named points sees the commit go back before it sees an unwritten event. */
	assert_fails(sweep(sweeps, NESTED_COMMIT),
		     report.method == PERFSIM_POINTS ? "head-fell" : "unwritten", "ftrace ring");
	assert_fails(sweep(sweeps, ONE_STAMP), "check-failed", "which is not its own");
}

/* The handler of these is a second CPU. */
static const struct race searches[] = {
	{ "reader against overwrite", write_half, read_three, .halves = 3, .smalls = 1 },
	{ "reader against drop", write_half, read_three, .halves = 4, .drops = true },
	{ "reader on the writer's page", write_half, read_three, .halves = 1, .smalls = 1 },
	{ "iterator against overwrite", write_half, iterate, .halves = 4 },
	{ "resize", write_half, grow, .halves = 4 },
};

TEST_LOOP(no_schedule_of_a_writer_an_nmi_and_another_cpu_does_harm, ARRAY_SIZE(searches))
{
	const struct race *race = &searches[_i];

	stage = (struct stage){ .race = race };
	assert_passes(perfsim_explore(SCENARIO(.name = race->name, .setup = set_up,
					       .bodies = { race->body, race->handler },
					       .interrupts = { { write_half, PERFSIM_NMI, 0 } },
					       .check = check),
				      EXHAUSTIVE(.preemptions = quick_or_full(2, 3)), &report));
	ck_assert_uint_gt(report.runs, 100);
}
