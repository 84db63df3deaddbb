/*
 * What an open refuses, and with which errno; permissions; and what happens when memory runs out.
 */
#include "tests/support/rig.h"

#include <stdlib.h>
#include <time.h>

#define SAMPLING(type, ...) MARKS(.sample_period = 1, .sample_type = (type), __VA_ARGS__)

TEST(attrs_get_the_answers_of_linux)
{
	RIG();

	const struct {
		struct perf_event_attr *attr;
		int error;
	} cases[] = {
		{ SAMPLING(1ULL << 24), 0 },
		{ SAMPLING(1ULL << 25), EINVAL },
		{ MARKS(.read_format = 1 << 5), EINVAL },
		{ SAMPLING(PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT), EINVAL },
		{ MARKS(.inherit_thread = 1), EINVAL },
		{ MARKS(.enable_on_exec = 1, .remove_on_exec = 1), EINVAL },
		{ MARKS(.sigtrap = 1), EINVAL },
		{ SAMPLING(PERF_SAMPLE_READ, .inherit = 1), EINVAL },
		{ SAMPLING(PERF_SAMPLE_READ | PERF_SAMPLE_TID, .inherit = 1), 0 },
		{ MARKS(.precise_ip = 3, .pinned = 1, .exclusive = 1, .config1 = 1), 0 },
		{ MARKS(.sample_period = INT64_MAX), 0 },
		{ MARKS(.sample_period = 1ULL << 63), EINVAL },
		{ MARKS(.freq = 1, .sample_freq = 100000), 0 },
		{ MARKS(.freq = 1, .sample_freq = 100001), EINVAL },
		{ SAMPLING(PERF_SAMPLE_BRANCH_STACK), EINVAL },
		{ SAMPLING(PERF_SAMPLE_BRANCH_STACK, .branch_sample_type = PERF_SAMPLE_BRANCH_USER),
		  EINVAL },
		{ SAMPLING(PERF_SAMPLE_BRANCH_STACK, .branch_sample_type = PERF_SAMPLE_BRANCH_ANY),
		  EOPNOTSUPP },
		{ MARKS(.branch_sample_type = 1ULL << 40), 0 },
		{ SAMPLING(PERF_SAMPLE_REGS_USER), EINVAL },
		{ SAMPLING(PERF_SAMPLE_REGS_INTR, .sample_regs_intr = 1 << 12), EINVAL },
		{ SAMPLING(PERF_SAMPLE_REGS_INTR, .sample_regs_intr = 1ULL << 32), EOPNOTSUPP },
		{ SAMPLING(PERF_SAMPLE_STACK_USER, .sample_stack_user = 12), EINVAL },
		{ SAMPLING(PERF_SAMPLE_STACK_USER, .sample_stack_user = 65528), 0 },
		{ SAMPLING(PERF_SAMPLE_CALLCHAIN, .sample_max_stack = 128), EOVERFLOW },
		{ MARKS(.use_clockid = 1, .clockid = CLOCK_REALTIME), EINVAL },
		{ SOFTWARE(DUMMY, .use_clockid = 1, .clockid = CLOCK_REALTIME), 0 },
		{ SOFTWARE(DUMMY, .use_clockid = 1, .clockid = CLOCK_MONOTONIC_COARSE), EINVAL },
		{ MARKS(.aux_output = 1), EOPNOTSUPP },
		{ MARKS(.aux_sample_size = 64), EINVAL },
		{ PERFSIM_ATTR(.type = 30000), ENOENT },
		{ PERFSIM_ATTR(.type = PERF_TYPE_BREAKPOINT), EINVAL },
		{ PERFSIM_ATTR(.type = PERF_TYPE_SOFTWARE, .config = 12), ENOENT },
		{ PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = 1 << 16 | MARK_ID), EINVAL },
		{ NULL, EFAULT },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const int result = try_open(cases[i].attr, 0, -1, NULL, 0);

		ck_assert_msg(result == -cases[i].error, "case %zu gives %d: %s", i, result,
			      perfsim_error());
	}
	ck_assert(!perfsim_tracepoint_enabled(&tracepoint_test_mark));
}

