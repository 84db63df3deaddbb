/*
 * kprobes and kretprobes: against Linux's recorded formats and samples, and their missed counts.
 */
#include "tests/support/rig.h"
#include "tests/support/shell.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ANSWERS SOURCE_DIR "/tests/linux/probes/"
#define FUNCTION 0xffffffff814578e0
#define USER_PAGE 0x10000000
#define KERNEL_DATA 0xffffc90000000000

#define ARG(number) PERFSIM_FETCH_ARGUMENT, number
#define AT(...) .depth = ARRAY_SIZE(((int64_t[]){ __VA_ARGS__ })), .offsets = { __VA_ARGS__ }
#define DIRECT .depth = 0
#define FETCHES(...)                                              \
	.fetches = (const struct perfsim_fetch[]){ __VA_ARGS__ }, \
	.fetch_count = ARRAY_SIZE(((const struct perfsim_fetch[]){ __VA_ARGS__ }))
#define OPTIONS(...) PERFSIM_OPTIONS(kprobe_options, .symbol = "do_sys_openat2", __VA_ARGS__)
#define PROBE(...) ((int)assert_ok(perfsim_kprobe_add(machine, OPTIONS(__VA_ARGS__))))
#define SAMPLES_OF(id, ...)                                                            \
	PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = (id), .sample_period = 1, \
		     .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_RAW __VA_ARGS__)

static struct perfsim_machine *machine;
static struct perfsim_frame caller = { .size = sizeof(caller), .ip = 0xffffffff81457fbe };
static char page[PERFSIM_PAGE_SIZE];

/* Memory as tests/linux/probes/capture.c has it. */
static void start(void)
{
	static const uint64_t pointers[] = { USER_PAGE + 16, USER_PAGE }, how[] = { 0x8041, 0640 };

	machine = RIG(.cpus = 2, .points = true);

	struct perfsim_memory *memory = perfsim_machine_memory(machine);

	memcpy(page, pointers, sizeof(pointers));
	snprintf(page + 16, 32, "/no/such/file");
	memset(page + sizeof(page) - 4, 'x', 4);
	assert_ok(
		perfsim_memory_declare(memory, PERFSIM_SPACE_USER, USER_PAGE, page, sizeof(page)));
	assert_ok(perfsim_memory_declare(memory, PERFSIM_SPACE_KERNEL, KERNEL_DATA, how,
					 sizeof(how)));
	assert_ok(perfsim_memory_add_symbol(memory, "do_sys_openat2", FUNCTION, 0x100));
}

static struct perfsim_call enter(void)
{
	struct perfsim_call call = { .size = sizeof(call),
				     .function = FUNCTION,
				     .arguments = { AT_FDCWD, USER_PAGE + 16, KERNEL_DATA },
				     .from = &caller };

	assert_ok(perfsim_call_enter(&call));
	return call;
}

static void call_once(void *data UNUSED)
{
	struct perfsim_call call = enter();

	assert_ok(perfsim_call_return(&call, -ENOENT));
}

static const struct perfsim_format *format_of(int id)
{
	struct perfsim_tracepoint *tracepoint;

	ck_assert_int_eq(perfsim_tracepoint_next(machine, id - 1, &tracepoint), id);
	return tracepoint->format;
}

