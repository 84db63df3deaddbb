/*
 * Stock perf prints the records of kprobes, kretprobes and system calls from our files.
 */
#include "tests/support/rig.h"
#include "tests/support/shell.h"

#define FUNCTION 0xffffffff81200000
#define PATH 0x7000
#define OPENAT 257

static void record(struct perfsim_machine *machine, const char *const *names, size_t count,
		   void (*workload)(void))
{
	static struct perfsim_reader reader;
	struct perf_event_attr *attr =
		PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .sample_period = 1, .sample_id_all = 1,
			     .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
					    PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW);
	struct perfsim_event *first = NULL;
	struct perfsim_data *data;

	assert_ok(perfsim_data_create("perf.data", NULL, &data));
	for (size_t i = 0; i < count; i++) {
		struct perfsim_tracepoint *tracepoint;

		attr->config = assert_ok(perfsim_tracepoint_find(machine, names[i]));
		assert_ok(perfsim_tracepoint_next(machine, (int)attr->config - 1, &tracepoint));

		struct perfsim_event *event = open_self(attr);

		if (first)
			assert_ok(perfsim_event_set_output(event, first));
		else
			assert_ok(perfsim_reader_init(&reader, map_pages(event, 1), attr, 0));
		first = first ?: event;
		assert_ok(perfsim_data_add_event(
			data,
			PERFSIM_OPTIONS(data_event, .attr = attr, .format = tracepoint->format,
					.ids = (uint64_t[]){ id_of(event) }, .id_count = 1)));
	}
	workload();
	assert_ok(perfsim_data_drain(data, &reader));
	assert_ok(perfsim_data_commit(data));
}

static void open_a_file(void)
{
	struct perfsim_call *call =
		PERFSIM_OPTIONS(call, .function = FUNCTION, .arguments = { 3, PATH, 0x41, 0640 },
				.from = PERFSIM_OPTIONS(frame, .ip = FUNCTION + 0x500));

	perfsim_syscall_enter(OPENAT, call->arguments);
	assert_ok(perfsim_call_enter(call));
	assert_ok(perfsim_call_return(call, -ENOENT));
	perfsim_syscall_exit(OPENAT, -ENOENT);
}

TEST(perf_script_prints_each_kind)
{
	static const char *const names[] = {
		"raw_syscalls:sys_enter",   "raw_syscalls:sys_exit", "syscalls:sys_enter_openat",
		"syscalls:sys_exit_openat", "kprobes:p_do_open_0",   "kprobes:r_do_open_0",
	};
	static const struct perfsim_fetch fetches[] = {
		{ "dfd", "s32", PERFSIM_FETCH_ARGUMENT, .value = 1 },
		{ "path", "ustring", PERFSIM_FETCH_ARGUMENT, .value = 2 },
		{ "ret", "s64", .source = PERFSIM_FETCH_RETURN_VALUE },
	};

	test_need_perf();
	test_enter_scratch_folder();

	struct perfsim_machine *machine = RIG();
	struct perfsim_memory *memory = perfsim_machine_memory(machine);

	assert_ok(perfsim_memory_declare(memory, PERFSIM_SPACE_USER, PATH, "/etc/motd", 10));
	assert_ok(perfsim_memory_add_symbol(memory, "do_open", FUNCTION, 64));
	assert_ok(perfsim_syscalls_register(machine));
	for (int on_return = 0; on_return <= 1; on_return++)
		assert_ok(perfsim_kprobe_add(
			machine,
			PERFSIM_OPTIONS(kprobe_options, .symbol = "do_open", .on_return = on_return,
					.fetches = fetches + on_return, .fetch_count = 2)));
	record(machine, names, ARRAY_SIZE(names), open_a_file);

	ck_assert_str_eq(
		test_shell(0, "perf script -i perf.data -F trace:event,trace | sed 's/^ *//'"),
		"raw_syscalls:sys_enter: NR 257 (3, 7000, 41, 1a0, 0, 0)\n"
		"syscalls:sys_enter_openat: dfd: 0x00000003, filename: 0x00007000, "
		"flags: 0x00000041, mode: 0x000001a0\n"
		"kprobes:p_do_open_0: (ffffffff81200000) dfd=3 path=\"/etc/motd\"\n"
		"kprobes:r_do_open_0: (ffffffff81200000 <- ffffffff81200500) path=\"/etc/motd\" "
		"ret=-2\n"
		"raw_syscalls:sys_exit: NR 257 = -2\n"
		"syscalls:sys_exit_openat: 0xfffffffffffffffe\n");
}
