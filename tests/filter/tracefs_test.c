/*
 * The filter files of tracepoints and subsystems: Linux 6.12's answers, and safe replacement.
 */
#include "sim/text.h"
#include "tests/filter/probe.h"
#include "tests/support/test.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>

#define FIELDS "probe:fields"
#define OTHER "probe:other"
#define SYSTEM "probe"

#define USAGE                                                     \
	"### global filter ###\n"                                 \
	"# Use this to set filters for multiple events.\n"        \
	"# Only events with the given fields will be affected.\n" \
	"# If no events are modified, an error message will be displayed here\n"
#define REFUSED(text) \
	text "\n^\nparse_error: Couldn't find or set field in one of a subsystem's events\n\n"

static struct probe probe;
static int traced[PROBE_EVENTS];

static void count(const struct perfsim_tracepoint *tracepoint, const void *record UNUSED,
		  size_t size UNUSED, void *data UNUSED)
{
	traced[tracepoint == probe.tracepoints[PROBE_OTHER]]++;
}

static const char *read_filter(const char *name)
{
	static char text[PERFSIM_FILTER_FILE_SIZE];
	const long length =
		assert_ok(perfsim_tracefs_read_filter(probe.machine, name, text, sizeof(text)));

	ck_assert_int_eq(length, strlen(text));
	return text;
}

static void assert_traced(int fields, int other)
{
	memset(traced, 0, sizeof(traced));
	probe_fire_seven(&probe);
	probe_fire(&probe, PROBE_OTHER, 0);
	ck_assert_int_eq(traced[PROBE_FIELDS], fields);
	ck_assert_int_eq(traced[PROBE_OTHER], other);
}

TEST(the_files_behave_as_on_linux)
{
	/* In order, as they were recorded. */
	static const struct {
		const char *name, *text;
		int result, fields_traced, other_traced;
		const char *system, *fields, *other;
	} writes[] = {
		{ FIELDS, "u32v == 2", 0, 2, 1, USAGE, "u32v == 2\n", "none\n" },
		{ FIELDS, "u32v == 3", 0, 4, 1, USAGE, "u32v == 3\n", "none\n" },
		{ FIELDS, "u32v = 3", -EINVAL, 7, 1, USAGE,
		  "u32v = 3\n      ^\nparse_error: Invalid operator\n\n", "none\n" },
		{ FIELDS, " 0 ", 0, 7, 1, USAGE, "none\n", "none\n" },
		{ SYSTEM, "u32v == 2", 0, 2, 0, USAGE, "u32v == 2\n", "u32v == 2\n" },
		{ SYSTEM, "u32v == 3 && s8v == 0", 0, 4, 1, USAGE, "u32v == 3 && s8v == 0\n",
		  REFUSED("u32v == 3 && s8v == 0") },
		{ SYSTEM, "u32v == 1", 0, 1, 0, USAGE, "u32v == 1\n", "u32v == 1\n" },
		{ SYSTEM, "nosuch == 1", -EINVAL, 7, 1, REFUSED("nosuch == 1"),
		  REFUSED("nosuch == 1"), REFUSED("nosuch == 1") },
		{ SYSTEM, "u32v == 1", 0, 1, 0, USAGE, "u32v == 1\n", "u32v == 1\n" },
		{ SYSTEM, "(u32v == 1", -EINVAL, 7, 1, REFUSED("(u32v == 1"), REFUSED("(u32v == 1"),
		  REFUSED("(u32v == 1") },
		{ SYSTEM, "u32v == 1", 0, 1, 0, USAGE, "u32v == 1\n", "u32v == 1\n" },
		{ SYSTEM, "0", 0, 7, 1, USAGE, "none\n", "none\n" },
	};

	probe = probe_create(NULL);
	assert_ok(perfsim_tracefs_enable(probe.machine, SYSTEM, count, NULL));
	for (size_t i = 0; i < ARRAY_SIZE(writes); i++) {
		ck_assert_int_eq(
			perfsim_tracefs_write_filter(probe.machine, writes[i].name, writes[i].text),
			writes[i].result);
		ck_assert_str_eq(read_filter(SYSTEM), writes[i].system);
		ck_assert_str_eq(read_filter(FIELDS), writes[i].fields);
		ck_assert_str_eq(read_filter(OTHER), writes[i].other);
		assert_traced(writes[i].fields_traced, writes[i].other_traced);
	}
	probe_destroy(&probe);
}

TEST(tracefs_and_perf_filters_do_not_affect_each_other)
{
	struct perfsim_event *events[2];

	probe = probe_create(NULL);
	assert_ok(perfsim_tracefs_write_filter(probe.machine, FIELDS, "u32v == 2"));
	assert_ok(perfsim_tracefs_enable(probe.machine, FIELDS, count, NULL));
	for (int i = 0; i < 2; i++)
		assert_ok(perfsim_event_open(probe.machine,
					     PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT,
							  .config = probe.ids[PROBE_FIELDS]),
					     0, -1, NULL, 0, &events[i]));
	assert_ok(perfsim_event_set_filter(events[1], "u32v == 3"));
	assert_traced(2, 0);
	ck_assert_int_eq(perfsim_event_count(events[0]), 7);
	ck_assert_int_eq(perfsim_event_count(events[1]), 4);
	probe_destroy(&probe);
}

