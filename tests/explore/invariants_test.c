/*
 * perfsim_watch_invariants(): each invariant fails when it is broken, and none when it is not.
 */
#include "src/kernel/events/event.h"
#include "tests/explore/expect.h"

#include <sys/mman.h>

PERFSIM_TRACEPOINT(test, beat, NULL, PERFSIM_INT(int, context));

static struct perfsim_event *event;
static struct perf_event_mmap_page *page;
static bool backward, overwrite;

static void fire(void *data UNUSED)
{
	trace_test_beat(perfsim_current_context());
}

static void open_ring(void *data UNUSED)
{
	struct perfsim_machine *machine = perfsim_current_machine();
	const int id = perfsim_tracepoint_register(machine, &tracepoint_test_beat);

	PERFSIM_EXPECT_OK(perfsim_event_open(
		machine,
		PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = id, .sample_period = 1,
			     .sample_type = PERF_SAMPLE_RAW, .write_backward = backward),
		-1, 0, NULL, 0, &event));
	PERFSIM_EXPECT_OK(perfsim_event_mmap(event, 2UL * PERFSIM_PAGE_SIZE,
					     PROT_READ | (overwrite ? 0 : PROT_WRITE), MAP_SHARED,
					     0, (void **)&page));
}

static void watch(void *data)
{
	open_ring(data);
	PERFSIM_EXPECT_OK(perfsim_watch_invariants());
}

static int search(const char *fault, perfsim_handler_fn *body)
{
	return perfsim_explore(
		SCENARIO(.machine = PERFSIM_OPTIONS(machine_options, .fault = fault),
			 .setup = watch, .bodies = { body },
			 .interrupts = { { fire, PERFSIM_HARDIRQ, 0 }, { fire, PERFSIM_NMI, 0 } }),
		PERFSIM_OPTIONS(search, .method = PERFSIM_EXHAUSTIVE), &report);
}

static int run_once(perfsim_handler_fn *body)
{
	return perfsim_explore(SCENARIO(.setup = watch, .bodies = { body }),
			       PERFSIM_OPTIONS(search, .runs = 1), &report);
}

TEST(the_gallery_breaks_them_with_no_check_of_our_own)
{
	assert_passes(search(NULL, fire));
	assert_fails(search("nested-publish", fire), "head-fell", "data_head went back");
	assert_fails(search("no-head-recheck", fire), "unaccounted", "one did not publish");
	assert_fails(search("two-buffers-unmasked", fire), "shared-buffer",
		     "the IRQ on CPU 0 builds its record in the buffer that the task");
}

static void flood(void *data)
{
	for (int i = 0; i < 1000; i++) {
		fire(data);
		if (i % 300 == 0 && !overwrite)
			page->data_tail = page->data_head;
	}
}

static void flood_and_close(void *data)
{
	flood(data);
	PERFSIM_EXPECT_OK(perfsim_event_munmap(event, page));
	fire(data);
	PERFSIM_EXPECT_OK(perfsim_event_close(event));
}

TEST_LOOP(rings_of_each_kind_may_fill_wrap_and_go, 4)
{
	backward = _i & 1;
	overwrite = _i & 2;
	assert_passes(run_once(flood));
	assert_passes(run_once(flood_and_close));
	/* A flood inside a write would go round a ring that overwrites, over the unfinished record.
	 */
	assert_passes(perfsim_sweep(SWEEP(.setup = watch, .body = fire,
					  .handler = overwrite ? fire : flood, .stride = 97),
				    &report));
}

static void change_a_published_byte(void *data)
{
	fire(data);
	((char *)page + page->data_offset)[(backward ? page->data_size - 24 : 0) + 9] ^= 1;
}

static void lower_the_head(void *data)
{
	fire(data);
	page->data_head = 0;
}

static void pass_the_tail(void *data UNUSED)
{
	page->data_head = backward ? -2 * page->data_size : 2 * page->data_size;
}

static void publish_nothing(void *data UNUSED)
{
	page->data_head = backward ? -24 : 24;
}

static void count_twice(void *data)
{
	fire(data);
	event->tally->filtered++;
}

TEST_LOOP(each_is_noticed_in_either_direction, 2)
{
	backward = _i;
	assert_fails(run_once(change_a_published_byte), "unwritten", _i ? "byte -15 " : "byte 9 ");
	assert_fails(run_once(lower_the_head), "head-fell", _i ? "from -24 to 0" : "from 24 to 0");
	assert_fails(run_once(publish_nothing), "unwritten", "no whole record");
	assert_fails(run_once(pass_the_tail), "shared-bytes", "unread");
	assert_fails(run_once(count_twice), "unaccounted", "1 hits were fired at event 1");
}

