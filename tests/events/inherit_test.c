/*
 * Tasks, and what their forks, execs and exits do to events.
 */
#include "tests/support/rig.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>

static void mark_as(struct perfsim_task *task, uint32_t hits)
{
	assert_ok(perfsim_task_switch(task));
	mark_range(1, hits);
}

TEST(tasks_have_ids_and_run_in_one_place)
{
	struct perfsim_machine *machine = RIG(.cpus = 2);
	struct perfsim_task *first = perfsim_current_task(), *thread = fork_thread(NULL), *chosen;

	ck_assert_int_eq(perfsim_task_pid(thread), PERFSIM_FIRST_PID);
	ck_assert_int_eq(perfsim_task_tid(thread), PERFSIM_FIRST_PID + 1);
	ck_assert_str_eq(perfsim_task_comm(thread), "main");
	assert_ok(perfsim_task_fork(PERFSIM_OPTIONS(task_options, .tid = 1002), &chosen));
	ck_assert_int_eq(perfsim_task_fork(PERFSIM_OPTIONS(task_options, .tid = 1002), &chosen),
			 -EEXIST);
	ck_assert_int_eq(perfsim_task_tid(fork_process(NULL)), 1003);

	assert_ok(perfsim_migrate_disable());
	ck_assert_int_eq(perfsim_task_migrate(1), -EBUSY);
	assert_ok(perfsim_task_switch(thread));
	assert_ok(perfsim_cpu_enter(machine, 1));
	ck_assert_int_eq(perfsim_task_switch(thread), -EBUSY);
	ck_assert_int_eq(perfsim_task_switch(first), -EBUSY);
	ck_assert_int_eq(perfsim_task_exit(), -ESRCH);
	assert_ok(perfsim_task_switch(chosen));
	assert_ok(perfsim_task_exit());
	ck_assert_int_eq(perfsim_task_switch(chosen), -ESRCH);
	ck_assert_int_eq(try_open(MARKS(), 1002, -1, NULL, 0), -ESRCH);
}

TEST(a_childs_samples_go_to_its_parents_ring)
{
	RIG();

	struct perf_event_mmap_page *page = map_pages(open_on(MARK_SAMPLES(.inherit = 1), 0, 0), 1);

	trace_test_mark(7);
	mark_as(fork_process("child"), 2);
	assert_drains(page, "7 1..2");
}

TEST(descendants_add_to_the_event_that_they_inherited)
{
	RIG();

	struct perfsim_task *older = fork_thread("older");
	struct perfsim_event *all = open_self(MARKS(.inherit = 1));
	struct perfsim_event *threads = open_self(MARKS(.inherit = 1, .inherit_thread = 1));
	struct perfsim_event *own = open_self(MARKS());
	struct perfsim_task *thread = fork_thread("thread"), *child = fork_process("child");

	trace_test_mark(1);
	mark_as(older, 10000);
	mark_as(thread, 10);
	mark_as(child, 100);
	keep_contexts_apart();
	mark_as(fork_process("grandchild"), 1000);
	assert_ok(perfsim_task_exit());
	assert_count(all, 1111);
	assert_count(threads, 11);
	assert_count(own, 1);
	ck_assert_uint_eq(hits_of(all, 0).counted, 1111);

	/* Linux does not reset what the children that have exited handed in. */
	assert_ok(perfsim_event_reset(all));
	assert_count(all, 1000);
	assert_ok(perfsim_event_set_filter(all, "value > 2"));
	mark_as(child, 5);
	assert_ok(perfsim_event_disable(all));
	mark_range(1, 5);
	assert_count(all, 1003);
}

TEST(a_group_is_inherited_whole_and_cannot_be_read_once_it_differs)
{
	RIG();

	struct perfsim_task *parent = perfsim_current_task();
	struct perfsim_event *leader =
		open_self(MARKS(.inherit = 1,
				.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED));
	uint64_t words[5];

	open_sibling(SOFTWARE(TASK_CLOCK, .inherit = 1), leader);
	keep_contexts_apart();

	struct perfsim_task *child = fork_process("child");

	mark_as(child, 5);
	assert_ok(perfsim_delay(30));
	assert_ok(perfsim_event_read(leader, words, sizeof(words)));
	ck_assert_mem_eq(words, ((uint64_t[]){ 2, 30, 5, 30 }), 32);

	assert_ok(perfsim_task_switch(parent));
	open_sibling(MARKS(.inherit = 1), leader);
	ck_assert_int_eq(perfsim_event_read(leader, words, sizeof(words)), -ECHILD);
	assert_ok(perfsim_task_switch(child));
	assert_ok(perfsim_task_exit());
	assert_ok(perfsim_event_read(leader, words, sizeof(words)));
	ck_assert_mem_eq(words, ((uint64_t[]){ 3, 30, 5, 30, 0 }), 40);
}