TEST(enabling_is_all_or_nothing_and_holds_the_tracepoint)
{
	probe = probe_create(NULL);
	assert_ok(perfsim_tracefs_enable(probe.machine, OTHER, count, NULL));
	assert_ok(perfsim_tracefs_enable(probe.machine, OTHER, count, NULL));
	ck_assert_int_eq(perfsim_tracefs_enable(probe.machine, SYSTEM, count, traced), -EBUSY);
	assert_traced(0, 1);
	ck_assert_int_eq(
		perfsim_tracepoint_unregister(probe.machine, probe.tracepoints[PROBE_OTHER]),
		-EBUSY);

	assert_ok(perfsim_tracefs_write_filter(probe.machine, SYSTEM, "u32v == 3\n"));
	assert_ok(perfsim_tracefs_disable(probe.machine, SYSTEM));
	assert_traced(0, 0);
	assert_ok(perfsim_tracefs_enable(probe.machine, FIELDS, count, NULL));
	assert_traced(4, 0);

	/* A filter goes with its tracepoint, but the subsystem's complaint stays. */
	assert_ok(perfsim_tracefs_disable(probe.machine, FIELDS));
	ck_assert_int_eq(perfsim_tracefs_write_filter(probe.machine, SYSTEM, "x"), -EINVAL);
	assert_ok(perfsim_tracepoint_unregister(probe.machine, probe.tracepoints[PROBE_FIELDS]));
	assert_ok(perfsim_tracepoint_register(probe.machine, probe.tracepoints[PROBE_FIELDS]));
	ck_assert_str_eq(read_filter(FIELDS), "none\n");
	ck_assert_str_eq(read_filter(SYSTEM), REFUSED("x"));
	probe_destroy(&probe);
}

TEST(bad_calls_change_nothing)
{
	static const char *const unknown[] = { "",	 "prob",	"probes",
					       "probe:", "probe:field", ":fields" };
	char too_long[PERFSIM_MAX_FILTER_LENGTH + 2] = { 0 };

	probe = probe_create(NULL);
	assert_ok(perfsim_tracefs_write_filter(probe.machine, FIELDS, "u32v == 2"));
	for (size_t i = 0; i < ARRAY_SIZE(unknown); i++)
		ck_assert_int_eq(perfsim_tracefs_write_filter(probe.machine, unknown[i], "0"),
				 -ENOENT);
	memset(too_long, ' ', sizeof(too_long) - 1);
	ck_assert_int_eq(perfsim_tracefs_write_filter(probe.machine, SYSTEM, too_long), -EINVAL);
	ck_assert_int_eq(perfsim_tracefs_write_filter(probe.machine, FIELDS, NULL), -EFAULT);
	ck_assert_int_eq(perfsim_tracefs_write_filter(probe.machine, NULL, "0"), -EINVAL);
	ck_assert_int_eq(perfsim_tracefs_enable(probe.machine, FIELDS, NULL, NULL), -EINVAL);

	assert_ok(perfsim_preempt_disable());
	assert_misuse("sleep-in-atomic", perfsim_tracefs_write_filter(probe.machine, FIELDS, "0"));
	assert_ok(perfsim_preempt_enable());
	ck_assert_str_eq(read_filter(FIELDS), "u32v == 2\n");
	probe_destroy(&probe);
}

PERFSIM_TRACEPOINT(pair, first, NULL, PERFSIM_INT(int, value), PERFSIM_STRING(text));
PERFSIM_TRACEPOINT(pair, second, NULL, PERFSIM_INT(int, value));

static void check_record(const struct perfsim_tracepoint *tracepoint, const void *record,
			 size_t size, void *seen)
{
	const struct trace_pair_first_record *first = record;

	assert_that(tracepoint == &tracepoint_pair_first &&
		    size >= sizeof(*first) + sizeof("bash"));
	*(struct trace_pair_first_record *)seen = *first;
}

TEST(the_callback_gets_the_whole_record)
{
	struct trace_pair_first_record seen = { 0 };
	struct perfsim_trace_header header;
	struct perfsim_machine *machine;

	assert_ok(perfsim_machine_create(NULL, &machine));
	const int id = assert_ok(perfsim_tracepoint_register(machine, &tracepoint_pair_first));

	assert_ok(perfsim_tracefs_enable(machine, "pair", check_record, &seen));
	assert_ok(
		perfsim_tracefs_write_filter(machine, "pair", "text ~ \"b*\" && comm == \"main\""));
	trace_pair_first(5, "bash");
	trace_pair_first(6, "sshd");
	memcpy(&header, &seen, sizeof(header));
	ck_assert_int_eq(seen.value, 5);
	ck_assert_int_eq(header.common_type, id);
	ck_assert_int_eq(header.common_pid, PERFSIM_FIRST_PID);
	assert_ok(perfsim_machine_destroy(machine));
}

