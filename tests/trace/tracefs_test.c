/*
 * tracefs through the library's calls. tests/linux/tracefs has what each file says and refuses.
 */
#include "tests/support/rig.h"

#include <kbuffer.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TOP "/sys/kernel/tracing/"
#define OWN TOP "instances/own/"
#define MARK "events/test/mark/"

static struct perfsim_machine *machine;

#define put(path, text) assert_ok(perfsim_file_write(machine, path, text))

/* The text lasts until the next call. */
static const char *text_of(const char *path)
{
	static char text[16384];

	assert_that(assert_ok(perfsim_file_read(machine, path, text, sizeof(text))) <
		    (long)sizeof(text));
	return text;
}

/* The values of the marks that the file shows, as in "1 2 ". */
static const char *marks_in(const char *path)
{
	static char values[256];
	char *end = values;

	*end = '\0';
	for (const char *at = text_of(path); (at = strstr(at, "mark: value=")); at++)
		end += sprintf(end, "%ld ", strtol(strchr(at, '=') + 1, NULL, 10));
	return values;
}

static void fire(void *data UNUSED)
{
	trace_test_mark(7);
}

TEST(a_line_shows_the_task_the_cpu_the_context_and_the_time)
{
	static const char *const flags[] = { ".....", "..s..", "d.h..", "d.Z.." };
	char line[128];

	machine = RIG(.cpus = 2);
	put(TOP MARK "enable", "1");
	put(TOP "trace_clock", "counter"); /* emptying the buffer takes its first tick */
	assert_ok(perfsim_task_switch(fork_process("worker")));
	assert_ok(perfsim_task_migrate(1));
	for (int context = 0; context < 4; context++) {
		assert_ok(perfsim_interrupt(context, fire, NULL));
		snprintf(line, sizeof(line), "          worker-%-7d [001] %s %12d: mark: value=7\n",
			 perfsim_task_tid(perfsim_current_task()), flags[context], context + 2);
		ck_assert_str_eq(text_of(TOP "trace_pipe"), line);
	}
	ck_assert_str_eq(text_of(TOP "trace_pipe"), "");
}

static void count_record(const struct perfsim_tracepoint *tracepoint UNUSED,
			 const void *record UNUSED, size_t size UNUSED, void *data)
{
	++*(int *)data;
}

TEST(the_callback_shares_the_top_folders_filter_and_nothing_else)
{
	int records = 0;

	machine = RIG();

	struct perfsim_event *counter = open_self(MARKS());

	assert_ok(perfsim_tracefs_enable(machine, "test", count_record, &records));
	ck_assert_str_eq(text_of(TOP MARK "enable"), "0\n");
	assert_ok(perfsim_file_mkdir(machine, TOP "instances/own"));
	put(OWN "set_event", "mark");
	put(TOP "set_event", "mark");
	put(TOP MARK "filter", "value & 1");
	mark_range(1, 4);
	put(TOP "set_event", "");
	put(TOP "tracing_on", "0");
	mark_range(5, 6);
	ck_assert_int_eq(records, 3);
	assert_count(counter, 6);
	assert_ok(perfsim_tracefs_disable(machine, "test"));
	mark_range(7, 7);
	ck_assert_str_eq(marks_in(TOP "trace"), "1 3 ");
	ck_assert_str_eq(marks_in(OWN "trace"), "1 2 3 4 5 6 7 ");
}

/* What libtraceevent has found in trace_pipe_raw. */
struct reading {
	uint32_t next; /* the value that is due, since each mark has one more than the last */
	uint32_t lost, gaps;
	uint64_t time;
};