TEST(an_attr_may_be_as_long_as_a_page_if_the_rest_is_zero)
{
	static const struct {
		uint32_t size, byte;
		int error;
	} cases[] = { { 0, 110, 0 },	    { 63, 0, E2BIG }, { 64, 0, 0 },
		      { 112, 110, EINVAL }, { 136, 135, 0 },  { 136, 136, 0 },
		      { 137, 136, E2BIG },  { 4096, 0, 0 },   { 4097, 0, E2BIG } };

	RIG();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		union {
			struct perf_event_attr attr;
			char bytes[4097];
		} whole = { .bytes = { 0 } };

		whole.bytes[cases[i].byte] = 1;
		whole.attr.type = PERF_TYPE_TRACEPOINT;
		whole.attr.config = MARK_ID;
		whole.attr.size = cases[i].size;
		ck_assert_int_eq(try_open(&whole.attr, 0, -1, NULL, 0), -cases[i].error);
		ck_assert_uint_eq(whole.attr.size, cases[i].error == E2BIG ? 136 : cases[i].size);
	}
}

TEST(targets_are_checked_in_the_order_of_linux)
{
	RIG(.cpus = 2);
	ck_assert_int_eq(try_open(MARKS(), PERFSIM_FIRST_PID, 1, NULL, 0), 0);
	ck_assert_int_eq(try_open(MARKS(), -1, -1, NULL, 0), -EINVAL);
	ck_assert_int_eq(try_open(MARKS(), -2, -1, NULL, 0), -ESRCH);
	ck_assert_int_eq(try_open(MARKS(), 0, -2, NULL, 0), -EINVAL);
	ck_assert_int_eq(try_open(MARKS(), 4242, 2, NULL, 0), -ESRCH);
	ck_assert_int_eq(try_open(PERFSIM_ATTR(.type = 30000), 0, 2, NULL, 0), -EINVAL);
	ck_assert_int_eq(try_open(MARKS(), 0, -1, NULL, 1 << 4), -EINVAL);
	ck_assert_int_eq(try_open(MARKS(), 1, -1, NULL, PERF_FLAG_PID_CGROUP), -EINVAL);
	ck_assert_int_eq(try_open(MARKS(), 7, 0, NULL, PERF_FLAG_PID_CGROUP), -EBADF);
	assert_ok(perfsim_task_block(NULL));
	ck_assert_int_eq(try_open(MARKS(), 0, -1, NULL, 0), -ESRCH);
}

TEST(a_group_shares_its_task_cpu_clock_and_inheritance)
{
	RIG(.cpus = 2);

	struct perfsim_event *leader = open_self(MARKS());
	struct perfsim_event *sibling = open_sibling(SOFTWARE(DUMMY), leader);
	const pid_t other = perfsim_task_tid(fork_thread("other"));

	ck_assert_int_eq(try_open(MARKS(), 0, -1, sibling, 0), -EINVAL);
	ck_assert_int_eq(try_open(MARKS(), 0, -1, sibling, PERF_FLAG_FD_NO_GROUP), 0);
	ck_assert_int_eq(try_open(MARKS(.pinned = 1), 0, -1, leader, 0), -EINVAL);
	ck_assert_int_eq(try_open(MARKS(.inherit = 1), 0, -1, leader, 0), -EINVAL);
	ck_assert_int_eq(try_open(MARKS(), 0, 0, leader, 0), -EINVAL);
	ck_assert_int_eq(try_open(MARKS(), other, -1, leader, 0), -EINVAL);
	ck_assert_int_eq(
		try_open(MARKS(.use_clockid = 1, .clockid = CLOCK_MONOTONIC), 0, -1, leader, 0),
		-EINVAL);
	ck_assert_int_eq(try_open(MARKS(), 0, -1, leader, PERF_FLAG_FD_OUTPUT), -EINVAL);
}