static int use_every_file(void)
{
	struct perfsim_machine *machine = NULL;
	int error = perfsim_machine_create(NULL, &machine);
	char first[16], second[16];

	if (error >= 0)
		error = perfsim_tracepoint_register(machine, &tracepoint_pair_first);
	if (error >= 0)
		error = perfsim_tracepoint_register(machine, &tracepoint_pair_second);
	if (error >= 0) {
		assert_ok(perfsim_tracefs_enable(machine, "pair", count, NULL));
		error = perfsim_tracefs_write_filter(machine, "pair", "value > 1");
		assert_ok(perfsim_tracefs_read_filter(machine, "pair:first", first, sizeof(first)));
		assert_ok(perfsim_tracefs_read_filter(machine, "pair:second", second,
						      sizeof(second)));
		ck_assert_str_eq(first, error ? "none\n" : "value > 1\n");
		ck_assert_str_eq(second, first);
	}
	assert_ok(perfsim_machine_destroy(machine));
	return error;
}

TEST(running_out_of_memory_changes_nothing)
{
	test_fail_each_allocation(use_every_file);
}

static void fire_again(const struct perfsim_tracepoint *tracepoint, const void *record, size_t size,
		       void *data)
{
	count(tracepoint, record, size, data);
	perfsim_tracepoint_fire(tracepoint, record, size);
}

TEST(a_callback_that_fires_does_not_recurse)
{
	probe = probe_create(NULL);
	assert_ok(perfsim_tracefs_enable(probe.machine, SYSTEM, fire_again, NULL));
	assert_traced(7, 1);
	probe_destroy(&probe);
}

/* Either filter passes exactly one of these two hits. */
static void fire_pair(void *data UNUSED)
{
	probe_fire(&probe, PROBE_FIELDS, 1);
	probe_fire(&probe, PROBE_FIELDS, 2);
}

TEST(an_nmi_during_a_write_sees_a_whole_filter)
{
	probe = probe_create(PERFSIM_OPTIONS(machine_options, .points = true));
	assert_ok(perfsim_tracefs_enable(probe.machine, FIELDS, count, NULL));
	assert_ok(perfsim_tracefs_write_filter(probe.machine, FIELDS, "u32v == 1"));
	assert_ok(perfsim_inject_at(probe.machine, "tracefs.filter_replaced", 1, PERFSIM_NMI,
				    fire_pair, NULL));
	assert_ok(perfsim_tracefs_write_filter(probe.machine, FIELDS, "u32v == 2"));
	ck_assert_int_eq(traced[PROBE_FIELDS], 1);
	probe_destroy(&probe);
}

static void note_point(const struct perfsim_point *point, void *log)
{
	if (strstr(point->name, "tracefs.") || strcmp(point->name, "rcu.grace_end") == 0)
		text_printf(log, "%s ", point->name);
}

TEST(an_old_filter_is_freed_only_after_a_grace_period)
{
	char names[200];
	struct text log = text_start(names, sizeof(names));

	probe = probe_create(PERFSIM_OPTIONS(machine_options, .points = true));
	assert_ok(perfsim_tracefs_enable(probe.machine, FIELDS, count, NULL));
	assert_ok(perfsim_tracefs_write_filter(probe.machine, FIELDS, "u32v == 1"));
	assert_ok(perfsim_observe(probe.machine, note_point, &log));
	probe_fire(&probe, PROBE_FIELDS, 1);
	assert_ok(perfsim_tracefs_write_filter(probe.machine, FIELDS, "0"));
	ck_assert_str_eq(names, "tracefs.filter_read tracefs.filter_replaced rcu.grace_end "
				"tracefs.filter_freeing ");
	probe_destroy(&probe);
}

static int rounds_fired;
static bool stop;

/* Both filters pass 0 and neither passes 3, so each round traces exactly one record. */
static void *fire_until_stopped(void *data UNUSED)
{
	assert_ok(perfsim_cpu_enter(probe.machine, 1));
	while (!load_acquire(stop)) {
		probe_fire(&probe, PROBE_FIELDS, 0);
		probe_fire(&probe, PROBE_FIELDS, 3);
		store_release(rounds_fired, rounds_fired + 1);
	}
	assert_ok(perfsim_cpu_leave());
	return NULL;
}

TEST(filters_can_be_replaced_while_another_cpu_fires)
{
	pthread_t thread;

	probe = probe_create(PERFSIM_OPTIONS(machine_options, .cpus = 2));
	assert_ok(perfsim_tracefs_write_filter(probe.machine, FIELDS, "u32v < 2"));
	assert_ok(perfsim_tracefs_enable(probe.machine, FIELDS, count, NULL));
	ck_assert(!pthread_create(&thread, NULL, fire_until_stopped, NULL));
	while (!load_acquire(rounds_fired))
		sched_yield();
	for (int i = 0; i < 200; i++)
		assert_ok(perfsim_tracefs_write_filter(probe.machine, i % 2 ? FIELDS : SYSTEM,
						       i % 2 ? "name ~ \"*\" && u32v < 2"
							     : "u32v != 3"));
	store_release(stop, true);
	pthread_join(thread, NULL);
	ck_assert_int_eq(traced[PROBE_FIELDS], rounds_fired);
	probe_destroy(&probe);
}
