/*
 * Groups: enabling, reading and closing them, and the order in which events see a hit.
 */
#include "sim/text.h"
#include "tests/support/rig.h"

#include <sys/ioctl.h>

#define TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

static struct perfsim_event *a, *b, *c;

static const char *counts_after(struct perfsim_event *event, unsigned long request, uintptr_t flags)
{
	static char buffer[32];
	struct text text = text_start(buffer, sizeof(buffer));

	assert_ok(perfsim_event_ioctl(event, request, flags));
	trace_test_mark(0);
	text_printf(&text, "%ld %ld %ld", perfsim_event_count(a), perfsim_event_count(b),
		    perfsim_event_count(c));
	return buffer;
}

TEST(a_sibling_counts_only_while_its_leader_is_enabled)
{
	RIG();
	a = open_self(MARKS(.disabled = 1));
	b = open_sibling(MARKS(.disabled = 1), a);
	c = open_sibling(MARKS(.disabled = 1), a);
	ck_assert_str_eq(counts_after(b, PERF_EVENT_IOC_ENABLE, 0), "0 0 0");
	ck_assert_str_eq(counts_after(a, PERF_EVENT_IOC_ENABLE, 0), "1 1 0");
	ck_assert_str_eq(counts_after(c, PERF_EVENT_IOC_ENABLE, 0), "2 2 1");
	ck_assert_str_eq(counts_after(b, PERF_EVENT_IOC_DISABLE, 0), "3 2 2");
	ck_assert_str_eq(counts_after(a, PERF_EVENT_IOC_DISABLE, 0), "3 2 2");
	ck_assert_str_eq(counts_after(a, PERF_EVENT_IOC_ENABLE, 0), "4 2 3");
	ck_assert_str_eq(counts_after(a, PERF_EVENT_IOC_ENABLE, PERF_IOC_FLAG_GROUP), "5 3 4");
	ck_assert_str_eq(counts_after(c, PERF_EVENT_IOC_DISABLE, PERF_IOC_FLAG_GROUP), "5 3 4");
	ck_assert_str_eq(counts_after(a, PERF_EVENT_IOC_ENABLE, 0), "6 3 4");
	ck_assert_str_eq(counts_after(a, PERF_EVENT_IOC_RESET, 0), "1 3 4");
	ck_assert_str_eq(counts_after(b, PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP), "1 0 0");
}

TEST(time_passes_only_while_an_event_and_its_leader_are_enabled)
{
	RIG();
	a = open_self(MARKS(.disabled = 1));
	b = open_sibling(MARKS(.read_format = TIMES), a);
	assert_ok(perfsim_delay(1));
	assert_ok(perfsim_event_enable(a));
	assert_ok(perfsim_delay(20));
	assert_ok(perfsim_event_reset(b));
	assert_ok(perfsim_event_disable(a));
	assert_ok(perfsim_delay(300));
	ck_assert_uint_eq(read_word(b, 1), 20);
	ck_assert_uint_eq(read_word(b, 2), 20);
}

TEST(every_read_format_decodes_to_the_same_counts)
{
	RIG();
	for (uint64_t format = 0; format < 32; format++) {
		struct perfsim_counts counts;
		uint64_t words[16];

		a = open_self(MARKS());
		trace_test_mark(0);
		b = open_sibling(MARKS(.read_format = format), a);
		assert_ok(perfsim_delay(9));
		mark_range(1, 2);

		const size_t size = assert_ok(perfsim_event_read(b, words, sizeof(words)));
		const bool is_group = format & PERF_FORMAT_GROUP;

		ck_assert_int_eq(perfsim_counts_decode(format, words, size, &counts), size);
		ck_assert_uint_eq(counts.count, 1 + is_group);
		ck_assert_uint_eq(counts.time_enabled,
				  format & PERF_FORMAT_TOTAL_TIME_ENABLED ? 9 : 0);
		ck_assert_uint_eq(counts.time_running,
				  format & PERF_FORMAT_TOTAL_TIME_RUNNING ? 9 : 0);
		ck_assert_uint_eq(perfsim_counts_at(&counts, 0).value, is_group ? 3 : 2);
		ck_assert_uint_eq(perfsim_counts_at(&counts, is_group).id,
				  format & PERF_FORMAT_ID ? id_of(b) : 0);
		ck_assert_int_eq(perfsim_event_read(b, words, size - 1), -ENOSPC);
		ck_assert_int_eq(perfsim_event_read(b, NULL, size), -EFAULT);
	}
}

