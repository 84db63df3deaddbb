/*
 * Modules own tracepoints, and stay while any of them is in use.
 */
#include "tests/support/rig.h"

PERFSIM_TRACEPOINT(disk, read, NULL, PERFSIM_INT(uint32_t, sector));
PERFSIM_TRACEPOINT(disk, write, NULL, PERFSIM_INT(uint32_t, sector));

static struct perfsim_tracepoint *const owned[] = { &tracepoint_disk_read, &tracepoint_disk_write };
static struct perfsim_machine *machine;

#define WRITES(...) PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = MARK_ID + 2, __VA_ARGS__)
#define assert_references(count) ck_assert_int_eq(perfsim_module_references(machine, "disk"), count)

static void start(void)
{
	machine = RIG();
	assert_ok(perfsim_module_load(machine, "disk", owned, ARRAY_SIZE(owned)));
}

TEST(each_event_holds_the_module)
{
	start();

	struct perfsim_event *event = open_self(WRITES(.inherit = 1));
	struct perfsim_event *mapped = open_on(WRITES(), -1, 0);
	void *ring = map_pages(mapped, 1);

	fork_process("child");
	assert_references(3);
	ck_assert_int_eq(perfsim_module_unload(machine, "disk"), -EWOULDBLOCK);
	trace_disk_write(1);
	assert_count(event, 1);
	assert_ok(perfsim_event_close(event));
	assert_ok(perfsim_event_close(mapped));
	assert_references(1);
	assert_ok(perfsim_event_munmap(mapped, ring));
	assert_ok(perfsim_module_unload(machine, "disk"));
}

static void ignore(const struct perfsim_tracepoint *tracepoint UNUSED, const void *args UNUSED,
		   size_t size UNUSED, void *data UNUSED)
{
}

TEST(so_do_probes_and_registrations)
{
	start();
	assert_ok(perfsim_probe_add(machine, &tracepoint_disk_read, ignore, NULL));
	assert_ok(perfsim_tracepoint_register(machine, &tracepoint_disk_write));
	assert_references(2);
	assert_ok(perfsim_probe_remove(machine, &tracepoint_disk_read, ignore, NULL));
	assert_ok(perfsim_tracepoint_unregister(machine, &tracepoint_disk_write));
	ck_assert_int_eq(perfsim_tracepoint_unregister(machine, &tracepoint_disk_write), -EBUSY);

	assert_ok(perfsim_module_unload(machine, "disk"));
	assert_references(-ENOENT);
	ck_assert_int_eq(perfsim_module_unload(machine, "disk"), -ENOENT);
	ck_assert_int_eq(perfsim_tracepoint_find(machine, "disk:read"), -ENOENT);
	ck_assert_int_eq(try_open(WRITES(), 0, -1, NULL, 0), -EINVAL);
}

TEST(an_open_that_fails_late_leaks_no_reference)
{
	start();

	/* The tracepoint is taken before the group's target is compared with the event's. */
	struct perfsim_event *leader = open_on(SOFTWARE(DUMMY), -1, 0);

	ck_assert_int_eq(try_open(WRITES(), 0, -1, leader, 0), -EINVAL);
	assert_references(0);
	assert_ok(perfsim_module_unload(machine, "disk"));
}

TEST(a_failed_load_registers_nothing)
{
	struct perfsim_tracepoint *const clash[] = { &tracepoint_disk_read, &tracepoint_test_mark };

	machine = RIG();
	ck_assert_int_eq(perfsim_module_load(machine, "disk", clash, 2), -EEXIST);
	ck_assert_int_eq(perfsim_module_load(machine, "", owned, 2), -EINVAL);
	ck_assert_int_eq(perfsim_module_load(machine, "disk", NULL, 2), -EINVAL);
	ck_assert_int_eq(perfsim_tracepoint_find(machine, "disk:read"), -ENOENT);
	assert_ok(perfsim_module_load(machine, "disk", owned, 2));
	ck_assert_int_eq(perfsim_module_load(machine, "disk", NULL, 0), -EEXIST);
}

static int load_and_open(void)
{
	struct perfsim_event *event;
	int error = perfsim_machine_create(NULL, &machine);

	if (error)
		return error;
	error = perfsim_module_load(machine, "disk", owned, ARRAY_SIZE(owned));
	if (!error) {
		error = perfsim_event_open(machine,
					   PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = 1),
					   0, -1, NULL, 0, &event);
		assert_references(!error);
	}
	assert_ok(perfsim_machine_destroy(machine));
	return error;
}

TEST(running_out_of_memory_leaks_no_reference)
{
	test_fail_each_allocation(load_and_open);
}
