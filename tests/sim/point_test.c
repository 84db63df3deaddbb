/*
 * Named points: observing them, and injecting at them.
 */
#include "sim/text.h"
#include "tests/support/rig.h"

static char buffer[2048];
static struct text names;

static void note(const struct perfsim_point *point, void *data UNUSED)
{
	text_printf(&names, "%s ", point->name);
}

static void fire(void *value)
{
	trace_test_mark((uint32_t)(uintptr_t)value);
}

TEST(a_sampled_hit_passes_its_steps_in_order)
{
	struct perfsim_machine *machine = RIG(.points = true);

	map_pages(open_self(MARK_SAMPLES()), 1);
	names = text_start(buffer, sizeof(buffer));
	assert_ok(perfsim_observe(machine, note, NULL));
	trace_test_mark(1);

	const char *at = buffer;
	static const char *const steps[] = {
		"hit.begin",	  "rcu.read_lock",  "hit.list",		  "recursion.acquired",
		"record.filled",  "event.counted",  "sample.timestamped", "ring.reserved",
		"sample.written", "ring.published", "recursion.released", "rcu.read_unlock",
	};

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		at = strstr(at, steps[i]);
		ck_assert_msg(at, "%s is not next in: %s", steps[i], buffer);
	}
}

TEST(an_injection_runs_once_at_the_nth_pass)
{
	struct perfsim_machine *machine = RIG(.points = true);
	struct perf_event_mmap_page *page = map_pages(open_self(MARK_SAMPLES()), 1);

	assert_ok(
		perfsim_inject_at(machine, "record.filled", 3, PERFSIM_HARDIRQ, fire, (void *)50));
	mark_range(1, 5);
	assert_drains(page, "1..2 50 3..5");

	/* A sample is written with interrupts masked, so the IRQ has to wait. */
	assert_ok(perfsim_inject_at(machine, "sample.timestamped", 1, PERFSIM_HARDIRQ, fire, NULL));
	trace_test_mark(7);
	assert_drains(page, "7 0");

	assert_ok(perfsim_inject_at(machine, "my.own", 1, PERFSIM_TASK, fire, (void *)9));
	perfsim_pass_point("my.own", NULL, 0, 0);
	assert_drains(page, "9");
	ck_assert_int_eq(perfsim_inject_cancel(machine), 0);
}

TEST(an_injection_that_never_runs_is_misuse_unless_withdrawn)
{
	struct perfsim_machine *machine = RIG(.points = true);

	for (int i = 0; i < PERFSIM_MAX_INJECTIONS; i++)
		assert_ok(perfsim_inject_at(machine, "ring.resevred", 1, PERFSIM_NMI, fire, NULL));
	ck_assert_int_eq(perfsim_inject_at(machine, "x", 1, PERFSIM_NMI, fire, NULL), -EBUSY);
	ck_assert_int_eq(perfsim_inject_cancel(machine), PERFSIM_MAX_INJECTIONS);
	ck_assert_int_eq(perfsim_inject_at(machine, "x", 0, PERFSIM_NMI, fire, NULL), -EINVAL);
	assert_ok(perfsim_inject_at(machine, "ring.resevred", 1, PERFSIM_NMI, fire, NULL));
	assert_misuse("injection-unused", machine = RIG());

	ck_assert_int_eq(perfsim_inject_at(machine, "x", 1, PERFSIM_NMI, fire, NULL), -EOPNOTSUPP);
	ck_assert_int_eq(perfsim_observe(machine, note, NULL), -EOPNOTSUPP);
}

static void read_at_close(const struct perfsim_point *point, void *event)
{
	if (!strcmp(point->name, "event.closing"))
		ck_assert_int_eq(perfsim_event_count(event), -EDEADLK);
}

TEST(an_observer_that_would_deadlock_is_told)
{
	struct perfsim_machine *machine = RIG(.points = true);

	assert_ok(perfsim_observe(machine, read_at_close, open_self(MARKS())));
	assert_misuse("deadlock", try_open(MARKS(), 0, -1, NULL, 0));
}

static void keep_name(const struct perfsim_point *point, void *name)
{
	*(const char **)name = point->name;
}

TEST(a_point_needs_no_name)
{
	struct perfsim_machine *machine = RIG(.points = true);
	const char *name = NULL;

	assert_ok(perfsim_observe(machine, keep_name, &name));
	assert_ok(perfsim_inject_at(machine, "other", 1, PERFSIM_NMI, fire, NULL));
	perfsim_pass_point(NULL, NULL, 0, 0);
	assert_ok(perfsim_observe(machine, NULL, NULL));
	ck_assert_pstr_eq(name, "unnamed");
	ck_assert_int_eq(perfsim_inject_cancel(machine), 1);
}

static void try_to_move(void *machine)
{
	const struct perfsim_storm_options *storm =
		PERFSIM_OPTIONS(storm_options, .body = fire, .nmi = fire, .interrupts = 1);
	struct perfsim_storm_result result;

	assert_misuse("moved-at-point",
		      ck_assert_int_eq(perfsim_storm(machine, storm, &result), -EBUSY));
	assert_misuse("moved-at-point", ck_assert_int_eq(perfsim_task_migrate(1), -EBUSY));
	assert_misuse("moved-at-point", ck_assert_int_eq(perfsim_cpu_enter(machine, 1), -EBUSY));
	assert_misuse("moved-at-point", ck_assert_int_eq(perfsim_cpu_leave(), -EBUSY));
	assert_misuse("moved-at-point", ck_assert_int_eq(perfsim_machine_destroy(machine), -EBUSY));
}

TEST(a_handler_cannot_take_the_cpu_from_the_call_that_it_is_in)
{
	struct perfsim_machine *machine = RIG(.cpus = 2, .points = true);
	struct perf_event_mmap_page *page = map_pages(open_self(MARK_SAMPLES()), 1);

	assert_ok(perfsim_inject_at(machine, "hit.begin", 1, PERFSIM_TASK, try_to_move, machine));
	trace_test_mark(1);
	assert_drains(page, "1");
	assert_ok(perfsim_task_migrate(1));
}
