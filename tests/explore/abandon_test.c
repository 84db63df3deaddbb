/*
 * A run can fail anywhere. Whatever its probes, modules, profiler and trace unit hold at that
 * point, the process must get back.
 */
#include "tests/explore/expect.h"

#include <string.h>

#define FUNCTION 0xffffffff81200000
#define X86_CYCLES 0x3c
#define SYSCALL_READ 0

PERFSIM_TRACEPOINT(disk, read, NULL, PERFSIM_INT(int, sector));

static int mappings;

static void *map_ring(size_t length, void *data UNUSED)
{
	mappings++;
	return memset(aligned_alloc(PERFSIM_PAGE_SIZE, length), 0, length);
}

static void unmap_ring(void *memory, size_t length UNUSED, void *data UNUSED)
{
	mappings--;
	free(memory);
}

static struct perfsim_event *open_event(uint32_t type, int config)
{
	struct perfsim_event *event = NULL;

	PERFSIM_EXPECT_OK(perfsim_event_open(perfsim_current_machine(),
					     PERFSIM_ATTR(.type = type, .config = config), 0, -1,
					     NULL, 0, &event));
	return event;
}

static void use_kprobe(void *data UNUSED)
{
	struct perfsim_machine *machine = perfsim_current_machine();
	struct perfsim_call *call = PERFSIM_OPTIONS(call, .function = FUNCTION);

	PERFSIM_EXPECT_OK(
		perfsim_memory_add_symbol(perfsim_machine_memory(machine), "f", FUNCTION, 1));

	const int id = perfsim_kprobe_add(
		machine, PERFSIM_OPTIONS(kprobe_options, .symbol = "f", .on_return = true));
	struct perfsim_event *event = open_event(PERF_TYPE_TRACEPOINT, id);

	PERFSIM_EXPECT_OK(perfsim_call_enter(call));
	PERFSIM_EXPECT_OK(perfsim_call_return(call, 0));
	PERFSIM_EXPECT_OK(perfsim_event_close(event));
	PERFSIM_EXPECT_OK(perfsim_kprobe_remove(machine, id));
}

static void use_module(void *data UNUSED)
{
	struct perfsim_machine *machine = perfsim_current_machine();
	struct perfsim_tracepoint *owned = &tracepoint_disk_read;

	PERFSIM_EXPECT_OK(perfsim_module_load(machine, "disk", &owned, 1));

	struct perfsim_event *event =
		open_event(PERF_TYPE_TRACEPOINT, perfsim_tracepoint_find(machine, "disk:read"));

	trace_disk_read(1);
	PERFSIM_EXPECT_OK(perfsim_event_close(event));
	PERFSIM_EXPECT_OK(perfsim_module_unload(machine, "disk"));
}

static void use_syscall(void *data UNUSED)
{
	struct perfsim_machine *machine = perfsim_current_machine();

	PERFSIM_EXPECT_OK(perfsim_syscalls_register(machine));
	open_event(PERF_TYPE_TRACEPOINT,
		   perfsim_tracepoint_find(machine, "syscalls:sys_exit_read"));
	perfsim_syscall_exit(SYSCALL_READ, 0);
}

static void use_oprofile(void *data UNUSED)
{
	struct perfsim_machine *machine = perfsim_current_machine();

	PERFSIM_EXPECT_OK(perfsim_oprofile_write(machine, "0/enabled", 1));
	PERFSIM_EXPECT_OK(perfsim_oprofile_write(machine, "0/event", X86_CYCLES));
	PERFSIM_EXPECT_OK(perfsim_oprofile_write(machine, "0/count", 1000));
	PERFSIM_EXPECT_OK(perfsim_oprofile_write(machine, "cpu_buffer_size", 1));
	PERFSIM_EXPECT_OK(perfsim_oprofile_setup(machine));
	PERFSIM_EXPECT_OK(perfsim_oprofile_start(machine));
	PERFSIM_EXPECT_OK(perfsim_run(PERFSIM_OPTIONS(work, .instructions = 1500)));
	PERFSIM_EXPECT_OK(perfsim_oprofile_stop(machine));
}

static void use_trace_unit(void *data UNUSED)
{
	struct perfsim_event *event =
		open_event(perfsim_trace_unit_add(perfsim_current_machine(), PERFSIM_INTEL_PT), 0);
	struct perf_event_mmap_page *page;
	struct perfsim_aux_buffer buffer;

	PERFSIM_EXPECT_OK(perfsim_event_map(event, 1, &page));
	PERFSIM_EXPECT_OK(perfsim_event_map_aux(event, 1, true, &buffer));
	PERFSIM_EXPECT_OK(perfsim_event_disable(event));
	PERFSIM_EXPECT_OK(perfsim_event_enable(event));
}

static void fail_when_due(const struct perfsim_point *point UNUSED, void *left)
{
	if (!--*(int *)left)
		perfsim_fail("due");
}

/* Each tracepoint of the process has a slot, and a new one takes the lowest that is free. */
static uint32_t lowest_free_slot(void)
{
	struct perfsim_tracepoint *tracepoint;
	struct perfsim_machine *machine;

	assert_ok(perfsim_machine_create(NULL, &machine));
	assert_ok(perfsim_tracepoint_define(&(struct perfsim_format){ .system = "a", .name = "b" },
					    &tracepoint));
	assert_that(perfsim_tracepoint_register(machine, tracepoint) > 0);

	const uint32_t slot = tracepoint->slot;

	assert_ok(perfsim_machine_destroy(machine));
	assert_ok(perfsim_tracepoint_free(tracepoint));
	return slot;
}

TEST_LOOP(a_failure_at_any_point_gives_everything_back, 5)
{
	static perfsim_handler_fn *const bodies[] = { use_kprobe, use_module, use_syscall,
						      use_oprofile, use_trace_unit };
	const struct perfsim_scenario *scenario =
		SCENARIO(.machine = PERFSIM_OPTIONS(machine_options, .map_ring = map_ring,
						    .unmap_ring = unmap_ring),
			 .bodies = { bodies[_i] });

	assert_passes(perfsim_explore(scenario, EXHAUSTIVE(), &report));

	const uint32_t slot = lowest_free_slot();
	const size_t blocks = perfsim_live_blocks();
	int failures = 0;

	for (int left;
	     (left = failures + 1,
	     perfsim_explore(scenario, EXHAUSTIVE(.observer = fail_when_due, .data = &left),
			     &report));
	     failures++) {
		ck_assert_str_eq(report.message, "due");
		ck_assert_uint_eq(perfsim_live_blocks(), blocks);
		ck_assert_uint_eq(lowest_free_slot(), slot);
		ck_assert_int_eq(mappings, 0);
		assert_that(!tracepoint_disk_read.enabled && !tracepoint_disk_read.machines);
		assert_that(!perfsim_syscall_enabled(SYSCALL_READ));
	}
	ck_assert_int_gt(failures, 10);
}