TEST(a_child_writes_to_its_parents_ring_and_reports_at_exec_but_not_at_exit)
{
	RIG(.cpus = 2);

	struct perf_event_attr *attr =
		MARK_SAMPLES(.inherit = 1, .inherit_stat = 1, .remove_on_exec = 1);
	struct perf_event_mmap_page *page = map_pages(open_on(attr, 0, 0), 1);
	struct perfsim_task *child = fork_process("child"), *other = fork_process("other");

	mark_as(other, 2);
	assert_ok(perfsim_task_exit());
	assert_drains(page, "1..2");
	mark_as(child, 3);
	assert_ok(perfsim_task_migrate(1));
	mark_range(7, 9);
	assert_drains(page, "1..3");
	assert_ok(perfsim_task_exec("next"));

	const struct perfsim_sample record = take_record(page, attr);

	ck_assert_uint_eq(record.header.type, PERF_RECORD_READ);
	ck_assert_mem_eq(record.body, ((uint32_t[]){ 1001, 1001, 3, 0 }), 16);
}

/* Such an event cannot be mapped, but Linux lets it write to another's ring. */
TEST(a_child_on_any_cpu_reports_to_a_ring_that_it_was_redirected_to)
{
	RIG(.cpus = 2);

	struct perf_event_attr *attr = MARKS(.inherit = 1, .inherit_stat = 1, .remove_on_exec = 1);
	struct perfsim_event *owner = open_self(SOFTWARE(DUMMY));
	struct perf_event_mmap_page *page = map_pages(owner, 1);

	assert_ok(perfsim_event_set_output(open_self(attr), owner));
	mark_as(fork_process("child"), 3);
	assert_ok(perfsim_task_migrate(1));
	assert_ok(perfsim_task_exec("program"));

	const struct perfsim_sample record = take_record(page, attr);

	ck_assert_uint_eq(record.header.type, PERF_RECORD_READ);
	ck_assert_mem_eq(record.body, ((uint32_t[]){ 1001, 1001, 3, 0 }), 16);
}

TEST(an_event_hangs_up_when_its_last_task_has_gone)
{
	RIG();

	struct perfsim_event *event = open_on(MARK_SAMPLES(.inherit = 1), 0, 0);
	struct perfsim_task *child = fork_process("child");

	map_pages(event, 1);
	trace_test_mark(1);
	assert_ok(perfsim_task_exit());
	ck_assert_int_eq(perfsim_event_get_state(event), PERFSIM_EVENT_EXITED);
	ck_assert_int_eq(perfsim_event_poll(event, 0), 0);
	mark_as(child, 2);
	ck_assert_int_eq(try_open(MARKS(.inherit = 1), 0, 0, event, 0), -ENODEV);
	assert_ok(perfsim_task_exit());
	ck_assert_int_eq(perfsim_event_poll(event, -1), POLLHUP);
	assert_ok(perfsim_event_enable(event));
	assert_count(event, 3);
}

TEST(exec_enables_once_and_removes_for_good)
{
	RIG();

	struct perfsim_task *parent = perfsim_current_task();
	struct perfsim_event *enabled =
		open_self(MARKS(.disabled = 1, .enable_on_exec = 1, .inherit = 1));
	struct perfsim_event *sibling = open_sibling(MARKS(.inherit = 1), enabled);
	struct perfsim_event *removed = open_self(MARKS(.remove_on_exec = 1, .inherit = 1));

	mark_as(fork_process("child"), 3);
	assert_ok(perfsim_task_exec("program"));
	mark_range(1, 20);
	mark_as(parent, 100);
	assert_count(enabled, 20);
	assert_count(sibling, 20);
	assert_count(removed, 103);

	assert_ok(perfsim_task_exec("program"));
	assert_ok(perfsim_event_enable(removed));
	trace_test_mark(1);
	assert_ok(perfsim_event_disable(enabled));
	assert_ok(perfsim_task_exec("program"));
	trace_test_mark(1);
	assert_count(enabled, 21);
	assert_count(removed, 103);
}

TEST(prctl_acts_on_the_events_that_the_task_opened)
{
	RIG();

	struct perfsim_task *watcher = perfsim_current_task(), *watched = fork_thread("watched");
	struct perfsim_event *event = open_on(MARKS(), perfsim_task_tid(watched), -1);

	assert_ok(perfsim_task_switch(watched));
	assert_ok(perfsim_task_prctl(PR_TASK_PERF_EVENTS_DISABLE));
	trace_test_mark(1);
	assert_ok(perfsim_task_switch(watcher));
	assert_ok(perfsim_task_prctl(PR_TASK_PERF_EVENTS_DISABLE));
	mark_as(watched, 10);
	assert_ok(perfsim_task_switch(watcher));
	assert_ok(perfsim_task_prctl(PR_TASK_PERF_EVENTS_ENABLE));
	ck_assert_int_eq(perfsim_task_prctl(PR_SET_NAME), -EINVAL);
	mark_as(watched, 100);
	assert_count(event, 101);
}