TEST(a_group_is_no_larger_than_one_read)
{
	RIG();

	struct perfsim_event *leader = open_self(
		SOFTWARE(DUMMY, .disabled = 1,
			 .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_LOST));

	for (int members = 1; members < 682; members++)
		open_sibling(SOFTWARE(DUMMY), leader);
	ck_assert_int_eq(try_open(SOFTWARE(DUMMY), 0, -1, leader, 0), -E2BIG);
}

TEST(an_unprivileged_task_sees_only_its_own_and_no_raw_data)
{
	struct perfsim_machine *machine = RIG();
	const pid_t of_root = perfsim_task_tid(fork_process("root"));
	struct perfsim_event *counter;

	assert_ok(perfsim_task_set_credentials(perfsim_current_task(), 1000, 0));

	const pid_t own_child = perfsim_task_tid(fork_process("child"));

	assert_ok(perfsim_machine_set(machine, PERFSIM_PARANOID, 0));
	ck_assert_int_eq(try_open(MARKS(), own_child, -1, NULL, 0), 0);
	ck_assert_int_eq(try_open(MARKS(), of_root, -1, NULL, 0), -EACCES);
	ck_assert_int_eq(try_open(MARK_SAMPLES(), 0, -1, NULL, 0), -EPERM);
	ck_assert_int_eq(try_open(MARKS(.namespaces = 1), 0, -1, NULL, 0), -EACCES);
	assert_ok(perfsim_machine_set(machine, PERFSIM_PARANOID, -1));
	ck_assert_int_eq(try_open(MARK_SAMPLES(), 0, -1, NULL, 0), 0);

	assert_ok(perfsim_machine_set(machine, PERFSIM_PARANOID, 3));
	assert_ok(perfsim_counter_create(machine, MARK_SAMPLES(), NULL, 0, NULL, NULL, &counter));
	assert_ok(perfsim_task_set_credentials(perfsim_current_task(), 1000, PERFSIM_CAP_PERFMON));
	ck_assert_int_eq(try_open(MARKS(), -1, 0, NULL, 0), -EACCES);
	assert_ok(perfsim_machine_set(machine, PERFSIM_PARANOID, 2));
	ck_assert_int_eq(try_open(MARK_SAMPLES(), of_root, -1, NULL, 0), 0);
}

TEST(rings_use_up_the_allowance_of_locked_memory)
{
	struct perfsim_machine *machine = RIG(.cpus = 2);
	struct perfsim_event *first = open_self(MARKS()), *second = open_self(MARKS());
	struct perf_event_mmap_page *page, *refused;

	/* 4 pages for each CPU, and then 2 for the process. */
	assert_ok(perfsim_machine_set(machine, PERFSIM_MLOCK_KB, 16));
	assert_ok(perfsim_machine_set(machine, PERFSIM_MEMLOCK_KB, 8));
	assert_ok(perfsim_task_set_credentials(perfsim_current_task(), 1000, 0));
	page = map_pages(first, 8);
	ck_assert_int_eq(perfsim_event_map(second, 1, &refused), -EPERM);
	assert_ok(perfsim_event_munmap(first, page));
	map_pages(second, 8);
	assert_ok(perfsim_task_set_credentials(perfsim_current_task(), 1000, PERFSIM_CAP_IPC_LOCK));
	map_pages(first, 64);
}

static void ignore(const struct perfsim_tracepoint *tracepoint UNUSED, const void *args UNUSED,
		   size_t size UNUSED, void *data UNUSED)
{
}