TEST(the_siblings_of_a_closed_leader_go_on_alone)
{
	RIG();
	a = open_self(MARKS());
	b = open_sibling(MARKS(.read_format = PERF_FORMAT_GROUP), a);
	c = open_sibling(MARKS(), a);
	ck_assert_uint_eq(read_word(b, 0), 3);
	assert_ok(perfsim_event_close(a));
	ck_assert_uint_eq(read_word(b, 0), 1);
	assert_ok(perfsim_event_ioctl(c, PERF_EVENT_IOC_DISABLE, PERF_IOC_FLAG_GROUP));
	mark_range(1, 3);
	assert_count(b, 3);
	assert_count(c, 0);
	open_sibling(MARKS(), b);
	ck_assert_uint_eq(read_word(b, 0), 2);
}

TEST_LOOP(the_siblings_of_a_disabled_leader_gain_its_time_and_wait_for_a_switch, 2)
{
	RIG();

	struct perfsim_task *task = perfsim_current_task();

	a = open_self(MARKS(.disabled = 1));
	b = open_sibling(MARKS(.read_format = TIMES), a);
	assert_ok(perfsim_delay(100));
	if (_i)
		ck_assert_uint_eq(read_word(b, 1), 0);
	assert_ok(perfsim_delay(20));
	assert_ok(perfsim_event_close(a));
	trace_test_mark(1);
	ck_assert_uint_eq(read_word(b, 1), _i ? 20 : 120);
	assert_count(b, 0);
	assert_ok(perfsim_task_switch(NULL));
	assert_ok(perfsim_task_switch(task));
	trace_test_mark(1);
	assert_count(b, 1);
}

TEST(a_sibling_of_another_software_pmu_starts_when_its_group_next_does)
{
	RIG();
	a = open_self(SOFTWARE(CPU_CLOCK));
	b = open_sibling(MARKS(), a);
	c = open_sibling(SOFTWARE(TASK_CLOCK), a);
	trace_test_mark(1);
	assert_ok(perfsim_delay(10));
	assert_count(b, 0);
	assert_count(c, 0);
	open_self(SOFTWARE(CPU_CLOCK));
	trace_test_mark(1);
	assert_ok(perfsim_delay(10));
	assert_count(b, 1);
	assert_count(c, 10);
}

/* The last to be scheduled in is the first to see a hit. */
TEST(groups_are_scheduled_one_pmu_after_another)
{
	RIG();

	struct perf_event_attr *attr = MARKS(.sample_period = 1, .sample_type = PERF_SAMPLE_ID);
	struct perfsim_task *task = perfsim_current_task();

	a = open_self(attr);
	b = open_sibling(attr, open_self(SOFTWARE(DUMMY)));

	struct perf_event_mmap_page *page = map_pages(a, 1);

	assert_ok(perfsim_event_set_output(b, a));
	assert_ok(perfsim_task_switch(NULL));
	assert_ok(perfsim_task_switch(task));
	trace_test_mark(1);
	ck_assert_uint_eq(take_record(page, attr).id, id_of(a));
	ck_assert_uint_eq(take_record(page, attr).id, id_of(b));
}

static char order[16];

static void note(struct perfsim_event *event UNUSED, const struct perfsim_overflow *overflow UNUSED,
		 void *letter)
{
	order[strlen(order)] = *(const char *)letter;
}

TEST(the_event_that_was_scheduled_in_last_sees_a_hit_first)
{
	struct perfsim_machine *machine = RIG();
	static char letters[] = "abpc";
	struct perfsim_event *event;

	for (int i = 0; i < 4; i++)
		assert_ok(perfsim_counter_create(
			machine, MARKS(.sample_period = 1, .pinned = i == 2),
			perfsim_current_task(), -1, note, &letters[i], &event));
	trace_test_mark(0);
	ck_assert_str_eq(order, "cbap");
}