TEST(a_thread_that_execs_takes_the_id_of_its_dead_leader)
{
	RIG();

	struct perfsim_task *thread = fork_thread("thread");
	const pid_t tid = perfsim_task_tid(thread);
	struct perfsim_event *before = open_on(MARKS(), tid, -1);

	assert_ok(perfsim_task_exit());
	assert_ok(perfsim_task_switch(thread));
	assert_ok(perfsim_task_exec("/bin/next"));
	ck_assert_int_eq(perfsim_task_tid(thread), PERFSIM_FIRST_PID);
	ck_assert_int_eq(try_open(MARKS(), tid, -1, NULL, 0), -ESRCH);

	struct perfsim_event *after = open_on(MARKS(), PERFSIM_FIRST_PID, -1);

	mark_range(1, 3);
	assert_count(before, 3);
	assert_count(after, 3);
}

TEST(naming_another_thread_is_told_to_the_events_of_the_namer)
{
	RIG();

	struct perfsim_task *thread = fork_thread("thread");
	struct perf_event_attr *attr = SOFTWARE(DUMMY, .comm = 1);
	struct perf_event_mmap_page *own = map_pages(open_self(attr), 1);
	struct perf_event_mmap_page *theirs =
		map_pages(open_on(attr, perfsim_task_tid(thread), -1), 1);

	assert_ok(perfsim_task_set_thread_comm(thread, "named"));
	ck_assert_str_eq(perfsim_task_comm(thread), "named");
	ck_assert_mem_eq(take_record(own, attr).body, ((uint32_t[]){ 1000, 1001 }), 8);
	ck_assert_uint_eq(theirs->data_head, 0);
	ck_assert_int_eq(perfsim_task_set_thread_comm(fork_process("other"), "x"), -EINVAL);
}

TEST(a_live_child_hides_the_losses_of_a_group)
{
	RIG();

	const uint64_t format = PERF_FORMAT_GROUP | PERF_FORMAT_LOST;
	struct perfsim_event *group =
		open_on(MARK_SAMPLES(.inherit = 1, .read_format = format), 0, 0);
	struct perfsim_event *alone =
		open_on(MARK_SAMPLES(.inherit = 1, .read_format = PERF_FORMAT_LOST), 0, 0);

	map_pages(group, 1);
	assert_ok(perfsim_event_set_output(alone, group));
	assert_ok(perfsim_event_ioctl(group, PERF_EVENT_IOC_PAUSE_OUTPUT, 1));
	keep_contexts_apart();
	mark_as(fork_process("child"), 3);
	ck_assert_uint_eq(read_word(group, 2), 0);
	ck_assert_uint_eq(read_word(alone, 1), 3);
	assert_ok(perfsim_task_exit());
	ck_assert_uint_eq(read_word(group, 2), 3);
}

static void count_signal(struct perfsim_event *event UNUSED, const struct perfsim_signal *signal,
			 void *count)
{
	ck_assert_int_eq(signal->code, POLL_IN);
	++*(int *)count;
}

TEST_LOOP(an_exit_sends_the_signal_of_an_overflow_that_nobody_heard, 3)
{
	RIG();

	struct perfsim_event *event = open_self(MARKS(.sample_period = 1 + _i));
	int signals = 0;

	mark_range(1, 2);
	assert_ok(perfsim_event_reset(event));
	assert_ok(perfsim_event_on_signal(event, count_signal, &signals));
	assert_ok(perfsim_task_exit());
	ck_assert_int_eq(signals, _i < 2);
}

TEST(init_adopts_a_process_once_every_thread_of_its_parent_has_gone)
{
	RIG();

	struct perf_event_attr *attr = SOFTWARE(DUMMY, .task = 1);
	struct perfsim_task *thread = fork_thread("thread");
	struct perfsim_task *early = fork_process("early"), *late = fork_process("late");
	struct perf_event_mmap_page *page = map_pages(open_on(attr, -1, 0), 1);
	struct perfsim_task *const order[] = { perfsim_current_task(), early, thread, late };
	const uint32_t parents[] = { 0, PERFSIM_FIRST_PID, 0, 1 };

	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		assert_ok(perfsim_task_switch(order[i]));
		assert_ok(perfsim_task_exit());
		ck_assert_uint_eq(((const uint32_t *)take_record(page, attr).body)[1], parents[i]);
	}
}

TEST(mmap2_alone_hears_of_a_fork_only_while_another_event_listens)
{
	RIG();

	struct perf_event_attr *attr = SOFTWARE(DUMMY, .mmap2 = 1);
	struct perf_event_mmap_page *page = map_pages(open_self(attr), 1);

	fork_process("unheard");
	ck_assert_str_eq(drain(page, attr), "");
	open_self(SOFTWARE(DUMMY, .comm = 1, .disabled = 1));
	fork_process("heard");
	ck_assert_str_eq(drain(page, attr), "FORK");
}

TEST_LOOP(a_whole_cpu_hears_of_namespaces_only_if_it_listens_for_more, 2)
{
	RIG();

	struct perf_event_mmap_page *page =
		map_pages(open_on(SOFTWARE(DUMMY, .namespaces = 1, .ksymbol = _i), -1, 0), 1);

	fork_process("child");
	ck_assert_int_eq(page->data_head != 0, _i);
}