static bool read_page(struct reading *reading)
{
	uint64_t page[PERFSIM_PAGE_SIZE / sizeof(uint64_t) + 1];
	unsigned long long time;

	if (!assert_ok(perfsim_file_read(machine, TOP "per_cpu/cpu0/trace_pipe_raw", (char *)page,
					 sizeof(page))))
		return false;

	struct kbuffer *kbuffer = kbuffer_alloc(KBUFFER_LSIZE_8, KBUFFER_ENDIAN_LITTLE);

	assert_that(kbuffer_load_subbuffer(kbuffer, page) == 0);

	const int missed = kbuffer_missed_events(kbuffer);
	const uint32_t *record = kbuffer_read_event(kbuffer, &time);

	/* -1 is from a page with no room for the number. */
	assert_that(missed < 0 ? record[2] > reading->next : record[2] == reading->next + missed);
	reading->gaps += missed != 0;
	reading->lost += record[2] - reading->next;
	for (reading->next = record[2]; record; record = kbuffer_next_event(kbuffer, &time)) {
		assert_that((uint16_t)record[0] == MARK_ID && kbuffer_event_size(kbuffer) == 12);
		assert_that(record[2] == reading->next++ && time > reading->time);
		reading->time = time;
	}
	kbuffer_free(kbuffer);
	return true;
}

TEST(kbuffer_reads_pages_that_have_wrapped_and_lost_events)
{
	struct reading reading = { 0 };
	char overrun[32];

	machine = RIG();
	put(TOP "buffer_size_kb", "12");
	put(TOP "trace_clock", "counter");
	put(TOP "events/enable", "1");
	for (uint32_t round = 0; round < 3; round++) {
		mark_range(round * 3000, round * 3000 + 2999);
		assert_that(read_page(&reading));
	}
	while (read_page(&reading))
		continue;
	ck_assert_int_eq(reading.next, 9000);
	ck_assert_int_eq(reading.gaps, 3);
	snprintf(overrun, sizeof(overrun), "\noverrun: %u\n", reading.lost);
	ck_assert(strstr(text_of(TOP "per_cpu/cpu0/stats"), overrun));
}

TEST(a_read_of_a_pipe_takes_only_what_fits)
{
	char text[PERFSIM_PAGE_SIZE];

	machine = RIG();
	put(TOP "options/context-info", "0");
	put(TOP "set_event", "test:*");
	mark_range(1, 3);
	ck_assert_int_eq(perfsim_file_read(machine, TOP "trace_pipe", text, 10), -EMSGSIZE);
	ck_assert_int_eq(
		perfsim_file_read(machine, TOP "per_cpu/cpu0/trace_pipe_raw", text, sizeof(text)),
		-EMSGSIZE);
	ck_assert_int_eq(perfsim_file_read(machine, TOP "trace_pipe", text, 20), 14);
	ck_assert_str_eq(text, "mark: value=1\n");
	ck_assert_str_eq(marks_in(TOP "trace_pipe"), "2 3 ");
}

TEST(what_is_not_simulated_is_refused)
{
	static const struct {
		const char *path, *text;
		int error;
	} writes[] = {
		{ TOP "current_tracer", "function", -EINVAL },
		{ TOP "set_ftrace_filter", "*", -ENOENT },
		{ TOP MARK "trigger", "traceoff", -EINVAL },
		{ TOP MARK "trigger", "hist:keys=value", -EINVAL },
		{ TOP MARK "hist", "", -ENOENT },
		{ TOP "options/stacktrace", "1", -EINVAL },
		{ TOP "trace_options", "latency-format", -EINVAL },
		{ TOP "buffer_size_kb", "2000000", -ENOMEM },
		{ "/proc/sys/kernel/kptr_restrict", "1", -EINVAL },
	};

	machine = RIG();
	for (size_t i = 0; i < ARRAY_SIZE(writes); i++)
		ck_assert_msg(perfsim_file_write(machine, writes[i].path, writes[i].text) ==
				      writes[i].error,
			      "%s", writes[i].path);
	ck_assert_str_eq(text_of(TOP "available_tracers"), "nop\n");
	ck_assert_str_eq(text_of(TOP MARK "trigger"), "# Available triggers:\n#\n");
}

TEST(a_task_without_privilege_cannot_shrink_the_buffer_by_opening_free_buffer)
{
	machine = RIG();
	put(TOP "buffer_size_kb", "31");
	assert_ok(perfsim_task_set_credentials(perfsim_current_task(), 1000, 0));
	ck_assert_int_eq(perfsim_file_read(machine, TOP "free_buffer", NULL, 0), -EACCES);
	assert_ok(perfsim_task_set_credentials(perfsim_current_task(), 0, PERFSIM_CAP_SYS_ADMIN));
	ck_assert_str_eq(text_of(TOP "buffer_size_kb"), "31\n");
}