static void reserve_twice(void *data UNUSED)
{
	library_enter();
	point(perfsim_current_machine(), "ring.reserved", page, 16, 24);
	point(perfsim_current_machine(), "ring.reserved", page, 40, 24);
	point(perfsim_current_machine(), "ring.reserved", page, 32, 8);
	library_leave();
}

static void visit_unprotected(void *data UNUSED)
{
	perfsim_pass_point("event.visited", event, 1,
			   0); /* a user's point of that name is no hit */
	library_enter();
	point(perfsim_current_machine(), "hit.list", NULL, 0, 0);
	library_leave();
}

TEST(points_show_what_writers_hold)
{
	assert_fails(run_once(reserve_twice), "shared-bytes", "8 bytes at 32");
	assert_fails(run_once(visit_unprotected), "unprotected", "hit.list");
}

static void watch_with_a_filter(void *data)
{
	open_ring(data);
	PERFSIM_EXPECT_OK(perfsim_event_set_filter(event, "context >= 0"));
	PERFSIM_EXPECT_OK(perfsim_watch_invariants());
}

static void free_the_filter(void *data UNUSED)
{
	struct perfsim_filter *filter = (struct perfsim_filter *)event->filter;

	event->filter = NULL;
	perfsim_filter_free(filter);
}

TEST(what_a_hit_has_reached_outlasts_its_read_section)
{
	assert_fails(perfsim_explore(SCENARIO(.setup = watch_with_a_filter,
					      .bodies = { fire, free_the_filter }),
				     EXHAUSTIVE(.preemptions = 1), &report),
		     "use-after-free", "the filter of event 1 was freed");
}

static void nothing(void *data UNUSED)
{
}

static bool was_interrupted;

static void note_interrupt(void *data UNUSED)
{
	WRITE_ONCE(was_interrupted, true);
}

static void watch_one_record(void *data)
{
	watch(data);
	fire(data);
	was_interrupted = false;
}

static NOINLINE void dip_if_interrupted(void *data UNUSED)
{
	perfsim_rcu_read_lock();
	if (READ_ONCE(was_interrupted)) {
		WRITE_ONCE(page->data_head, 0);
		WRITE_ONCE(page->data_head, 24);
	}
	perfsim_rcu_read_unlock();
}

static NOINLINE void count_unprotected(void *data UNUSED)
{
	event->tally->recursion++;
}

TEST(a_sweep_sees_what_lasts_for_one_instruction_after_its_interrupt)
{
	struct perfsim_sweep_options *options =
		SWEEP(.setup = watch_one_record, .body = dip_if_interrupted,
		      .handler = note_interrupt);
	const int found = perfsim_sweep(options, &report);
	const struct perfsim_report first = report;

	need_instructions();
	assert_fails(found, "head-fell", "from 24 to 0");
	assert_contains(report.text, ", and broken by dip_if_interrupted+0x");
	options->replay = first.token;
	assert_result(perfsim_sweep(options, &report), 1);
}

TEST(a_sweep_sees_a_hit_outside_a_read_section)
{
	struct perfsim_sweep_options *options =
		SWEEP(.setup = watch, .body = count_unprotected, .handler = nothing);
	const int found = perfsim_sweep(options, &report);
	const struct perfsim_report first = report;

	need_instructions();
	assert_fails(found, "unprotected", "reached event 1");
	options->replay = first.token;
	assert_result(perfsim_sweep(options, &report), 1);
}

static void watch_again(void *data UNUSED)
{
	PERFSIM_EXPECT(perfsim_watch_invariants() == -EINVAL);
}

static void watch_twice(void *data)
{
	watch(data);
	watch_again(data);
}

TEST(only_a_set_up_may_start_the_watch)
{
	ck_assert_int_eq(perfsim_watch_invariants(), -EINVAL);
	assert_passes(perfsim_explore(SCENARIO(.bodies = { watch_again }, .check = watch_again),
				      PERFSIM_OPTIONS(search, .runs = 1), &report));
	assert_passes(perfsim_explore(SCENARIO(.setup = watch_twice, .bodies = { fire }),
				      PERFSIM_OPTIONS(search, .runs = 1), &report));
}
