/*
 * The most that there can be of each kind of object: the last one is made, and the next is refused.
 * Where making them all would take a gigabyte or many seconds, the count is set to one short.
 */
#include "sim/memory.h"
#include "src/kernel/trace/registry.h"
#include "tests/support/rig.h"
#include "tests/support/shell.h"

#include <stdio.h>

static struct perfsim_machine *machine;

/* @call must fail with @error, name its limit, and leave no memory behind. */
#define assert_past_limit(error, call)                            \
	do {                                                      \
		const size_t blocks = perfsim_live_blocks();      \
		ck_assert_int_eq(call, -(error));                 \
		assert_contains(perfsim_error(), "at most");      \
		ck_assert_uint_le(perfsim_live_blocks(), blocks); \
	} while (0)

TEST(events)
{
	struct perfsim_task *child;

	machine = RIG();
	kernel_of(machine)->event_count = PERFSIM_MAX_EVENTS - 1;

	struct perfsim_event *last = open_self(MARKS(.inherit = true));

	assert_past_limit(EMFILE, try_open(MARKS(), 0, -1, NULL, 0));
	assert_past_limit(EAGAIN, perfsim_task_fork(NULL, &child));
	assert_ok(perfsim_event_close(last));
	assert_ok(try_open(MARKS(), 0, -1, NULL, 0));
}

TEST(group_members)
{
	RIG();

	struct perfsim_event *leader = open_self(MARKS()), *last = NULL;

	for (int members = 1; members < PERFSIM_MAX_GROUP_MEMBERS; members++)
		last = open_sibling(MARKS(), leader);
	ck_assert_int_eq(try_open(MARKS(), 0, -1, leader, 0), -E2BIG);
	assert_contains(perfsim_error(), "at most 65536");
	assert_ok(perfsim_event_close(last));
	assert_ok(try_open(MARKS(), 0, -1, leader, 0));
}

TEST(a_group_can_grow_again_when_the_member_that_reads_it_whole_has_gone)
{
	RIG();

	struct perfsim_event *leader = open_self(MARKS());
	struct perfsim_event *reader =
		open_sibling(MARKS(.read_format = PERF_FORMAT_GROUP), leader);

	for (int members = 2; members < 2047; members++)
		open_sibling(MARKS(), leader);
	ck_assert_int_eq(try_open(MARKS(), 0, -1, leader, 0), -E2BIG);
	assert_ok(perfsim_event_close(reader));
	open_sibling(MARKS(), leader);
	ck_assert_int_eq(try_open(MARKS(.read_format = PERF_FORMAT_GROUP), 0, -1, leader, 0),
			 -E2BIG);
	open_sibling(MARKS(), leader);
}

TEST(tracepoints_and_kprobes)
{
	static struct perfsim_tracepoint *tracepoints[PERFSIM_MAX_TRACEPOINTS];
	const struct perfsim_kprobe_options *kprobe =
		PERFSIM_OPTIONS(kprobe_options, .symbol = "f");
	char name[16];

	machine = RIG();
	for (int i = 0; i < PERFSIM_MAX_TRACEPOINTS; i++) {
		snprintf(name, sizeof(name), "n%d", i);
		assert_ok(perfsim_tracepoint_define(
			&(struct perfsim_format){ .system = "many", .name = name },
			&tracepoints[i]));
		assert_that(
			perfsim_tracepoint_register(machine, tracepoints[i]) ==
			(MARK_ID + 1 + i <= PERFSIM_MAX_TRACEPOINTS ? MARK_ID + 1 + i : -ENOSPC));
	}
	assert_ok(perfsim_memory_add_symbol(machine->memory, "f", 0x1000, 1));
	ck_assert_int_eq(perfsim_kprobe_add(machine, kprobe), -ENOSPC);

	assert_ok(perfsim_tracepoint_unregister(machine, tracepoints[100]));
	assert_ok(perfsim_tracepoint_free(tracepoints[100]));
	tracepoints[100] = NULL;
	ck_assert_int_eq(perfsim_kprobe_add(machine, kprobe), MARK_ID + 1 + 100);
	for (int i = 0; i < PERFSIM_MAX_TRACEPOINTS; i++) {
		perfsim_tracepoint_unregister(machine, tracepoints[i]);
		assert_ok(perfsim_tracepoint_free(tracepoints[i]));
	}
}

static void probe(const struct perfsim_tracepoint *tracepoint UNUSED, const void *args UNUSED,
		  size_t size UNUSED, void *data UNUSED)
{
}

TEST(probes)
{
	machine = RIG();
	registry_find_id(kernel_of(machine)->registry, MARK_ID)->added_probes.count =
		PERFSIM_MAX_PROBES - 1;
	assert_ok(perfsim_probe_add(machine, &tracepoint_test_mark, probe, "last"));
	assert_past_limit(ENOSPC, perfsim_probe_add(machine, &tracepoint_test_mark, probe, "next"));
}

TEST(modules)
{
	machine = RIG();
	kernel_of(machine)->registry->modules.count = PERFSIM_MAX_MODULES - 1;
	assert_ok(perfsim_module_load(machine, "last", NULL, 0));
	assert_past_limit(ENOSPC, perfsim_module_load(machine, "next", NULL, 0));
}

TEST(cgroups)
{
	machine = RIG();
	kernel_of(machine)->cgroups.by_id.count = PERFSIM_MAX_CGROUPS - 1;
	assert_ok(perfsim_cgroup_create(machine, PERFSIM_ROOT_CGROUP, "last"));
	assert_past_limit(EAGAIN, perfsim_cgroup_create(machine, PERFSIM_ROOT_CGROUP, "next"));
}

TEST(tasks)
{
	struct perfsim_task *task;

	machine = RIG();
	machine->tasks.count = PERFSIM_MAX_TASKS - 1;
	assert_ok(perfsim_task_fork(NULL, &task));
	assert_past_limit(EAGAIN, perfsim_task_fork(NULL, &task));
}

TEST(symbols_and_ranges)
{
	struct perfsim_memory *memory = RIG()->memory;

	memory->symbols.count = memory->readable[PERFSIM_SPACE_USER].count = PERFSIM_MAX_RANGES - 1;
	assert_ok(perfsim_memory_add_symbol(memory, "last", 0x1000, 1));
	assert_past_limit(ENOSPC, perfsim_memory_add_symbol(memory, "next", 0x2000, 1));
	assert_ok(perfsim_memory_declare(memory, PERFSIM_SPACE_USER, 0x1000, "", 1));
	assert_past_limit(ENOSPC,
			  perfsim_memory_declare(memory, PERFSIM_SPACE_USER, 0x2000, "", 1));
}