/* tests/linux/probes/definitions, as tables. */
static const struct perfsim_kprobe_options *const recorded[] = {
	OPTIONS(.name = "bare"),
	OPTIONS(.name = "bare_return", .on_return = true),
	OPTIONS(.name = "numbers",
		FETCHES({ "a", "u8", ARG(1), DIRECT }, { "b", "u16", ARG(1), DIRECT },
			{ "c", "u32", ARG(1), DIRECT }, { "d", "u64", ARG(2), DIRECT },
			{ "e", "s8", ARG(1), DIRECT }, { "f", "s16", ARG(1), DIRECT },
			{ "g", "s32", ARG(1), DIRECT }, { "h", "s64", ARG(2), DIRECT },
			{ "i", "x8", ARG(1), DIRECT }, { "j", "x16", ARG(1), DIRECT },
			{ "k", "x32", ARG(1), DIRECT }, { "l", "x64", ARG(2), DIRECT },
			{ .source = PERFSIM_FETCH_REGISTER, .value = 4 },
			{ "m", "char", ARG(2), AT(1) }, { "n", "symbol", ARG(2), DIRECT })),
	OPTIONS(.name = "memory",
		FETCHES({ "flags", "x32", ARG(3), AT(0) }, { "mode", "u16", ARG(3), AT(8) },
			{ "before", "x64", ARG(2), AT(-8) },
			{ "nested", "u8", ARG(2), AT(-8, 0, 1) },
			{ "fixed", "x16", PERFSIM_FETCH_CONSTANT, USER_PAGE + 16, AT(0) })),
	OPTIONS(.name = "strings",
		FETCHES({ "path", "ustring", ARG(2), AT(0) }, { "dfd", "s32", ARG(1), DIRECT },
			{ "tail", "string", ARG(2), AT(3) }, { "empty", "string", ARG(2), AT(64) },
			{ "task", .source = PERFSIM_FETCH_COMM })),
	OPTIONS(.name = "faults",
		FETCHES({ "unmapped", "string", ARG(2), AT(8192) },
			{ "path", "string", ARG(2), AT(0) }, { "kernel", "ustring", ARG(3), AT(0) },
			{ "nested", "string", ARG(2), AT(8192, 0) },
			{ "unended", "string", ARG(2), AT(4076) })),
	OPTIONS(.name = "result", .on_return = true,
		FETCHES({ "ret", "s64", PERFSIM_FETCH_RETURN_VALUE, DIRECT },
			{ "ax", "x32", PERFSIM_FETCH_REGISTER, 0, DIRECT },
			{ "path", "string", ARG(2), AT(0) }, { "dfd", "s32", ARG(1), DIRECT })),
	OPTIONS(.name = "lost_pointer", FETCHES({ "nested", "string", ARG(2), AT(8192, 0) },
						{ "path", "string", ARG(2), AT(0) })),
};

TEST_LOOP(the_format_file_is_the_kernels, ARRAY_SIZE(recorded))
{
	const char *real = test_shell(0, "cat " ANSWERS "%s.format", recorded[_i]->name);
	const int real_id = (int)strtol(strstr(real, "ID:") + strlen("ID:"), NULL, 10);
	char ours[4096];

	start();
	assert_ok(perfsim_format_print(
		format_of((int)assert_ok(perfsim_kprobe_add(machine, recorded[_i]))), real_id, ours,
		sizeof(ours)));
	ck_assert_str_eq(ours, real);
}

TEST_LOOP(the_sample_is_the_kernels, ARRAY_SIZE(recorded))
{
	char ours[512];

	start();
	assert_ok(perfsim_task_set_comm("capture"));

	struct perf_event_attr *attr =
		SAMPLES_OF(assert_ok(perfsim_kprobe_add(machine, recorded[_i])));
	struct perf_event_mmap_page *ring = map_pages(open_self(attr), 1);

	call_once(NULL);

	const struct perfsim_sample sample = take_record(ring, attr);
	int length = sprintf(ours, "%s %d %" PRIx64 " ", recorded[_i]->name, sample.header.misc,
			     sample.ip);

	/* The tracepoint's id and the pid belong to each machine. */
	for (uint32_t i = 0; i < sample.raw_size; i++)
		length += i < 2 || (i >= 4 && i < 8) ? sprintf(ours + length, "..")
						     : sprintf(ours + length, "%02x",
							       ((const uint8_t *)sample.raw)[i]);
	test_shell(0, "grep -x '%s' " ANSWERS "samples || { echo '%s'; false; }", ours, ours);
}

static void assert_counts(int id, uint64_t hits, uint64_t recursion, uint64_t maxactive)
{
	struct perfsim_kprobe_counts counts;

	assert_ok(perfsim_kprobe_read(machine, id, &counts));
	ck_assert_uint_eq(counts.hits, hits);
	ck_assert_uint_eq(counts.missed_recursion, recursion);
	ck_assert_uint_eq(counts.missed_maxactive, maxactive);
}