TEST(other_ioctls_get_the_answers_of_linux)
{
	RIG();
	a = open_self(MARK_SAMPLES());
	ck_assert_int_eq(perfsim_event_ioctl(a, PERF_EVENT_IOC_ID, 0), -EFAULT);
	ck_assert_int_eq(perfsim_event_ioctl(a, PERF_EVENT_IOC_PERIOD, 0), -EFAULT);
	ck_assert_int_eq(
		perfsim_event_ioctl(a, PERF_EVENT_IOC_PERIOD, (uintptr_t) & (uint64_t){ 0 }),
		-EINVAL);
	ck_assert_int_eq(perfsim_event_ioctl(a, PERF_EVENT_IOC_PAUSE_OUTPUT, 1), -EINVAL);
	ck_assert_int_eq(perfsim_event_ioctl(a, PERF_EVENT_IOC_SET_OUTPUT, 0), -EBADF);
	ck_assert_int_eq(perfsim_event_ioctl(a, PERF_EVENT_IOC_SET_BPF, 3), -EOPNOTSUPP);
	ck_assert_int_eq(
		perfsim_event_ioctl(a, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, (uintptr_t)MARKS()),
		-EOPNOTSUPP);
	ck_assert_int_eq(perfsim_event_ioctl(a, PERF_EVENT_IOC_MODIFY_ATTRIBUTES,
					     (uintptr_t)SOFTWARE(DUMMY)),
			 -EINVAL);
	ck_assert_int_eq(perfsim_event_ioctl(a, _IO('$', 99), 0), -ENOTTY);
	ck_assert_int_eq(perfsim_event_enable(NULL), -EBADF);
}

TEST(a_cpu_that_goes_offline_takes_its_events_off_for_good)
{
	struct perfsim_machine *machine = RIG(.cpus = 2);
	struct perfsim_task *task = perfsim_current_task();

	a = open_on(MARKS(), -1, 1);
	b = open_sibling(MARKS(), a);
	c = open_self(MARKS());
	assert_ok(perfsim_task_migrate(1));
	trace_test_mark(0);
	assert_ok(perfsim_cpu_enter(machine, 0));
	ck_assert_int_eq(perfsim_cpu_set_online(machine, 0, false), -EPERM);
	assert_ok(perfsim_cpu_set_online(machine, 1, false));
	ck_assert_int_eq(perfsim_task_cpu(task), -1);
	ck_assert_int_eq(perfsim_cpu_enter(machine, 1), -ENODEV);
	ck_assert_int_eq(try_open(MARKS(), -1, 1, NULL, 0), -ENODEV);

	assert_ok(perfsim_cpu_set_online(machine, 1, true));
	assert_ok(perfsim_cpu_enter(machine, 1));
	assert_ok(perfsim_task_switch(task));
	ck_assert_str_eq(counts_after(a, PERF_EVENT_IOC_ENABLE, 0), "1 1 2");
	ck_assert_int_eq(perfsim_event_get_state(b), PERFSIM_EVENT_OFF);
}

TEST(a_cgroup_event_counts_and_ages_only_for_its_tasks)
{
	struct perfsim_machine *machine = RIG();
	const int outer = assert_ok(perfsim_cgroup_create(machine, PERFSIM_ROOT_CGROUP, "outer"));
	const int inner = assert_ok(perfsim_cgroup_create(machine, outer, "inner"));
	struct perfsim_task *outside = fork_process("outside");

	ck_assert_int_eq(perfsim_cgroup_create(machine, outer, "inner"), -EEXIST);
	ck_assert_int_eq(perfsim_cgroup_create(machine, outer, "a/b"), -EINVAL);
	ck_assert_int_eq(perfsim_task_set_cgroup(99), -ENOENT);
	assert_ok(perfsim_event_open(machine, MARKS(.read_format = TIMES), outer, 0, NULL,
				     PERF_FLAG_PID_CGROUP, &a));
	ck_assert_int_eq(try_open(MARKS(), inner, 0, a, PERF_FLAG_PID_CGROUP), -EINVAL);
	b = open_on(SOFTWARE(CGROUP_SWITCHES), -1, 0);

	trace_test_mark(0);
	assert_ok(perfsim_delay(1));
	assert_ok(perfsim_task_set_cgroup(inner));

	struct perfsim_task *child = fork_process("child");

	mark_range(1, 2);
	assert_ok(perfsim_delay(20));
	assert_ok(perfsim_task_switch(outside));
	mark_range(1, 40);
	assert_ok(perfsim_delay(300));
	assert_ok(perfsim_task_switch(child));
	trace_test_mark(0);
	assert_ok(perfsim_delay(4000));
	assert_count(a, 3);
	ck_assert_uint_eq(read_word(a, 1), 4020);
	ck_assert_uint_eq(read_word(a, 2), 4020);
	assert_count(b, 2);
}
