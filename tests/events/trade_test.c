/*
 * A parent and its child trade contexts at a switch, as long as one is a copy of the other.
 */
#include "tests/support/rig.h"

#include <poll.h>

#define STREAMS(...) \
	MARKS(.inherit = 1, .sample_period = 1, .sample_type = PERF_SAMPLE_STREAM_ID, __VA_ARGS__)

static struct perfsim_machine *machine;
static struct perfsim_task *parent;
static struct perfsim_event *event;
static struct perf_event_mmap_page *page;

static void start(struct perf_event_attr *attr)
{
	machine = RIG();
	parent = perfsim_current_task();
	event = open_on(attr, 0, 0);
	page = map_pages(event, 1);
}

/* Whether a hit in @task goes to the event that was opened, and not to an inherited one. */
static bool has_the_original(struct perfsim_task *task)
{
	assert_ok(perfsim_task_switch(task));
	trace_test_mark(1);
	return take_record(page, STREAMS()).stream_id == id_of(event);
}

TEST(the_event_stays_on_the_cpu_through_a_direct_switch)
{
	start(STREAMS());

	struct perfsim_task *child = fork_process("child"), *other = fork_thread("other");

	assert_that(has_the_original(child));
	assert_that(has_the_original(other));
	assert_that(has_the_original(parent));
	assert_ok(perfsim_task_switch(NULL));
	assert_that(!has_the_original(child));
	assert_count(event, 4);
}

TEST(the_event_ends_with_the_child_that_has_it_and_the_parent_counts_on)
{
	start(STREAMS());
	assert_ok(perfsim_task_switch(fork_process("child")));
	assert_ok(perfsim_task_exit());
	ck_assert_int_eq(perfsim_event_get_state(event), PERFSIM_EVENT_EXITED);
	ck_assert_int_eq(perfsim_event_poll(event, 0), 0);
	assert_that(!has_the_original(parent));
	assert_count(event, 1);
	ck_assert_int_eq(try_open(MARKS(.inherit = 1), 0, 0, event, 0), -ENODEV);
}

TEST(an_event_that_is_not_inherited_prevents_it)
{
	start(STREAMS());
	keep_contexts_apart();
	assert_that(!has_the_original(fork_process("child")));
}

TEST(so_does_a_sample_that_reads_counts)
{
	start(STREAMS());
	open_self(SOFTWARE(DUMMY, .inherit = 1, .sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID));
	assert_that(!has_the_original(fork_process("child")));
}

TEST(an_open_that_fails_late_sets_a_context_apart)
{
	start(STREAMS());

	struct perfsim_task *child = fork_process("child");

	ck_assert_int_eq(try_open(MARKS(.inherit = 1), perfsim_task_tid(child), 0, event, 0),
			 -EINVAL);
	assert_that(!has_the_original(child));
}

TEST(a_close_sets_the_original_apart_but_not_its_copies)
{
	start(STREAMS());

	struct perfsim_event *closed = open_self(SOFTWARE(DUMMY, .inherit = 1));
	struct perfsim_task *first = fork_process("first"), *second = fork_process("second");

	assert_ok(perfsim_event_close(closed));
	assert_ok(perfsim_task_switch(first));
	trace_test_mark(1);

	const uint64_t stream = take_record(page, STREAMS()).stream_id;

	ck_assert_uint_ne(stream, id_of(event));
	assert_ok(perfsim_task_switch(second));
	trace_test_mark(1);
	ck_assert_uint_eq(take_record(page, STREAMS()).stream_id, stream);
}

TEST_LOOP(with_inherit_stat_each_task_keeps_its_count, 2)
{
	start(MARKS(.inherit = 1, .inherit_stat = _i));
	mark_range(1, 5);
	assert_ok(perfsim_task_switch(fork_process("child")));
	trace_test_mark(1);
	assert_ok(perfsim_task_switch(parent));
	ck_assert_int_eq(page->offset, _i ? 5 : 0);
	assert_count(event, 6);
}

TEST(a_sibling_that_a_childs_exec_removed_is_read_with_the_parents_copy)
{
	start(MARKS(.inherit = 1));

	struct perfsim_event *sibling;

	assert_ok(perfsim_event_open(
		machine, MARKS(.inherit = 1, .remove_on_exec = 1, .read_format = PERF_FORMAT_GROUP),
		0, 0, event, 0, &sibling));
	assert_ok(perfsim_task_switch(fork_process("child")));
	assert_ok(perfsim_task_exec("program"));
	assert_ok(perfsim_task_switch(parent));
	mark_range(1, 3);
	ck_assert_uint_eq(read_word(sibling, 0), 1);
	ck_assert_uint_eq(read_word(sibling, 1), 3);
}