TEST(filters_and_exclusion_apply_as_to_any_tracepoint)
{
	start();

	const int id = PROBE(FETCHES({ "path", "string", ARG(2), DIRECT },
				     { "unreadable", "u32", ARG(2), AT(4078) }));

	ck_assert_int_eq(perfsim_tracepoint_find(machine, "kprobes:p_do_sys_openat2_0"), id);
	call_once(NULL);
	assert_counts(id, 0, 0, 0);

	struct perfsim_event *match = open_self(SAMPLES_OF(id)), *other = open_self(SAMPLES_OF(id));
	struct perfsim_event *user = open_self(SAMPLES_OF(id, , .exclude_kernel = 1));

	assert_ok(perfsim_event_set_filter(match, "path ~ \"*/such/*\" && unreadable == 0"));
	assert_ok(perfsim_event_set_filter(other, "path == \"/\""));
	call_once(NULL);
	assert_ok(perfsim_call_enter(PERFSIM_OPTIONS(call, .function = FUNCTION + 0x100)));
	assert_count(match, 1);
	assert_count(other, 0);
	assert_count(user, 0);
	assert_counts(id, 1, 0, 0);
}

TEST(a_call_from_a_later_version_is_refused_only_for_what_it_sets)
{
	struct {
		struct perfsim_call call;
		uint64_t later;
	} newer = { .call = { .size = sizeof(newer), .function = FUNCTION } };

	RIG();
	assert_ok(perfsim_call_enter(&newer.call));
	newer.later = 1;
	ck_assert_int_eq(perfsim_call_enter(&newer.call), -E2BIG);
	newer.call.size = offsetof(struct perfsim_call, internal);
	ck_assert_int_eq(perfsim_call_enter(&newer.call), -EINVAL);
}

TEST(a_callchain_starts_at_the_function_and_its_caller)
{
	start();
	caller.callers = (const uint64_t[]){ 0xffffffff81000010 };
	caller.caller_count = 1;

	struct perf_event_attr *attr = SAMPLES_OF(PROBE(), | PERF_SAMPLE_CALLCHAIN);
	struct perf_event_mmap_page *ring = map_pages(open_self(attr), 1);
	const uint64_t expected[] = { PERF_CONTEXT_KERNEL, FUNCTION + 1, caller.ip,
				      caller.callers[0] };

	call_once(NULL);

	const struct perfsim_sample sample = take_record(ring, attr);

	ck_assert_uint_ge(sample.callchain_count, ARRAY_SIZE(expected));
	ck_assert_mem_eq(sample.callchain, expected, sizeof(expected));
}

static void call_from_handler(struct perfsim_event *event UNUSED,
			      const struct perfsim_overflow *overflow UNUSED, void *context)
{
	assert_ok(perfsim_interrupt(*(enum perfsim_context *)context, call_once, NULL));
}

TEST_LOOP(a_call_from_inside_a_kprobe_is_missed, 2)
{
	enum perfsim_context context = _i ? PERFSIM_NMI : PERFSIM_TASK;
	struct perfsim_event *counter;

	start();

	const int entry = PROBE(), exit = PROBE(.on_return = true);
	struct perfsim_event *returns = open_self(SAMPLES_OF(exit));

	assert_ok(perfsim_counter_create(machine, SAMPLES_OF(entry), NULL, 0, call_from_handler,
					 &context, &counter));
	call_once(NULL);
	call_once(NULL);
	assert_count(counter, 2);
	assert_count(returns, 2);
	assert_counts(entry, 2, 2, 0);
	assert_counts(exit, 2, 2, 0);
}

