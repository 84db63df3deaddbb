/*
 * More events on one CPU than it schedules afresh for each newcomer.
 */
#include "tests/support/counters.h"

enum {
	MANY = 1000,
	COUNTERS = 4,
	STEPS_FOR_THE_FIRST = 129 * 128 / 2, /* each of which schedules all before it again */
};

static struct perfsim_event *events[MANY];
static int additions;

static void count_additions(const struct perfsim_point *point, void *unused UNUSED)
{
	additions += !strcmp(point->name, "list.added");
}

static void open_dummies(void)
{
	for (int i = 0; i < 200; i++)
		open_self(SOFTWARE(DUMMY));
}

TEST_LOOP(each_is_scheduled_once_and_counts, 2)
{
	const bool in_group = _i;

	assert_ok(perfsim_observe(RIG(.points = true), count_additions, NULL));
	additions = 0;
	for (int i = 0; i < MANY; i++)
		events[i] = in_group && i ? open_sibling(MARKS(.disabled = i % 2), events[0])
					  : open_self(MARKS(.disabled = i % 2));
	trace_test_mark(1);
	for (int i = MANY; i--;)
		assert_ok(perfsim_event_enable(events[i]));
	ck_assert_int_le(additions, MANY + STEPS_FOR_THE_FIRST);
	trace_test_mark(2);

	/* The members of a group go on without their leader. */
	assert_ok(perfsim_event_close(events[0]));
	trace_test_mark(3);
	for (int i = 1; i < MANY; i++)
		assert_that(perfsim_event_count(events[i]) == 3 - i % 2);
}

TEST(an_event_stays_out_where_it_does_not_belong)
{
	RIG(.cpus = 2);
	open_dummies();

	struct perfsim_event *elsewhere = open_on(MARKS(), 0, 1);
	struct perfsim_event *leader = open_self(MARKS(.disabled = true));
	struct perfsim_event *sibling = open_sibling(MARKS(), leader);

	trace_test_mark(1);
	assert_count(elsewhere, 0);
	assert_count(sibling, 0);
	assert_ok(perfsim_event_enable(leader));
	trace_test_mark(2);
	assert_count(sibling, 1);
}

TEST(counters_are_shared_in_turn_and_a_pinned_one_comes_first)
{
	enum {
		WAITING = 12
	};

	RIG();
	open_dummies();
	for (int i = 0; i < WAITING; i++) {
		events[i] = open_self(INSTRUCTIONS());
		ck_assert_int_eq(perfsim_event_get_state(events[i]),
				 i < COUNTERS ? PERFSIM_EVENT_ACTIVE : PERFSIM_EVENT_INACTIVE);
	}
	assert_ok(perfsim_delay(WAITING * TICK_NS));
	for (int i = 0; i < WAITING; i++)
		assert_reading(events[i], 0, WAITING * TICK_NS, COUNTERS * TICK_NS);
	ck_assert_int_eq(perfsim_event_get_state(open_self(INSTRUCTIONS(.pinned = true))),
			 PERFSIM_EVENT_ACTIVE);
}

static void count_wakeup(struct perfsim_event *event UNUSED, void *count)
{
	++*(int *)count;
}

TEST(a_listener_hears_each_ring_that_its_event_is_moved_to)
{
	static int wakeups;

	RIG();

	struct perfsim_event *listener = open_self(SOFTWARE(DUMMY));
	struct perfsim_event *writer = open_self(MARK_SAMPLES(.wakeup_events = 1));
	struct perfsim_event *quiet = open_self(SOFTWARE(DUMMY));

	map_pages(writer, 1);
	map_pages(quiet, 1);
	assert_ok(perfsim_event_on_wakeup(listener, count_wakeup, &wakeups));
	assert_ok(perfsim_event_set_output(listener, writer));
	trace_test_mark(1);
	ck_assert_int_eq(wakeups, 1);

	assert_ok(perfsim_event_set_output(listener, quiet));
	wakeups = 0;
	trace_test_mark(2);
	ck_assert_int_eq(wakeups, 0);
}