static int use_everything(struct perfsim_machine *machine, struct perfsim_tracepoint *tracepoint)
{
	struct perf_event_attr *attr = MARK_SAMPLES(.inherit = 1);
	struct perfsim_event *leader, *sibling;
	struct perf_event_mmap_page *page;
	struct perfsim_task *child;
	int result = perfsim_tracepoint_register_as(machine, tracepoint, MARK_ID);

	if (result < 0)
		return result;
	result = perfsim_event_open(machine, attr, 0, 0, NULL, 0, &leader);
	if (result) {
		ck_assert_msg(!perfsim_tracepoint_enabled(tracepoint),
			      "a failed open left its probe");
		return result;
	}
	result = perfsim_event_open(machine, SOFTWARE(CPU_CLOCK, .inherit = 1), 0, 0, leader, 0,
				    &sibling) ?:
		 perfsim_event_set_filter(leader, "value > 1 && comm ~ \"m*\"") ?:
		 perfsim_event_map(leader, 2, &page) ?:
		 perfsim_probe_add(machine, tracepoint, ignore, NULL) ?:
		 perfsim_task_set_credentials(perfsim_current_task(), 7, PERFSIM_CAP_ALL);
	for (int i = 0; i < 20 && !result; i++)
		result = perfsim_task_fork(NULL, &child);
	result = result ?: perfsim_cgroup_create(machine, PERFSIM_ROOT_CGROUP, "a");

	/* Whatever failed, the event still works. */
	perfsim_tracepoint_fire(tracepoint, &(struct trace_test_mark_record){ .value = 2 },
				sizeof(struct trace_test_mark_record));
	assert_count(leader, 1);
	return result < 0 ? result : 0;
}

static int whole_life(void)
{
	struct perfsim_tracepoint *tracepoint = NULL;
	struct perfsim_machine *machine = NULL;
	const int error =
		perfsim_tracepoint_define(tracepoint_test_mark.format, &tracepoint) ?:
		perfsim_machine_create(PERFSIM_OPTIONS(machine_options, .cpus = 4), &machine) ?:
		use_everything(machine, tracepoint);

	assert_ok(perfsim_machine_destroy(machine));
	assert_ok(perfsim_tracepoint_free(tracepoint));
	ck_assert_int_eq(perfsim_current_cpu(), -1);
	return error;
}

TEST(failing_each_allocation_gives_enomem_and_leaks_nothing)
{
	test_fail_each_allocation(whole_life);
}

static size_t allocated;

static void *count_bytes(size_t bytes, size_t align, int cpu UNUSED, void *data UNUSED)
{
	void *block;

	allocated += bytes;
	return posix_memalign(&block, align, bytes) ? NULL : memset(block, 0, bytes);
}

static void release(void *block, void *data UNUSED)
{
	free(block);
}

TEST(an_idle_cpu_costs_under_64_kib_and_hits_cost_nothing)
{
	assert_ok(perfsim_set_allocator(
		PERFSIM_OPTIONS(allocator, .allocate = count_bytes, .release = release)));
	RIG(.cpus = PERFSIM_MAX_CPUS);
	map_read_only(open_self(MARK_SAMPLES()), 1);
	ck_assert_uint_lt(allocated / PERFSIM_MAX_CPUS, 64 * 1024);
	ck_assert_int_eq(perfsim_set_allocator(NULL), -EBUSY);

	const size_t before = allocated;

	mark_range(1, 100000);
	ck_assert_uint_eq(allocated, before);
}

TEST(the_deepest_callchain_cannot_change_while_an_event_has_callchains)
{
	struct perfsim_machine *machine = RIG();
	struct perfsim_event *event = open_self(MARKS(.sample_type = PERF_SAMPLE_CALLCHAIN));

	ck_assert_int_eq(perfsim_machine_set(machine, PERFSIM_MAX_STACK, 5), -EBUSY);
	assert_ok(perfsim_event_close(event));
	assert_ok(perfsim_machine_set(machine, PERFSIM_MAX_STACK, 5));
}

TEST(a_clock_has_another_type_than_it_was_opened_with)
{
	RIG();
	ck_assert_int_eq(perfsim_event_ioctl(open_self(SOFTWARE(TASK_CLOCK)),
					     PERF_EVENT_IOC_MODIFY_ATTRIBUTES,
					     (uintptr_t)SOFTWARE(TASK_CLOCK)),
			 -EINVAL);
}