TEST_LOOP(calls_past_maxactive_are_missed, 2)
{
	const unsigned int maxactive = _i ? 3 : 10;
	struct perfsim_call calls[12];

	start();

	const int id = PROBE(.on_return = true, .maxactive = _i ? maxactive : 0);
	struct perfsim_event *event = open_self(SAMPLES_OF(id));

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		calls[i] = enter();
	assert_ok(perfsim_task_migrate(1));
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		assert_ok(perfsim_call_return(&calls[i], 0));
	assert_ok(perfsim_call_return(&calls[0], 0));
	assert_count(event, maxactive);
	call_once(NULL);
	assert_counts(id, maxactive + 1, 0, ARRAY_SIZE(calls) - maxactive);
}

TEST(a_call_can_outlast_its_kretprobe)
{
	start();

	const int id = PROBE(.on_return = true);
	struct perfsim_event *event = open_self(SAMPLES_OF(id));
	struct perfsim_call call = enter();
	struct perfsim_tracepoint *tracepoint;

	ck_assert_int_eq(perfsim_kprobe_remove(machine, id), -EBUSY);
	assert_ok(perfsim_event_close(event));
	assert_ok(perfsim_tracepoint_next(machine, id - 1, &tracepoint));
	ck_assert_int_eq(perfsim_tracepoint_unregister(machine, tracepoint), -EBUSY);
	assert_ok(perfsim_kprobe_remove(machine, id));
	ck_assert_int_eq(perfsim_kprobe_remove(machine, id), -ENOENT);
	ck_assert_int_eq(perfsim_kprobe_remove(machine, MARK_ID), -ENOENT);

	ck_assert_int_eq(PROBE(.on_return = true), id);
	event = open_self(SAMPLES_OF(id));
	assert_ok(perfsim_call_return(&call, 0));
	assert_count(event, 0);
}

static void copy_record(const struct perfsim_tracepoint *tracepoint UNUSED, const void *args,
			size_t size, void *copied)
{
	static char copy[PERFSIM_MAX_RECORD_SIZE + 1];

	ck_assert_uint_le(size, sizeof(copy));
	memcpy(copy, args, size);
	ck_assert_int_eq(copy[size - 1], '\0');
	*(size_t *)copied = size;
}

TEST(a_record_that_is_too_large_is_dropped)
{
	const struct perfsim_fetch fetch = { NULL, "string", ARG(2), DIRECT };

	start();
	memset(page + 16, 'a', sizeof(page) - 17);
	page[sizeof(page) - 1] = '\0';

	struct perfsim_event *two =
		open_self(SAMPLES_OF(PROBE(.name = "two", FETCHES(fetch, fetch))));
	const int id = PROBE(FETCHES(fetch, fetch, fetch));
	struct perfsim_event *three = open_self(SAMPLES_OF(id));
	struct perfsim_tracepoint *tracepoint;
	size_t copied = 0;

	assert_ok(perfsim_tracepoint_next(machine, id - 1, &tracepoint));
	assert_ok(perfsim_probe_add(machine, tracepoint, copy_record, &copied));
	call_once(NULL);
	ck_assert_uint_gt(copied, PERFSIM_MAX_RECORD_SIZE);
	assert_count(two, 1);
	assert_count(three, 0);
	ck_assert_uint_eq(hits_of(three, -1).too_large, 1);
}

#define LONGEST_NAME "a_name_of_63_bytes_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"