PERFSIM_TRACEPOINT(test, other, NULL, PERFSIM_INT(uint32_t, value));

TEST(a_tracepoint_goes_only_when_it_is_off_and_takes_the_buffers_events_along)
{
	machine = RIG();
	assert_ok(perfsim_tracepoint_register(machine, &tracepoint_test_other));
	put(TOP "events/test/enable", "1");
	trace_test_other(1);
	put(TOP "snapshot", "1");
	trace_test_other(2);
	ck_assert_int_eq(perfsim_tracepoint_unregister(machine, &tracepoint_test_other), -EBUSY);
	assert_ok(perfsim_file_append(machine, TOP "set_event", "!other"));
	assert_ok(perfsim_tracepoint_unregister(machine, &tracepoint_test_other));
	ck_assert(strstr(text_of(TOP "trace"), "entries-written: 0/0"));
	ck_assert(strstr(text_of(TOP "snapshot"), "Snapshot is allocated"));
	mark_range(3, 3);
	ck_assert_str_eq(marks_in(TOP "trace"), "3 ");
}

static int use_every_kind_of_memory(void)
{
	static const char *const writes[][2] = {
		{ TOP "buffer_size_kb", "8" },	   { OWN "buffer_size_kb", "8" },
		{ OWN "set_event_pid", "1 9999" }, { OWN MARK "filter", "value > 0" },
		{ OWN "set_event", "mark" },	   { OWN "trace_marker", "text" },
		{ OWN "snapshot", "1" },	   { TOP "events/enable", "1" },
	};
	char text[256];
	int error = perfsim_machine_create(PERFSIM_OPTIONS(machine_options, .cpus = 1), &machine);

	if (error)
		return error;
	error = perfsim_tracepoint_register(machine, &tracepoint_test_mark);
	error = error < 0 ? error : perfsim_file_mkdir(machine, TOP "instances/own");
	for (size_t i = 0; !error && i < ARRAY_SIZE(writes); i++)
		error = perfsim_file_write(machine, writes[i][0], writes[i][1]);
	trace_test_mark(1);
	for (int i = 0; error >= 0 && i < 2; i++)
		error = (int)perfsim_file_read(machine, i ? TOP "trace_pipe" : TOP "trace", text,
					       sizeof(text));
	perfsim_machine_destroy(machine);
	return error < 0 ? error : 0;
}

TEST(a_failed_allocation_leaves_nothing)
{
	test_fail_each_allocation(use_every_kind_of_memory);
}

static bool must_stop;

static void *fire_until_stopped(void *fired)
{
	assert_ok(perfsim_cpu_enter(machine, 1));
	for (uint32_t value = 0; !load_acquire(must_stop); value++) {
		trace_test_mark(value);
		store_release(*(uint32_t *)fired, value + 1);
		sched_yield();
	}
	return NULL;
}

/* The sanitizers watch the memory that each round frees. */
TEST(an_instance_can_be_changed_and_removed_while_another_cpu_writes_to_it)
{
	uint32_t fired = 0;
	char start[1024];
	pthread_t thread;

	machine = RIG(.cpus = 2);
	ck_assert(!pthread_create(&thread, NULL, fire_until_stopped, &fired));
	for (int round = 0; round < 5; round++) {
		assert_ok(perfsim_file_mkdir(machine, TOP "instances/own"));
		put(OWN "buffer_size_kb", "8");
		put(OWN "set_event", "mark");
		put(OWN "snapshot", "1");
		put(OWN "set_event_notrace_pid", "4000000");
		put(OWN MARK "filter", "value >= 0");
		for (const uint32_t before = load_acquire(fired); load_acquire(fired) < before + 2;)
			sched_yield();
		put(OWN "snapshot", "1");
		assert_ok(perfsim_file_read(machine, OWN "snapshot", start, sizeof(start)));
		ck_assert(strstr(start, "[001] ....."));
		put(OWN "snapshot", "0");
		assert_ok(perfsim_file_rmdir(machine, TOP "instances/own"));
	}
	store_release(must_stop, true);
	ck_assert(!pthread_join(thread, NULL));
}