static const struct {
	const struct perfsim_kprobe_options *options;
	int error;
	const char *cause;
} refusals[] = {
	{ NULL, EINVAL, "needs the symbol" },
	{ PERFSIM_OPTIONS(kprobe_options, .symbol = "absent"), ENOENT, "no symbol called absent" },
	{ OPTIONS(.system = "test", .name = "mark"), EEXIST, "test:mark" },
	{ OPTIONS(.name = LONGEST_NAME "x"), EINVAL, "name has at most 63" },
	{ OPTIONS(.system = LONGEST_NAME "x"), EINVAL, "system has at most 63" },
	{ OPTIONS(.name = "9lives"), EINVAL, "digit" },
	{ OPTIONS(.system = "9p"), EINVAL, "digit" },
	{ OPTIONS(.name = "a b"), EINVAL, "letters, digits" },
	{ OPTIONS(.maxactive = 1), EINVAL, "only a kretprobe" },
	{ OPTIONS(.on_return = true, .maxactive = 4097), EINVAL, "at most 4096" },
	{ OPTIONS(.fetch_count = 129), E2BIG, "at most 128" },
	{ OPTIONS(.fetch_count = 1), EINVAL, "no table" },
	{ OPTIONS(FETCHES({ "a", "u7", ARG(1), DIRECT })), EINVAL, "no type 'u7'" },
	{ OPTIONS(FETCHES({ "a", NULL, ARG(0), DIRECT })), EINVAL, "1 to 6" },
	{ OPTIONS(FETCHES({ "a", NULL, ARG(7), DIRECT })), EINVAL, "1 to 6" },
	{ OPTIONS(FETCHES({ "a", NULL, ARG(1), .depth = 9 })), E2BIG, "at most 8" },
	{ OPTIONS(FETCHES({ "a", NULL, PERFSIM_FETCH_REGISTER, 24, DIRECT })), EINVAL, "0 to 23" },
	{ OPTIONS(FETCHES({ .source = PERFSIM_FETCH_RETURN_VALUE })), EINVAL, "only a kretprobe" },
	{ OPTIONS(FETCHES({ "a", "u8", PERFSIM_FETCH_COMM, DIRECT })), EINVAL, "is a string" },
	{ OPTIONS(FETCHES({ "__probe_func", NULL, ARG(1), DIRECT })), EINVAL, "cannot be called" },
	{ OPTIONS(FETCHES({ "common_pid", NULL, ARG(1), DIRECT })), EINVAL, "two fields" },
};

TEST_LOOP(a_bad_definition_is_refused, ARRAY_SIZE(refusals))
{
	start();
	ck_assert_int_eq(perfsim_kprobe_add(machine, refusals[_i].options), -refusals[_i].error);
	assert_contains(perfsim_error(), refusals[_i].cause);
	ck_assert_int_eq(PROBE(), MARK_ID + 1);
}

TEST(a_string_too_long_to_measure_takes_the_room_of_the_next)
{
	static char text[5000];
	uint32_t locations[2];

	start();
	memset(text, 'x', sizeof(text) - 1);
	assert_ok(perfsim_memory_declare(perfsim_machine_memory(machine), PERFSIM_SPACE_KERNEL,
					 KERNEL_DATA + 64, text, sizeof(text)));

	struct perf_event_attr *attr = SAMPLES_OF(PROBE(FETCHES(
		{ "long", "string", ARG(3), AT(64) }, { "path", "string", ARG(2), AT(0) })));
	struct perf_event_mmap_page *ring = map_pages(open_self(attr), 2);

	call_once(NULL);
	memcpy(locations, (const char *)take_record(ring, attr).raw + 16, sizeof(locations));
	ck_assert_uint_eq(locations[0] >> 16, 4096 + sizeof("/no/such/file"));
	ck_assert_uint_eq(locations[1] >> 16, 0);
}

TEST(a_function_has_room_for_eight_kretprobes)
{
	struct perfsim_event *events[PERFSIM_MAX_KRETPROBES];

	start();
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		events[i] = open_self(SAMPLES_OF(
			PROBE(.on_return = true, .name = (char[]){ (char)('a' + i), '\0' })));
	ck_assert_int_eq(perfsim_kprobe_add(machine, OPTIONS(.on_return = true)), -ENOSPC);
	call_once(NULL);
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		assert_count(events[i], 1);
}

static int create_and_remove(void)
{
	struct perfsim_machine *own;
	int result = perfsim_machine_create(NULL, &own);

	if (result)
		return result;
	result = perfsim_memory_add_symbol(perfsim_machine_memory(own), "do_sys_openat2", FUNCTION,
					   1)
			 ?: perfsim_kprobe_add(own, recorded[4]);
	result = result < 0 ? result : perfsim_kprobe_remove(own, result);
	assert_ok(perfsim_machine_destroy(own));
	return result;
}

TEST(a_failed_allocation_leaves_nothing)
{
	test_fail_each_allocation(create_and_remove);
}
